"""The problem at every scale. Several sources are stacked into one atlas, with a mask between."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from likewise.arrays import Mask, Shape, shape_of
from likewise.engine.memo import Memo
from likewise.engine.packing import Packing, pack, packing_for
from likewise.engine.plane import Plane, halve
from likewise.engine.problem import Problem, Settings, Source, Target
from likewise.errors import InputError
from likewise.runtime.job import Job

LONGEST_SIDE = 65_000  # a match keeps each coordinate in 16 bits


@dataclass(frozen=True)
class Level:
    source: Plane
    target: Plane
    usable: Mask | None
    """Source corners whose whole patch may be used; None when all may."""
    unknown: Mask | None
    """Target pixels to synthesise; None when all are."""


@dataclass(frozen=True)
class Pyramid:
    levels: list[Level]
    """Finest first."""
    origins: tuple[int, ...]
    """The atlas row at which each source starts."""
    packing: Packing


def build_pyramid(
    problem: Problem, settings: Settings, job: Job, memo: Memo | None = None
) -> Pyramid:
    size, target = settings.patch_size, problem.target
    shapes = [shape_of(source.style) for source in problem.sources]
    depth = depth_for(problem.sources, target, settings)
    origins, atlas_shape = _stack(shapes, 1 << (depth - 1))
    if max(*atlas_shape, *target.shape) > LONGEST_SIDE:
        raise InputError(f"a picture is over {LONGEST_SIDE} pixels long; use a smaller one")
    if min(target.shape) < size:
        raise InputError(f"the result must be at least {size}x{size} pixels, the size of a patch")

    packing = packing_for(problem, job)

    def source_levels() -> list[tuple[Plane, Mask | None]]:
        plane, allowed = (
            Plane.blank(atlas_shape, sum(packing.counts)),
            _allowed(problem, origins, atlas_shape),
        )
        for source, top in zip(problem.sources, origins, strict=True):
            pack(source, packing, plane, top, job)
        planes: list[tuple[Plane, Mask | None]] = []
        while len(planes) < depth:
            usable = None if allowed is None else whole_patches(allowed, size)
            if usable is not None and np.count_nonzero(usable) < (size * size if planes else 1):
                break
            planes.append((halve(planes[-1][0], job) if planes else plane, usable))
            allowed = None if allowed is None else ~_halve_mask(~allowed)
        if not planes or min(atlas_shape) < size:
            raise InputError(
                f"the example has no usable area of {size}x{size} pixels; use more of it"
            )
        return planes

    margin = (size - 1) * target.wrap[0], (size - 1) * target.wrap[1]
    plane, unknown = Plane.blank(target.shape, sum(packing.counts), margin), target.mask
    pack(target, packing, plane, 0, job)
    levels: list[Level] = []
    for source, usable in (memo or Memo()).recall("planes", (packing, depth, size), source_levels):
        if levels:
            plane, unknown = halve(plane, job), None if unknown is None else _halve_mask(unknown)
        levels.append(Level(source, plane, usable, unknown))
    return Pyramid(levels, origins, packing)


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
    possible = max(1, (shortest // (2 * settings.patch_size + 1)).bit_length())
    return min(possible, settings.levels or possible)


def _stack(shapes: Sequence[Shape], multiple: int) -> tuple[tuple[int, ...], Shape]:
    """Origins that stay whole at every level, with a gap that no patch can cross."""
    origins = [0]
    for height, _ in shapes[:-1]:
        origins.append(origins[-1] + (height // multiple + 1) * multiple)
    return tuple(origins), (origins[-1] + shapes[-1][0], max(width for _, width in shapes))


def _allowed(problem: Problem, origins: Sequence[int], shape: Shape) -> Mask | None:
    if len(problem.sources) == 1:
        return problem.sources[0].mask
    allowed = np.zeros(shape, bool)
    for source, top in zip(problem.sources, origins, strict=True):
        height, width = shape_of(source.style)
        allowed[top : top + height, :width] = True if source.mask is None else source.mask
    return allowed


def _halve_mask(mask: Mask) -> Mask:
    """True where any of the four pixels beneath is."""
    rows = mask[::2].copy()
    rows[: len(mask) // 2] |= mask[1::2]
    halved = rows[:, ::2].copy()
    halved[:, : mask.shape[1] // 2] |= rows[:, 1::2]
    return halved
