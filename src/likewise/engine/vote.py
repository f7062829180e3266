"""Voting: each target pixel becomes the weighted mean of the source patches that cover it."""

from typing import NamedTuple

import numpy as np

from likewise.arrays import Array, Mask, plain
from likewise.engine.lattice import Lattice
from likewise.engine.matches import EVERYWHERE, Matches, unpack
from likewise.runtime.job import BAND_PIXELS, Job, even_cuts
from likewise.runtime.kernels.jit import kernel
from likewise.runtime.kernels.lanes import (
    add_scaled,
    as_bytes,
    filled,
    read_lanes,
    read_samples,
    write_lanes,
    write_samples,
)
from likewise.runtime.kernels.signature import LANES, Bytes1, Floats1, Ints1, Ints2, Mask2

_SMALLEST_BAND = 4096  # pixels


class _Samples(NamedTuple):
    flat: Bytes1
    width: int
    channels: int


def vote(
    lattice: Lattice,
    matches: Matches,
    source: Array,
    target: Array,
    channels: int,
    unknown: Mask | None,
    job: Job,
) -> None:
    """Write the first `channels` of `target`, where `unknown`, from those of `source`.

    The two have one dtype, and `target` is contiguous.
    """
    rows, columns = lattice.rows, lattice.columns
    taken, made = (_Samples(as_bytes(a), a.shape[1], a.shape[2]) for a in (source, target))
    mask = EVERYWHERE if unknown is None else plain(unknown)
    tables = rows.covering, columns.corners, rows.window, rows.shares, columns.shares

    def band(first: int, end: int) -> None:
        sums = np.zeros((columns.length + lattice.patch_size) * LANES, np.float32)
        scratch = sums, np.arange(len(columns.corners), dtype=np.int32)
        _vote_rows(
            first, end, matches, taken, made, source.itemsize, channels, mask, *tables, *scratch
        )

    height, width = lattice.pixels
    pixels = min(BAND_PIXELS, max(_SMALLEST_BAND, height * width // 4))
    job.spread(band, even_cuts(height, width, pixels))


@kernel
def _vote_rows(
    first: int,
    end: int,
    matches: Matches,
    source: _Samples,
    target: _Samples,
    sample_size: int,
    channels: int,
    unknown: Mask2,
    covering: Ints2,
    corners: Ints1,
    window: Floats1,
    row_shares: Floats1,
    column_shares: Floats1,
    sums: Floats1,
    voters: Ints1,
) -> None:
    size, width = len(window), len(column_shares)
    for y in range(first, end):
        voting = len(corners)
        if unknown.size:  # only the patches that cover an unknown pixel of this row
            voting = 0
            for j in range(len(corners)):
                covers = corners[j] + size > width
                for x in range(corners[j], min(corners[j] + size, width)):
                    covers |= unknown[y, np.uint32(x)]
                voters[voting] = j
                voting += covers
        for lane in range(0, channels if voting else 0, LANES):
            for down in range(size):
                i = covering[y, down]
                if i < 0:
                    continue
                for j in voters[:voting]:
                    top, left = unpack(np.int64(matches[i, j]))
                    sample = ((top + down) * source.width + left) * source.channels + lane
                    for across in range(size):
                        at = (corners[j] + across) * LANES
                        samples = read_samples(
                            source.flat, sample + across * source.channels, sample_size
                        )
                        weight = window[down] * window[across]
                        write_lanes(sums, at, add_scaled(read_lanes(sums, at), samples, weight))
            for x in range(size):  # what hangs over the right edge belongs to the left
                over = read_lanes(sums, (width + x) * LANES)
                write_lanes(sums, x * LANES, add_scaled(read_lanes(sums, x * LANES), over, 1))
                write_lanes(sums, (width + x) * LANES, filled(0))
            count = min(channels - lane, LANES)
            for x in range(width):
                if unknown.size == 0 or unknown[y, x]:
                    share = row_shares[y] * column_shares[x]
                    mean = add_scaled(filled(0), read_lanes(sums, x * LANES), share)
                    sample = (y * target.width + x) * target.channels + lane
                    write_samples(target.flat, sample, sample_size, mean, count)
                write_lanes(sums, x * LANES, filled(0))
