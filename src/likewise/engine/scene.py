"""One level of the pyramid in the plain terms that a kernel takes."""

from typing import NamedTuple, Self

import numpy as np

from likewise.arrays import Bytes, Ints, Mask
from likewise.engine.lattice import Lattice
from likewise.engine.matches import unpack
from likewise.engine.pyramid import Level, whole_patches
from likewise.runtime.jit import Word, helper

EVERYWHERE = np.ones((0, 0), bool)
"""Stands for a mask that is true throughout, so that kernels keep one signature."""


class Scene(NamedTuple):
    source: Bytes
    source_stride: int
    last_y: int
    last_x: int
    usable: Mask
    target: Bytes
    target_stride: int
    channels: int
    patch_size: int
    rows: Ints
    columns: Ints
    active: Mask
    """The nodes whose patch touches a pixel that is to be synthesised."""

    @classmethod
    def of(cls, level: Level, lattice: Lattice) -> Self:
        source, target, size = level.source, level.target, lattice.patch_size
        active = EVERYWHERE
        if level.unknown is not None:
            known = np.pad(~level.unknown, [(0, margin) for margin in target.margin], "wrap")
            settled = whole_patches(known, size)
            active = ~settled.take(lattice.rows.corners, 0).take(lattice.columns.corners, 1)
        return cls(
            source=source.flat,
            source_stride=source.stride,
            last_y=source.shape[0] - size,
            last_x=source.shape[1] - size,
            usable=EVERYWHERE if level.usable is None else np.ascontiguousarray(level.usable),
            target=target.flat,
            target_stride=target.stride,
            channels=target.channels,
            patch_size=size,
            rows=lattice.rows.table,
            columns=lattice.columns.table,
            active=active,
        )


@helper
def is_usable(scene: Scene, match: Word) -> bool:
    y, x = unpack(match)
    if np.uint64(y) > np.uint64(scene.last_y) or x > scene.last_x:
        return False
    return scene.usable.size == 0 or scene.usable[np.uint64(y), np.uint64(x)]
