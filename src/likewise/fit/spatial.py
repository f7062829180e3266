"""A filter of the neighbourhood: a kernel, wide blurs, and a few terms that are not linear."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from likewise.arrays import Floats
from likewise.fit.samples import REACH
from likewise.fit.terms import TERMS
from likewise.fit.wide import SIGMAS
from likewise.image.color import luminance

SIDE = 2 * REACH + 1
ON_COLOR, ON_LUMINANCE, ON_MIDTONES = range(3)


def midtones(tones: Floats) -> Floats:
    return np.asarray((4 * tones * (1 - tones)).clip(0))


@dataclass(frozen=True, eq=False)
class Spatial:
    """`mix @ (x, 1)`, plus weighted differences between a pixel and its surroundings."""

    SHAPES: ClassVar[dict[str, tuple[int, ...]]] = {
        "mix": (3, 4),
        "on_luminance": (1,),
        "taps": (SIDE, SIDE),
        "blurs": (len(SIGMAS),),
        "terms": (len(TERMS),),
    }

    mix: Floats
    on_luminance: Floats
    """Whether each channel gets its own differences, or those of luminance.

    `ON_MIDTONES` is the second, with wide blurs that spare shadows and highlights, like clarity.
    """
    taps: Floats
    blurs: Floats
    terms: Floats

    def planes(self, colors: Floats) -> Floats:
        return luminance(colors) if self.on_luminance[0] else colors

    def convolve(self, planes: Floats) -> Floats:
        """The kernel's part of the change, and the pixel's own part in that of the wide blurs."""
        taps = self.taps.copy()
        taps[REACH, REACH] -= taps.sum() + self.blurs.sum()
        radius = int(np.abs(np.argwhere(taps) - REACH).max(initial=0))
        taps = taps[REACH - radius : REACH + radius + 1, REACH - radius : REACH + radius + 1]
        return np.atleast_3d(cv2.filter2D(planes, -1, taps, borderType=cv2.BORDER_REPLICATE))

    def __call__(self, colors: Floats, blurred: Floats | None) -> Floats:
        """Filter rows that have `REACH` more above and below. `blurred` sums the wide blurs."""
        planes = self.planes(colors)
        change = self.convolve(planes)
        for term, weight in zip(TERMS, self.terms, strict=True):
            if weight:
                change += weight * term.of(planes)
        change, planes = change[REACH:-REACH], planes[REACH:-REACH]
        if blurred is not None:
            change = change + blurred
            if self.on_luminance[0] == ON_MIDTONES:
                change -= (1 - midtones(planes)) * (blurred - self.blurs.sum() * planes)
        filtered: Floats = cv2.transform(colors[REACH:-REACH], self.mix) + change
        return filtered

    @property
    def finds_edges(self) -> bool:
        """Whether flat areas all come out much the same."""
        return bool(np.abs(self.mix[:, :3]).sum(1).max() < 0.3)

    def gain(self, wavelength: float) -> float:
        """What the linear part does to fine waves, across and down on average."""
        offsets = np.cos(np.arange(-REACH, REACH + 1) * 2 * np.pi / wavelength) - 1
        change = (self.taps.sum(0) + self.taps.sum(1)) @ offsets / 2 - self.blurs.sum()
        return float(1 + change * np.sign(self.mix[:, :3].sum()))

    def describe(self) -> str:
        if self.finds_edges:
            return "an edge filter"
        if np.abs(self.terms).max() > 0.3:
            return "an edge-aware filter"
        return "sharpening" if self.gain(8) > 1 else "a blur"
