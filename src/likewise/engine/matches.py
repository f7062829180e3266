"""A match is the corner of a source patch in one number: `y << 16 | x`.

Shifting a match is one addition. A shift past the left edge borrows from `y` and leaves an `x`
far too large, so one pair of comparisons finds every match that is out of bounds.
"""

from typing import TypeAlias

import numpy as np

from likewise.runtime.kernels.jit import helper
from likewise.runtime.kernels.signature import Unsigned2, Word

Matches: TypeAlias = Unsigned2
ROW = 1 << 16
NO_MATCH = np.uint32(0xFFFFFFFF)
EVERYWHERE = np.ones((0, 0), bool)
"""Stands for a mask that is true throughout, so that kernels keep one signature."""


@helper
def unpack(match: Word) -> tuple[Word, Word]:
    return match >> 16, match & (ROW - 1)


@helper
def scramble(key: Word) -> Word:
    """31 random bits from a key (SplitMix64's finaliser), so that no state is shared."""
    bits = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits >> np.uint64(33))
