"""What every verb returns."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as member
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from likewise.arrays import Array
from likewise.errors import InputError
from likewise.image.alpha import is_opaque, premultiplied, unpremultiplied
from likewise.image.picture import Picture
from likewise.image.read import ImageLike, read
from likewise.image.write import png_bytes, write
from likewise.runtime.job import Job

if TYPE_CHECKING:
    from likewise.engine.field import Field


@dataclass(eq=False, kw_only=True, repr=False)
class Result:
    """A finished picture. It can be saved, shown in a notebook, or passed on as an image."""

    picture: Picture
    inputs: Mapping[str, Picture] = member(default_factory=dict)
    """What it was made from, by role."""
    notices: list[str] = member(default_factory=list)
    """What the user should know, a line each. Saving adds what the format could not hold."""
    field: Field | None = None
    """Where each patch came from, if any part was synthesised."""

    @property
    def pixels(self) -> Array:
        """(height, width) for grey, else (height, width, channels) with any alpha last."""
        stacked = self.picture.stacked()
        return stacked[..., 0] if stacked.shape[2] == 1 else stacked

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write the format that the name ends in. `force` replaces a file, but never an input."""
        inputs = [picture.path for picture in self.inputs.values() if picture.path]
        self.notices += write(self.picture, Path(path), inputs, force)
        return Path(path)

    def sheet(self) -> Result:
        """The inputs and the result side by side, captioned."""
        return replace(sheet({**self.inputs, "result": self.picture}), inputs=self.inputs)

    def remap(self, other: ImageLike, *, workers: int | None = None) -> Result:
        """Rearrange a picture that is aligned with the example just as the example was."""
        if self.field is None:
            raise InputError("this result has no field, since nothing in it was synthesised")
        picture = read(other, data=True)
        if picture.shape != self.field.source_shapes[0]:
            height, width = self.field.source_shapes[0]
            raise InputError(
                f"{picture.name} is {picture.size} but the example was {width}x{height};"
                " use one of that size"
            )
        with Job(workers) as job:
            made = gather_picture(self.field, [picture], job)
        inputs = {**self.inputs, "map": picture}
        return Result(picture=made, inputs=inputs, notices=list(picture.notices), field=self.field)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.pixels, dtype, copy=copy)

    def _repr_png_(self) -> bytes | None:
        return png_bytes(self.picture) if self.picture.channels in (1, 3) else None

    def __repr__(self) -> str:
        return f"<likewise.Result {self.picture.size}, {self.pixels.dtype}>"


def finish(
    picture: Picture, inputs: Mapping[str, Picture], job: Job, field: Field | None = None
) -> Result:
    """A verb's result, with the notices of its inputs and of the work."""
    job.report("finishing", 1)
    notices = [notice for given in inputs.values() for notice in given.notices] + job.notices
    picture = replace(picture, name="the result", path=None, notices=())
    return Result(picture=picture, inputs=inputs, notices=list(dict.fromkeys(notices)), field=field)


def gather_picture(field: Field, sources: Sequence[Picture], job: Job) -> Picture:
    """What a field makes of its sources, with their depth and profile but not their metadata."""
    with_alpha = not all(map(is_opaque, sources))
    made = field.gather([premultiplied(source, with_alpha) for source in sources], job)
    return replace(unpremultiplied(sources[0], made), metadata={}, path=None, notices=())


def sheet(
    panels: Mapping[str, ImageLike], *, height: int = 400, columns: int | None = None
) -> Result:
    """Any pictures side by side, each over its caption."""
    from likewise.image.sheet import make_sheet

    pictures = {
        caption: read(image, name=caption) if not isinstance(image, Picture) else image
        for caption, image in panels.items()
    }
    return Result(picture=make_sheet(pictures, height, columns), inputs=pictures)
