"""A picture as colourisation sees it: small, in CIELAB, and described cell by cell."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from likewise.arrays import Floats, Shape, shape_of, to_float
from likewise.image.alpha import visible_color
from likewise.image.picture import Picture
from likewise.image.resample import resize, scaled_shape
from likewise.runtime.job import Job
from likewise.vision import dino
from likewise.vision.features import describe, sized
from likewise.vision.lab import lightness_to_grey, space_of

WORKING_PIXELS = 200_000
CELL = 5
_TOKENS = 1000
_LAYERS = 6, 9, 12


@dataclass(frozen=True, eq=False)
class View:
    lightness: Floats
    chroma: Floats
    opacity: Floats
    meaning: Floats | None = None
    """DINOv2's features, (rows, columns, layers, 384), if the method uses them."""

    @classmethod
    def of(cls, picture: Picture) -> Self:
        shape = sized(picture.shape, WORKING_PIXELS)
        color = visible_color(picture)
        if np.prod(picture.shape) > 4 * WORKING_PIXELS:  # part of the way first, to save memory
            color = resize(
                color,
                scaled_shape(picture.shape, 2 * (WORKING_PIXELS / np.prod(picture.shape)) ** 0.5),
            )
        lab = space_of(picture.profile).lab(
            resize(to_float(color), shape, cv2.INTER_CUBIC).clip(0, 1)
        )
        opacity = (
            np.ones((*shape, 1), np.float32)
            if picture.alpha is None
            else to_float(resize(picture.alpha, shape))
        )
        return cls(lab[..., :1].copy(), lab[..., 1:].copy(), opacity)

    @property
    def shape(self) -> Shape:
        return shape_of(self.lightness)

    @property
    def cells(self) -> Shape:
        return scaled_shape(self.shape, 1 / CELL)

    def stretched(self) -> Floats:
        """Grey from 0 to 1, with the contrast that a faded print has lost."""
        grey = lightness_to_grey(self.lightness)
        low, high = np.quantile(grey[::3, ::3], [0.002, 0.998]).astype(np.float32)
        return np.asarray(((grey - low) / max(high - low, np.float32(0.3))).clip(0, 1))

    def with_features(self, weights: dino.Weights, job: Job) -> Self:
        """With `meaning`. References are looked at in grey too, or colour would set them apart."""
        return replace(self, meaning=describe(self.stretched(), _TOKENS, _LAYERS, weights, job))
