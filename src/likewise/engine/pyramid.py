"""Sources and targets at every scale. Several sources are stacked into one atlas."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from likewise.arrays import Mask, Shape, shape_of
from likewise.engine.packing import Packing
from likewise.engine.plane import Plane, halve
from likewise.engine.problem import Settings, Source, Target
from likewise.errors import InputError
from likewise.runtime.job import Job

LONGEST_SIDE = 65_000  # a match keeps each coordinate in 16 bits
_SMALLEST_PATCH = 3


@dataclass(frozen=True)
class Level:
    source: Plane
    usable: Mask | None
    """Source corners whose whole patch may be used; None when all may."""
    target: Plane
    unknown: Mask | None = None
    """Target pixels to synthesise; None when all are."""
    weights: Plane | None = None

    def halved(self, source: Plane, usable: Mask | None, unknown: Mask | None, job: Job) -> "Level":
        weights = self.weights and halve(self.weights, job)
        unknown = None if unknown is None else _halve_mask(unknown)
        return Level(source, usable, halve(self.target, job), unknown, weights)


class Atlas:
    """The sources' pyramid. A level is made when a target first needs it."""

    def __init__(self, sources: Sequence[Source], packing: Packing, job: Job) -> None:
        self.shapes = tuple(shape_of(source.style) for source in sources)
        # Origins stay whole at every level, with a gap that no patch can cross.
        multiple, origins = 1 << _depth(max(map(min, self.shapes)), _SMALLEST_PATCH) - 1, [0]
        for height, _ in self.shapes[:-1]:
            origins.append(origins[-1] + (height // multiple + 1) * multiple)
        self.origins = tuple(origins)
        shape = origins[-1] + self.shapes[-1][0], max(width for _, width in self.shapes)
        check_length(shape)
        plane, allowed = Plane.blank(shape, sum(packing.counts)), sources[0].mask
        if len(sources) > 1:
            allowed = np.zeros(shape, bool)
            for source, top, (height, width) in zip(sources, origins, self.shapes, strict=True):
                allowed[top : top + height, :width] = True if source.mask is None else source.mask
        for source, top in zip(sources, origins, strict=True):
            packing.pack((source.style, *source.guides), plane, top, job)
        self._planes = {0: (plane, allowed)}
        self._usable: dict[tuple[int, int], Mask] = {}

    def levels(self, most: int, size: int, job: Job) -> list[tuple[Plane, Mask | None]]:
        """Each level and its usable corners, finest first, for as long as enough are left."""
        levels: list[tuple[Plane, Mask | None]] = []
        for depth in range(most):
            if depth not in self._planes:
                plane, allowed = self._planes[depth - 1]
                allowed = None if allowed is None else ~_halve_mask(~allowed)
                self._planes[depth] = halve(plane, job), allowed
            plane, allowed = self._planes[depth]
            if allowed is not None and (depth, size) not in self._usable:
                self._usable[depth, size] = whole_patches(allowed, size)
            usable = self._usable.get((depth, size))
            if usable is not None and np.count_nonzero(usable) < (size * size if depth else 1):
                break
            levels.append((plane, usable))
        if not levels or min(levels[0][0].shape) < size:
            raise InputError(
                f"the example has no usable area of {size}x{size} pixels; use more of it"
            )
        return levels


def check_length(shape: Shape) -> None:
    if max(shape) > LONGEST_SIDE:
        raise InputError(f"a picture is over {LONGEST_SIDE} pixels long; use a smaller one")


def whole_patches(mask: Mask, size: int) -> Mask:
    """True at each corner whose whole patch is true. The shape is kept."""
    for axis in 0, 1:
        lines = np.moveaxis(mask, axis, 0)
        mask = np.zeros_like(mask)
        count = max(len(lines) - size + 1, 0)
        corners = np.moveaxis(mask, axis, 0)[:count]
        corners[...] = True
        for offset in range(size):
            corners &= lines[offset : offset + count]
    return mask


def depth_for(sources: Sequence[Source], target: Target, settings: Settings) -> int:
    """As many levels as leave two patches side by side in the target and the largest source."""
    shortest = min(*target.shape, max(min(shape_of(source.style)) for source in sources))
    possible = _depth(shortest, settings.patch_size)
    return min(possible, settings.levels or possible)


def _depth(shortest: int, patch_size: int) -> int:
    return max(1, (shortest // (2 * patch_size + 1)).bit_length())


def _halve_mask(mask: Mask) -> Mask:
    """True where any of the four pixels beneath is."""
    rows = mask[::2].copy()
    rows[: len(mask) // 2] |= mask[1::2]
    halved = rows[:, ::2].copy()
    halved[:, : mask.shape[1] // 2] |= rows[:, 1::2]
    return halved
