"""Where the target's patches lie.

A patch is named by its top-left corner. Patches never overlap a border, except where the
target wraps. They may stand on every second pixel: they still overlap enough to vote, at a
quarter of the cost.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from likewise.arrays import Floats, Ints, Shape

# Columns of `Axis.table`. Each of the four neighbours has its node, then the distance to it.
CORNER, NEIGHBOURS, SHIFTS = 0, 1, 5
_FAR = 4  # pixels to the distant neighbours, which carry a good match past a poor one


@dataclass(frozen=True)
class Axis:
    """The nodes along one side of the target."""

    length: int
    patch_size: int
    step: int
    wrap: bool

    @cached_property
    def corners(self) -> Ints:
        if self.wrap:
            return np.arange(0, self.length, self.step, dtype=np.int32)
        last = self.length - self.patch_size
        return np.minimum(np.arange(0, last + self.step, self.step, dtype=np.int32), last)

    @cached_property
    def table(self) -> Ints:
        """A row a node: its corner, and its previous, next and two distant neighbours."""
        count, far = len(self.corners), _FAR // self.step
        nodes = np.arange(count)[:, None] + np.array([-1, 1, -far, far])
        laps = nodes // count if self.wrap else 0
        nodes = nodes % count if self.wrap else np.minimum(np.maximum(nodes, 0), count - 1)
        shifts = self.corners[:, None] - self.corners[nodes] - laps * self.length
        return np.concatenate([self.corners[:, None], nodes, shifts], 1, dtype=np.int32)

    @cached_property
    def covering(self) -> Ints:
        """[pixel, offset]: the node that has this pixel so far from its corner, or -1."""
        nodes = np.full((self.length, self.patch_size), -1, np.int32)
        offsets = np.arange(self.patch_size)
        pixels = (self.corners[:, None] + offsets) % self.length
        nodes[pixels, offsets] = np.arange(len(self.corners))[:, None]
        return nodes

    @cached_property
    def window(self) -> Floats:
        """A patch's weight at each offset. Every second weight adds up to the same as the rest."""
        weights = np.full(self.patch_size, 2, np.float32)
        weights[[0, -1]] = 1
        return weights

    @cached_property
    def shares(self) -> Floats:
        """One over the total weight at each pixel."""
        shares: Floats = 1 / ((self.covering >= 0) * self.window).sum(1, dtype=np.float32)
        return shares

    def nearest(self, pixels: Ints) -> Ints:
        """The node whose patch is most nearly centred on each pixel."""
        nodes = (pixels - self.patch_size // 2 + self.step // 2) // self.step
        return np.minimum(np.maximum(nodes, 0), len(self.corners) - 1).astype(np.int32)


@dataclass(frozen=True)
class Lattice:
    rows: Axis
    columns: Axis

    @classmethod
    def over(cls, shape: Shape, patch_size: int, step: int, wrap: tuple[bool, bool]) -> "Lattice":
        return cls(*(Axis(n, patch_size, step, w) for n, w in zip(shape, wrap, strict=True)))

    @property
    def shape(self) -> Shape:
        """Nodes down and across."""
        return len(self.rows.corners), len(self.columns.corners)

    @property
    def pixels(self) -> Shape:
        return self.rows.length, self.columns.length

    @property
    def patch_size(self) -> int:
        return self.rows.patch_size
