"""Wide blurs, made on a quarter-size copy and read back through a quadratic B-spline."""

import numpy as np

from likewise.arrays import Array, Floats, Pixels, Shape, shape_of, to_float
from likewise.image.resample import blur, resize

SIGMAS = (0.6, 1.0, 1.5, 2.2, 3.2, 4.6, 7.0, 11.0, 18.0, 30.0)
"""In pixels of the reduced copy."""
_REDUCTION = 4


def quarter_size(pixels: Pixels) -> Floats:
    height, width = (-(-length // _REDUCTION) for length in shape_of(pixels))
    return to_float(resize(pixels, (height, width)))


def _taps(positions: Array, length: int, reduced_length: int) -> list[tuple[Array, Array]]:
    at = (positions + 0.5) * (reduced_length / length) - 0.5
    nearest = np.rint(at)
    off = (at - nearest).astype(np.float32)
    weights = 0.5 * (0.5 - off) ** 2, 0.75 - off**2, 0.5 * (0.5 + off) ** 2
    return [
        ((nearest.astype(np.intp) + step).clip(0, reduced_length - 1), weight)
        for step, weight in zip((-1, 0, 1), weights, strict=True)
    ]


def sample_blurs(reduced: Floats, shape: Shape, y: Array, x: Array) -> Floats:
    """(positions, channels, sigmas): every blur at some full-size positions."""
    taps = [
        (row * reduced.shape[1] + column, (down * across)[:, None])
        for row, down in _taps(y, shape[0], reduced.shape[0])
        for column, across in _taps(x, shape[1], reduced.shape[1])
    ]
    blurs = (blur(reduced, sigma).reshape(-1, reduced.shape[2]) for sigma in SIGMAS)
    return np.stack([sum(flat.take(at, 0) * weight for at, weight in taps) for flat in blurs], 2)


def mix_blurs(reduced: Floats, weights: Floats) -> Floats:
    mixed = np.zeros_like(reduced)
    for sigma, weight in zip(SIGMAS, weights, strict=True):
        mixed += weight * blur(reduced, sigma)
    return mixed


def enlarge_rows(reduced: Floats, shape: Shape, rows: slice) -> Floats:
    """Some rows of the full-size picture."""
    for axis, positions in (0, np.arange(rows.start, rows.stop)), (1, np.arange(shape[1])):
        first, *others = (
            reduced.take(at, axis) * weight.reshape(-1, *[1] * (2 - axis))
            for at, weight in _taps(positions, shape[axis], reduced.shape[axis])
        )
        reduced = sum(others, first)
    return reduced
