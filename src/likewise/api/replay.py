"""What a field makes of pictures and of maps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from likewise.arrays import Floats, Pixels, shape_of, to_depth, to_float
from likewise.defaults import Green
from likewise.engine.field import Field
from likewise.engine.pose import Pose
from likewise.errors import InputError
from likewise.image.alpha import is_opaque, premultiplied, unpremultiplied
from likewise.image.picture import Picture, sources_of
from likewise.runtime.job import Job


def gather_picture(field: Field, examples: Sequence[Picture], job: Job) -> Picture:
    """With the first example's depth and profile, and none of its metadata."""
    with_alpha = not all(map(is_opaque, examples))
    layers = [premultiplied(example, with_alpha) for example in examples]
    made = field.gather([pose.of(layers[pose.example]) for pose in field.sources], job)
    return replace(unpremultiplied(examples[0], made), metadata={}, path=None, notices=())


def check_maps(shapes: Sequence[tuple[int, int]], maps: Sequence[Picture], normal: bool) -> None:
    if len(maps) != len(shapes):
        raise InputError(
            f"the field draws on {len(shapes)} examples; give one map for each, not {len(maps)}"
        )
    for (height, width), picture in zip(shapes, maps, strict=True):
        if picture.shape != (height, width):
            raise InputError(
                f"{picture.name} is {picture.size} but its example is {width}x{height};"
                " export it at that size"
            )
        if picture.stacked().shape[2] != maps[0].stacked().shape[2]:
            raise InputError(
                f"{picture.name} and {maps[0].name} differ in channels; export them alike"
            )
        if normal and picture.channels < 3:
            raise InputError(
                f"{picture.name} is no normal map, having under three channels;"
                " pass it as a plain map"
            )


def gather_map(field: Field, maps: Sequence[Picture], normal: Green | None, job: Job) -> Picture:
    """Every channel is data, alpha too. The maps are one for each example."""
    check_maps(field.example_shapes, maps, normal is not None)
    dtype = max((picture.color.dtype for picture in maps), key=lambda kind: kind.itemsize)
    layers = [to_depth(picture.stacked(), dtype) for picture in maps]
    sources = [pose.of(layers[pose.example]) for pose in field.sources]
    # A float map may hold its vectors as they are, and not mapped to 0 to 1.
    zero = 0.0 if normal and min(layer[..., :2].min() for layer in layers) < -0.01 else 0.5
    if normal:
        up = normal == "up" or (normal == "auto" and _green_is_up(layers[0]))
        sources = [
            _turned(layer, pose, zero, up)
            for layer, pose in zip(sources, field.sources, strict=True)
        ]
    made = field.gather(sources, job)

    def to_unit_length(rows: slice) -> None:
        vectors = to_float(made[rows, :, :3]) - np.float32(zero)
        lengths = np.sqrt(np.einsum("yxc,yxc->yx", vectors, vectors))[..., None]
        made[rows, :, :3] = to_depth(zero + (1 - zero) * vectors / np.maximum(lengths, 1e-9), dtype)

    if normal:
        job.bands(to_unit_length, *shape_of(made))
    first, channels = maps[0], maps[0].channels
    alpha = None if first.alpha is None else made[..., channels:].copy()
    return Picture(
        np.ascontiguousarray(made[..., :channels]),
        alpha,
        first.profile,
        first.dpi,
        name="the map",
        sources=sources_of(maps),
    )


def _turned(layer: Pixels, pose: Pose, zero: float, green_is_up: bool) -> Pixels:
    if not (pose.flipped or pose.turns):
        return layer
    sign, turned = 1 if green_is_up else -1, layer.copy()
    right, up = pose.vector(to_float(layer[..., 0]) - zero, sign * (to_float(layer[..., 1]) - zero))
    turned[..., 0], turned[..., 1] = (
        to_depth(part + zero, layer.dtype) for part in (right, sign * up)
    )
    return turned


def _green_is_up(normals: Pixels) -> bool:
    """Slopes of a real surface have no curl, which holds for only one of the two conventions."""
    part: Floats = to_float(normals[:1024, :1024, :2])
    red_downward = np.diff(part[:, :-1, 0] + part[:, 1:, 0], axis=0)
    green_rightward = np.diff(part[:-1, :, 1] + part[1:, :, 1], axis=1)
    scale = np.sqrt((red_downward**2).mean() * (green_rightward**2).mean())
    return bool((red_downward * green_rightward).mean() <= 0.1 * scale)
