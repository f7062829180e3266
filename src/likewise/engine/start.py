"""The matches that a level starts from."""

from dataclasses import replace

import numpy as np

from likewise.arrays import Ints
from likewise.engine.index import build_tree, sample_corners
from likewise.engine.lattice import Axis, Lattice
from likewise.engine.matches import ROW, Matches, unpack
from likewise.engine.plane import Plane
from likewise.engine.pyramid import Level
from likewise.engine.scene import Scene, is_usable
from likewise.engine.search import Pass, search
from likewise.engine.usage import Usage
from likewise.runtime.jit import kernel
from likewise.runtime.job import Job, even_cuts

_SAMPLES = 1 << 14
_GUIDE_PASSES = 3
_SAME_LAYOUT = 0.25  # guides that differ by less than this share of their spread


def first_matches(
    level: Level,
    lattice: Lattice,
    style_channels: int,
    styled: bool,
    rng: np.random.Generator,
    job: Job,
) -> Matches:
    """Matches for the coarsest level. `styled` says that the target holds a first guess."""
    corners = sample_corners(level, lattice.patch_size, _SAMPLES, rng)
    matches: Matches = rng.choice(corners, lattice.shape)
    if level.source.channels == style_channels and not styled:
        return matches
    if not styled:  # the target has no style yet, so hide the source's too
        bare = Plane.blank(level.source.shape, level.source.channels)
        bare.pixels[..., style_channels:] = level.source.pixels[..., style_channels:]
        level = replace(level, source=bare)
        if _same_layout(level, style_channels):
            in_place = lattice.rows.corners[:, None] * np.int64(ROW) + lattice.columns.corners
            if level.usable is not None:
                usable = level.usable[np.ix_(lattice.rows.corners, lattice.columns.corners)]
                in_place = np.where(usable, in_place, matches)
            matches = in_place.astype(np.uint32)
    scene = Scene.of(level, lattice)
    tree, prices = build_tree(level, lattice.patch_size, corners), Usage(scene, lattice, 0).prices
    for number in range(_GUIDE_PASSES):
        this = Pass(number % 2 == 1, int(rng.integers(1 << 62)), 8, True, 0.02)
        matches = search(scene, tree, prices, matches, this, job)
    return matches


def given_matches(
    start: Ints, origins: Ints, level: Level, lattice: Lattice, rng: np.random.Generator
) -> Matches:
    """Each patch goes where `start` puts its centre, or as near as the source allows."""
    radius, (height, width) = lattice.patch_size // 2, level.source.shape
    centres = ((axis.corners + radius) % axis.length for axis in (lattice.rows, lattice.columns))
    source, y, x = np.moveaxis(start[np.ix_(*centres)], 2, 0)
    y = (origins[source] + (y - radius).clip(0)).clip(0, height - lattice.patch_size)
    x = (x - radius).clip(0, width - lattice.patch_size)
    matches: Matches = (y.astype(np.int64) * ROW + x).astype(np.uint32)
    if level.usable is not None:
        barred = ~level.usable[y, x]
        matches[barred] = rng.choice(
            sample_corners(level, lattice.patch_size, _SAMPLES, rng), barred.sum()
        )
    return matches


def _same_layout(level: Level, style_channels: int) -> bool:
    """Whether the target is the source again, or nearly: the next frame of a film, say."""
    if level.source.shape != level.target.shape or any(level.target.margin):
        return False
    source, target = (
        plane.pixels[..., style_channels:].astype(np.float32)
        for plane in (level.source, level.target)
    )
    return bool(((source - target) ** 2).mean() <= _SAME_LAYOUT**2 * source.var((0, 1)).mean())


def inherit(coarse: Lattice, matches: Matches, fine: Lattice, scene: Scene, job: Job) -> Matches:
    """Each patch of the finer level continues the match of the coarse patch that it lies in."""
    inherited = np.empty(fine.shape, np.uint32)
    rows, columns = _parents(coarse.rows, fine.rows), _parents(coarse.columns, fine.columns)
    job.spread(
        lambda first, end: _inherit_rows(first, end, scene, matches, rows, columns, inherited),
        even_cuts(*fine.shape),
    )
    return inherited


def _parents(coarse: Axis, fine: Axis) -> Ints:
    """For each fine node, the coarse node over it and how far their corners lie apart."""
    nodes = coarse.nearest((fine.corners + fine.patch_size // 2) // 2)
    return np.stack([nodes, fine.corners - 2 * coarse.corners[nodes]], 1)


@kernel
def _inherit_rows(
    first: int, end: int, scene: Scene, coarse: Matches, rows: Ints, columns: Ints, fine: Matches
) -> None:
    for i in range(first, end):
        for j in range(fine.shape[1]):
            y, x = unpack(np.int64(coarse[rows[i, 0], columns[j, 0]]))
            top = min(max(2 * y + rows[i, 1], 0), scene.last_y)
            match = top * ROW + min(max(2 * x + columns[j, 1], 0), scene.last_x)
            # All that lies beneath a usable coarse patch is usable.
            fine[i, j] = match if is_usable(scene, match) else 2 * (y * ROW + x)
