"""An image and what its file said about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from likewise.arrays import Pixels, Shape, shape_of, to_depth


@dataclass(frozen=True, eq=False)
class Picture:
    """An upright image at its own depth."""

    color: Pixels
    """(height, width, channels) without alpha: one channel for grey, three for colour."""
    alpha: Pixels | None = None
    """(height, width, 1), of the same type as `color` and not multiplied into it."""
    profile: bytes | None = field(default=None, repr=False)
    """An ICC profile. None means sRGB."""
    dpi: tuple[float, float] | None = None
    metadata: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """EXIF, XMP and IPTC blocks."""
    lossy: bool = False
    """Whether it came from a format that adds noise, such as JPEG."""
    name: str = "the image"
    """What messages call it."""
    path: Path | None = None
    notices: tuple[str, ...] = ()
    """What the user should know about how it was read."""

    @property
    def shape(self) -> Shape:
        return shape_of(self.color)

    @property
    def size(self) -> str:
        """Width by height, for messages."""
        return f"{self.shape[1]}x{self.shape[0]}"

    @property
    def channels(self) -> int:
        return int(self.color.shape[2])

    def stacked(self) -> Pixels:
        """The colour channels, then any alpha."""
        return self.color if self.alpha is None else np.concatenate([self.color, self.alpha], 2)

    def recolored(self, color: Pixels) -> Self:
        """This picture with other pixels at its own depth.

        A profile describes either grey or colour, so it is dropped if that changes.
        """
        profile = self.profile if color.shape[2] == self.channels else None
        return replace(self, color=to_depth(color, self.color.dtype), profile=profile)
