"""k-means over colours: Lloyd's algorithm to convergence, the best of several random starts."""

import numpy as np

from likewise.arrays import Array, Ints
from likewise.runtime.jit import kernel
from likewise.runtime.job import Job

_STARTS = 4


def cluster(colors: Array, counts: Array, most: int, seed: int, job: Job) -> tuple[Array, Ints]:
    """Centres for distinct `colors` that occur `counts` times, and each colour's centre."""
    colors, counts = np.ascontiguousarray(colors, float), counts.astype(float)
    most = min(most, len(colors))
    _assign(colors[:0], counts, colors[:1], np.zeros(0, np.int32), np.zeros((1, 4)))  # to compile

    def attempt(rng: np.random.Generator) -> tuple[float, Array, Ints]:
        centres, gaps = np.empty((most, 3)), np.ones(len(colors))
        for number in range(most):  # k-means++: far colours are likelier
            centres[number] = colors[rng.choice(len(colors), p=gaps * counts / (gaps @ counts))]
            squares = ((colors - centres[number]) ** 2).sum(1)
            gaps = np.minimum(gaps, squares) if number else squares
        labels = np.full(len(colors), -1, np.int32)
        while True:
            totals = np.zeros((most, 4))
            moved, error = _assign(colors, counts, centres, labels, totals)
            if not moved:
                return error, centres, labels
            np.divide(totals[:, :3], totals[:, 3:], out=centres, where=totals[:, 3:] > 0)

    attempts = job.map(attempt, np.random.default_rng(seed).spawn(_STARTS), stage="clustering")
    return min(attempts, key=lambda outcome: outcome[0])[1:]


@kernel
def _assign(
    colors: Array, counts: Array, centres: Array, labels: Ints, totals: Array
) -> tuple[int, float]:
    moved, error = 0, 0.0
    for n in range(len(colors)):
        best, least = 0, np.inf
        for k in range(len(centres)):
            gap = (
                (colors[n, 0] - centres[k, 0]) ** 2
                + (colors[n, 1] - centres[k, 1]) ** 2
                + (colors[n, 2] - centres[k, 2]) ** 2
            )
            best = k if gap < least else best
            least = min(gap, least)
        moved += best != labels[n]
        labels[n] = best
        error += counts[n] * least
        for c in range(3):
            totals[best, c] += counts[n] * colors[n, c]
        totals[best, 3] += counts[n]
    return moved, error
