"""A sketch of what one stroke does in Fill or Dust, whose cost does not grow with the picture."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

import likewise
from likewise.studio import strokes
from likewise.studio.inputs import Inputs
from likewise.studio.order import Size, Stroke
from likewise.studio.screen import Box, cropped, reduction, scaled, size_of, to_pillow

_PIXELS = 40_000
_DEPTH = 10  # pixels from the rim: `fill` takes so thin a hole in one quick attempt
_CONTEXT, _LEAST_CONTEXT = 3, 48  # around a hole: in its depths; in pixels


def stroke_layer(inputs: Inputs) -> tuple[likewise.Picture, Box] | None:
    """If a stroke is new: a layer to lay over the result, and the box of the image that it fits."""
    painted, earlier = inputs.order.strokes.get("image", ()), inputs.memory.get("strokes", ())
    inputs.memory["strokes"] = painted
    if not painted or painted[-1] in earlier:
        return None
    size = inputs.size("image")
    if not (found := _surroundings(painted, size)):
        return None
    box, depth = found
    factor = reduction((box[2] - box[0], box[3] - box[1]), _PIXELS)
    factor = factor if painted[-1].erases else min(factor, _DEPTH / depth)
    within = _moved(box, size, scaled(size, factor))
    mask = _affected(painted, scaled(size, factor), within)
    is_coarse = factor <= reduction(size)
    source = inputs.library.overview(inputs.order.files["image"]) if is_coarse else None
    source = source or inputs.picture("image")
    part = cropped(source, _moved(box, size, size_of(source)))
    part = likewise.thumbnail(part, size=(mask.shape[1], len(mask)))
    if not painted[-1].erases:
        examples = [_example(inputs, factor)] if "after" in inputs.order.files else []
        part = likewise.fill(
            part, mask=mask, mask_is="light", example=examples, quality="draft"
        ).picture
    layer = np.array(to_pillow(part).convert("RGBA"))
    layer[..., 3] &= mask
    return likewise.read(layer), box


def _example(inputs: Inputs, factor: float) -> likewise.Picture:
    factor = min(factor, reduction(inputs.size("after"), 4 * _PIXELS))
    return replace(inputs, factor=factor).picture("after")


def _affected(painted: tuple[Stroke, ...], size: Size, box: Box) -> NDArray[np.uint8]:
    """255 under the last stroke; and for a brush, in all of the hole that it adds to."""
    window = slice(box[1], box[3]), slice(box[0], box[2])
    affected = strokes.marks(painted[-1:], size)[window] > 0
    if not painted[-1].erases:
        brushed = strokes.marks(painted, size)[window] == strokes.BRUSHED
        holes = cv2.connectedComponents(brushed.view(np.uint8))[1]
        affected = np.isin(holes, np.unique(holes[affected]))
    return affected * np.uint8(255)


def _surroundings(painted: tuple[Stroke, ...], size: Size) -> tuple[Box, float] | None:
    """A box around what the last stroke affects, and its greatest distance from its rim."""
    small = scaled(size, reduction(size))
    affected = _affected(painted, small, (0, 0, *small))
    x, y, width, height = cv2.boundingRect(affected)
    if not width:
        return None
    left, top, right, bottom = _moved((x, y, x + width, y + height), small, size)
    depth = min(cv2.distanceTransform(affected, cv2.DIST_C, 3).max(), max(small)) / reduction(size)
    margin = max(_LEAST_CONTEXT, round(_CONTEXT * depth))
    far = min(right + margin, size[0]), min(bottom + margin, size[1])
    return (max(left - margin, 0), max(top - margin, 0), *far), float(depth)


def _moved(box: Box, size: Size, other: Size) -> Box:
    """The same box in the picture at another size, and never empty."""
    across, down = other[0] / size[0], other[1] / size[1]
    left = min(round(box[0] * across), other[0] - 1)
    top = min(round(box[1] * down), other[1] - 1)
    return left, top, max(round(box[2] * across), left + 1), max(round(box[3] * down), top + 1)
