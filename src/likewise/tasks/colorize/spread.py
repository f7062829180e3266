"""Spreading values within a picture's regions and not across its edges."""

import numpy as np

from likewise.arrays import Floats, plain
from likewise.image.resample import blur
from likewise.runtime.jit import kernel

Links = tuple[Floats, Floats]
"""For each pixel, something about the step to the one below, and to the one on its right."""
_SWEEPS = 3


def steps(features: Floats) -> Links:
    """The distance from each pixel's features to its neighbours'."""
    gaps = (np.diff(features, axis=axis, append=features.take([-1], axis)) for axis in (0, 1))
    down, across = (np.sqrt(np.einsum("yxc,yxc->yx", gap, gap)) for gap in gaps)
    return down, across


def smooth(values: Floats, confidence: Floats, ties: Links, reach: float) -> Floats:
    """Confidence-weighted least squares, by the fast global smoother of Min et al. (2014).

    `ties` run from 0, an edge, to 1. Where they are 1, values mix over about `reach` pixels.
    """
    weighted = np.concatenate([values * confidence, confidence], 2, dtype=np.float32)
    down, across = plain(ties[0].astype(np.float32)), plain(ties[1].T.astype(np.float32))
    for sweep in range(_SWEEPS):
        stiffness = np.float32(1.5 * reach**2 * 4 ** (_SWEEPS - 1 - sweep) / (4**_SWEEPS - 1))
        for links in across, down:
            weighted = np.ascontiguousarray(weighted.swapaxes(0, 1))
            _solve_columns(weighted, links * stiffness, np.empty_like(links))
    means: Floats = weighted[..., :-1] / (weighted[..., -1:] + 1e-20)
    return means


@kernel
def _solve_columns(values: Floats, links: Floats, carried: Floats) -> None:
    """The Thomas algorithm down every column at once, in place."""
    height, width, channels = values.shape
    zero = np.float32(0)
    for y in range(height):
        above = max(y - 1, 0)
        for x in range(width):
            up, down = links[above, x] if y else zero, links[y, x] if y < height - 1 else zero
            share = np.float32(1) / (
                np.float32(1) + down + (up - up * carried[above, x] if y else zero)
            )
            carried[y, x] = down * share
            for c in range(channels):
                values[y, x, c] = (values[y, x, c] + up * values[above, x, c]) * share
    for y in range(height - 2, -1, -1):
        for x in range(width):
            for c in range(channels):
                values[y, x, c] += carried[y, x] * values[y + 1, x, c]


def local_lines(lightness: Floats, chroma: Floats) -> Floats:
    """Chroma as a line in lightness around each pixel: a guided filter (He et al. 2010)."""
    sigma, flatness = 1.0, 3.0**2
    mean, mean_chroma = blur(lightness, sigma), blur(chroma, sigma)
    variance = np.maximum(blur(lightness**2, sigma) - mean**2, 0)
    slopes = (blur(lightness * chroma, sigma) - mean * mean_chroma) / (variance + flatness)
    return blur(np.concatenate([slopes, mean_chroma - slopes * mean], 2), sigma / 2)
