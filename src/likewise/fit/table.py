"""Lookup tables of colour, of any size."""

import numpy as np

from likewise.arrays import Floats, Pixels, plain, to_float
from likewise.fit.color_map import grid_colors
from likewise.fit.samples import Pair
from likewise.image.color import with_channels
from likewise.runtime.kernels.jit import helper, kernel
from likewise.runtime.kernels.signature import Floats2, Word

LARGEST_SIZE = 256
_HALD_TOLERANCE = 1.01 / 255


def look_up(table: Floats, colors: Floats) -> Floats:
    """(..., 3) colours through a (size, size, size, 3) table, by tetrahedral interpolation."""
    flat = plain(colors.astype(np.float32, copy=False)).reshape(-1, 3)
    mapped = np.empty_like(flat)
    _look_up(flat, plain(table).reshape(-1, 3), len(table), mapped)
    return mapped.reshape(colors.shape)


def hald_table(pair: Pair) -> Floats | None:
    """The table that an after-image is, if its before-image is the identity Hald image."""
    side = len(pair.before)
    size = round(side ** (1 / 3)) ** 2
    if pair.before.shape != (side, side, 3) or size**3 != side**2 or size < 4:
        return None

    def as_table(pixels: Pixels) -> Floats:  # red changes fastest
        cube = with_channels(to_float(pixels), 3).reshape(size, size, size, 3)
        return np.ascontiguousarray(cube.transpose(2, 1, 0, 3))

    if np.abs(as_table(pair.before) - grid_colors(size)).mean() > _HALD_TOLERANCE:
        return None
    return as_table(pair.after)


@helper
def _locate(value: np.float32, size: Word, stride: Word) -> tuple[Word, tuple[np.float32, Word]]:
    """The cell's offset, then how far along it the value lies, with the step to the next."""
    position = min(value, np.float32(1)) * np.float32(size - 1) if value > 0 else np.float32(0)
    cell = min(np.int64(position), size - 2)
    return cell * stride, (position - np.float32(cell), stride)


@kernel
def _look_up(colors: Floats2, table: Floats2, size: int, mapped: Floats2) -> None:
    for n in range(len(colors)):
        red, first = _locate(colors[n, 0], size, size * size)
        green, second = _locate(colors[n, 1], size, size)
        blue, third = _locate(colors[n, 2], size, 1)
        if first[0] < second[0]:
            first, second = second, first
        if second[0] < third[0]:
            second, third = third, second
        if first[0] < second[0]:
            first, second = second, first
        a = np.uint64(red + green + blue)
        b = a + np.uint64(first[1])
        c = b + np.uint64(second[1])
        d = c + np.uint64(third[1])
        for k in range(3):
            mapped[n, k] = (
                table[a, k]
                + first[0] * (table[b, k] - table[a, k])
                + second[0] * (table[c, k] - table[b, k])
                + third[0] * (table[d, k] - table[c, k])
            )
