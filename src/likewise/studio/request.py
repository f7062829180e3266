"""What the page asks for, and the pictures that it comes to."""

import base64
import io
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, StringConstraints

import likewise
from likewise.studio.library import PREVIEW_PIXELS, Entry, Library, reduction, scaled, to_pillow

Task = Literal["filter", "stylize", "paint", "colorize", "texture", "fill", "upscale"]
Slot = Literal["before", "after", "image"]
Key = Annotated[str, StringConstraints(max_length=64)]
Side = Annotated[int, Field(ge=8, le=8192)]
BLANK_LABEL, BLANK_PLAN = (40, 170, 60), (640, 480)

_NEEDED: dict[Task, tuple[Slot, ...]] = {
    "filter": ("before", "after", "image"),
    "stylize": ("after", "image"),
    "paint": ("after",),
}


class Options(BaseModel, extra="forbid"):
    """Only these reach a verb: never one that names a path."""

    method: Key | None = None
    color_from: Key | None = None
    quality: Key | None = None
    coherence: float | None = None
    strength: float | None = None
    scale: float | None = None
    saturation: float | None = None
    seed: int | None = None
    width: Side | None = None
    height: Side | None = None
    tile: bool | None = None
    flip: bool | None = None
    rotate: bool | None = None
    detail: bool | None = None


class RenderRequest(BaseModel, extra="forbid"):
    tab: Key
    task: Task
    files: dict[Slot, Key] = {}
    layers: dict[Slot, str] = {}
    """What is painted over a slot, as a base64 PNG."""
    options: Options = Options()
    format: Literal["png", "jpg", "tif", "webp", "avif"] = "png"


class SlotError(likewise.InputError):
    def __init__(self, slot: Slot, message: str) -> None:
        super().__init__(message)
        self.slot = slot


class Inputs:
    """A request's pictures, either small for a preview or at full size."""

    def __init__(self, request: RenderRequest, library: Library, full: bool) -> None:
        self.request, self.full = request, full
        self.entries: dict[Slot, Entry] = {}
        for slot, key in request.files.items():
            try:
                self.entries[slot] = library[key]
            except likewise.InputError as error:
                raise SlotError(slot, str(error)) from None
        for slot in _NEEDED.get(request.task, ("image",)):
            if slot not in self.entries:
                raise SlotError(slot, "Add a picture here.")

    def picture(self, slot: Slot, factor: float | None = None) -> likewise.Picture:
        """For a preview it is reduced by `factor`, or else just enough."""
        entry = self.entries[slot]
        if self.full or entry.small is None:
            return entry.read()
        size = scaled(entry.size, factor or reduction(entry.size))
        return (
            entry.small
            if size == entry.small.shape[::-1]
            else likewise.thumbnail(entry.small, size=size)
        )

    def layer(self, slot: Slot, size: tuple[int, int] | None = None) -> Image.Image | None:
        if slot not in self.request.layers:
            return None
        try:
            image = Image.open(
                io.BytesIO(base64.b64decode(self.request.layers[slot])), formats=["PNG"]
            )
            if image.width * image.height > 4 * PREVIEW_PIXELS:
                raise ValueError
            layer = image.convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            raise SlotError(slot, "What was painted here cannot be read; clear it.") from None
        if not layer.getbbox():
            return None
        return layer.resize(size, Image.Resampling.BILINEAR) if size else layer

    def mask(self, over: likewise.Picture) -> likewise.Picture | None:
        layer = self.layer("image", over.shape[::-1])
        if layer is None:
            return None
        return named(layer.getchannel("A").point(lambda value: 255 * (value > 127)), "mask.png")

    def labels(self, slot: Slot, size: tuple[int, int], factor: float) -> likewise.Picture:
        """A label map with what is painted on it. `size` is its full size, if it has no file."""
        if slot in self.entries:
            base = self.picture(slot, factor)
            if slot not in self.request.layers:
                return base
            image = to_pillow(likewise.thumbnail(base, size=base.shape[::-1])).convert("RGBA")
        else:
            image = Image.new("RGBA", size if self.full else scaled(size, factor), BLANK_LABEL)
        if layer := self.layer(slot, image.size):
            image.alpha_composite(layer)
        image = image.convert("RGB") if image.getchannel("A").getextrema() == (255, 255) else image
        return named(image, "labels.png" if slot == "before" else "new-labels.png")


def named(image: Image.Image, name: str) -> likewise.Picture:
    return replace(likewise.read(np.array(image)), name=name)
