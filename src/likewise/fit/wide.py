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
    """(tiles, rows, columns, channels * sigmas): every blur, where `y` and `x` cross.

    Those are (tiles, rows) and (tiles, columns), at full size, and close together in each tile.
    """
    windows, weights = [], []
    for positions, length, reduced_length in zip((y, x), shape, reduced.shape, strict=False):
        taps = _taps(positions, length, reduced_length)
        window = taps[0][0][:, :1] + np.arange((taps[2][0][:, -1] - taps[0][0][:, 0]).max() + 1)
        placed = [(at[..., None] == window[:, None]) * w[..., None] for at, w in taps]
        weights.append(np.sum(placed, 0))
        windows.append(window.clip(0, reduced_length - 1))
    around = windows[0][:, :, None], windows[1][:, None]
    blurs = np.stack([blur(reduced, sigma)[around] for sigma in SIGMAS], -1)
    lines = weights[0] @ blurs.reshape(*blurs.shape[:2], -1)
    return np.asarray(weights[1][:, None] @ lines.reshape(*y.shape, blurs.shape[2], -1))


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
