"""How the footage moves from one frame to the next."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from likewise.arrays import Array, Bytes, Floats, Shape, shape_of, to_depth, to_float
from likewise.image.color import with_channels
from likewise.image.resample import blur, resize, within
from likewise.vision.flow import destinations, flow, sample

SMALLEST_SIDE = 32
"""DIS takes nothing smaller."""
_FLOW_PIXELS = 130_000, 300_000
_ITERATIONS, _REFINEMENTS = 16, 3
_SMOOTHER = 10  # pixels
_SAME_LIGHT = 24  # pixels over which a change of exposure is told from a change of things


@dataclass(frozen=True, eq=False)
class Frame:
    """A frame at a working size."""

    color: Floats
    grey: Bytes
    """At the size that flow is found at."""

    @classmethod
    def of(cls, color: Array, shape: Shape) -> Self:
        pixels = np.clip(color[..., 0].size / 4, *_FLOW_PIXELS)
        height, width = within(shape_of(color), pixels)
        small = resize(color, (max(height, SMALLEST_SIDE), max(width, SMALLEST_SIDE)))
        working = small if shape_of(small) == shape else resize(color, shape)
        return cls(with_channels(to_float(working), 3), _grey_bytes(small))


@dataclass(frozen=True, eq=False)
class Motion:
    """Where each pixel of a frame was in its neighbour."""

    steps: Floats
    """x and y, in the frame's working pixels."""
    change: Floats
    """How unlike the place that it came from each pixel is; 1 if that is outside the frame."""

    @classmethod
    def between(cls, frame: Frame, other: Frame) -> Self:
        shape = shape_of(frame.color)
        steps = _flow(frame.grey, other.grey, shape)
        gaps = frame.color - sample(other.color, destinations(steps))
        # Noise in the flow would crumple paint and make it creep. So a smoother motion, and then
        # none at all, is taken wherever it explains the frame as well.
        smoother = blur(steps, _SMOOTHER)
        left = frame.color - sample(other.color, destinations(smoother))
        steps = smoother + (steps - smoother) * _gain(left, gaps, 0.3)
        steps *= _gain(frame.color - other.color, gaps, 0.1)
        places = destinations(steps)
        change = size_of(gaps - cv2.blur(gaps, (2 * _SAME_LIGHT + 1,) * 2))
        height, width = shape
        change[cv2.inRange(places, np.full(2, -1.0), np.array([width, height], float)) == 0] = 1
        return cls(steps, change)

    @cached_property
    def places(self) -> Floats:
        return destinations(self.steps)

    def carried(self, values: Floats) -> Floats:
        """The neighbour's values, moved to this frame."""
        return sample(values, self.places)


def _grey_bytes(color: Array) -> Bytes:
    grey = color[..., 0] if color.shape[2] == 1 else cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
    return to_depth(grey, np.dtype(np.uint8))


def _flow(first: Bytes, second: Bytes, shape: Shape) -> Floats:
    """At another size, and in its pixels."""
    steps = resize(flow(first, second, 0, _ITERATIONS, _REFINEMENTS), shape)
    down, across = np.divide(shape, first.shape).tolist()
    return steps if down == across == 1 else cv2.transform(steps, np.diag([across, down]))


def _gain(without: Floats, moved: Floats, enough: float) -> Floats:
    """From 0 to 1: how far moving lessens the gaps around each pixel, up to the share `enough`."""
    before, after = (cv2.blur(size_of(gaps), (13, 13)) for gaps in (without, moved))
    return np.asarray(((before - after) / (enough * before + 1e-4)).clip(0, 1)[..., None])


def size_of(gaps: Floats) -> Floats:
    """(height, width): the root mean square of three channels, or the like of four."""
    return cv2.sqrt(cv2.transform(gaps * gaps, np.full((1, gaps.shape[2]), 1 / 3, np.float32)))
