"""Each task as calls of the public verbs, and as the command that does the same."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import likewise
from likewise.studio.inputs import Inputs
from likewise.studio.order import IncompleteError, PlaceError, Request, Size
from likewise.studio.retouching import stroke_layer
from likewise.studio.screen import OVERVIEW_PIXELS, Box, cropped, reduction, scaled

_QUICKLY_UPSCALED = 4_000_000  # pixels of the result
_SKETCHED_COLORS = 250_000  # pixels
_LARGEST_SIDE = 8192


class Operand(NamedTuple):
    """A file of the command. Its role begins its name, so that no two are alike."""

    role: str
    content: likewise.Picture | Path


Words = list[str | Operand]


@dataclass
class Made:
    result: likewise.Result | likewise.ClipResult
    words: Words
    """The command, without the options that it spells as the page does."""
    source: str = "after"
    """The place that patches came from."""
    box: Box | None = None
    """The part of the image that it is of, if not the whole."""


def _given(option: str, role: str, *pictures: likewise.Picture | None) -> Words:
    return [word for picture in pictures if picture for word in (option, Operand(role, picture))]


def _filter(inputs: Inputs) -> Made:
    inputs.need(
        before="your picture as it was before the change",
        after="the same picture after the change",
        image="a picture to do likewise to",
    )
    options, places = inputs.options, ("before", "after", "image")
    method, (before, after, image) = options.pop("method", None), map(inputs.picture, places)
    learned = inputs.kept(
        "filter",
        (before, after, method),
        lambda: likewise.learn(before, after, method=method, progress=inputs.progress),
    )
    result = learned.apply(image, **options)
    result.notices = learned.notices + result.notices
    return Made(result, ["apply", *map(Operand, places, (before, after, image))])


def _grade(inputs: Inputs) -> Made:
    inputs.need(after="a finished photo", image="a photo")
    image, like = inputs.picture("image"), inputs.picture("after")
    result = likewise.grade(image, like=like, **inputs.options)
    return Made(result, ["grade", Operand("image", image), *_given("--like", "like", like)])


def _stylize(inputs: Inputs) -> Made:
    inputs.need(after="a painting", image="a photo")
    image, style = inputs.picture("image"), inputs.picture("after")
    result = likewise.stylize(image, style=style, **inputs.options)
    return Made(result, ["stylize", Operand("image", image), *_given("--style", "style", style)])


def _layout_size(inputs: Inputs) -> Size:
    """As set, or else that of the layout's file, or else that of the photo."""
    inputs.need(after="the photo that the labels describe")
    size = inputs.size("image" if "image" in inputs.order.files else "after")
    width, height = scaled(size, min(1, _LARGEST_SIDE / max(size)))
    return inputs.options.get("width", width), inputs.options.get("height", height)


def _paint(inputs: Inputs, previous: likewise.Result | None = None) -> Made:
    order, layout_size = inputs.order, _layout_size(inputs)
    size, file = inputs.size("after"), order.files.get("before")
    if file and inputs.size("before") != size:
        raise PlaceError("before", f"{file.name} must be the photo's size, {size[0]}x{size[1]}.")
    labels = inputs.kept(
        "labels", (file, size, order.strokes.get("before")), lambda: inputs.labels("before", size)
    )
    photo, layout = inputs.picture("after"), inputs.labels("image", layout_size)
    options = {k: v for k, v in inputs.options.items() if k not in ("width", "height")}
    result = likewise.paint(labels, photo, layout, previous=previous, **options)
    inputs.memory["painting", inputs.factor == 1] = result
    roles = "labels", "photo", "layout"
    return Made(result, ["paint", *map(Operand, roles, (labels, photo, layout))])


def _sketch_painting(inputs: Inputs, _request: Request) -> Made | None:
    """Only around what has changed since the last one."""
    sizes = _layout_size(inputs), *map(inputs.size, inputs.order.files)
    factor = min(map(reduction, sizes))
    previous = inputs.memory.get(("painting", factor == 1))
    if min(scaled(sizes[0], factor)) < 32 or (factor == 1 and not previous):
        return None
    return _paint(replace(inputs, factor=factor), previous)


def _colorize(inputs: Inputs) -> Made:
    inputs.need(image="a black-and-white photo")
    options, hints = inputs.options, inputs.hints()
    references = replace(inputs, factor=1).optional("after")  # their scale means nothing
    method = options.pop("method", "semantic")
    if not hints and options.get("only_hints"):
        raise IncompleteError("image", "Paint hints here.")
    if not hints and not references and method != "semantic":
        raise IncompleteError("after", "Add a colour photo here, or paint hints on B.")
    colorizer = inputs.kept(
        "colorizer",
        (references, method),
        lambda: likewise.Colorizer(references, method=method, progress=inputs.progress),
    )
    image = inputs.picture("image")
    words = _given("--reference", "reference", *references) + _given("--hints", "hints", hints)
    result = colorizer.apply(image, hints=hints, recolor=True, **options)
    return Made(result, ["colorize", Operand("image", image), "--recolor", *words])


def _sketch_colors(inputs: Inputs, _request: Request) -> Made | None:
    inputs.need(image="a black-and-white photo")
    if reduction(size := inputs.size("image")) == 1:
        return None
    return _colorize(replace(inputs, factor=reduction(size, _SKETCHED_COLORS)))


def _texture(inputs: Inputs) -> Made:
    inputs.need(image="a photo of a material")
    options, example, (avoid, _) = inputs.options, inputs.picture("image"), inputs.masks()
    size = options.pop("width", 1024), options.pop("height", 1024)
    words: Words = ["texture", Operand("example", example), "--size", "{}x{}".format(*size)]
    if avoid:
        words += *_given("--avoid", "avoid", avoid), "--mask-is", "light"
    if corners := options.pop("corners", None):
        width, height = inputs.size("image")
        options["corners"] = [(round(x * (width - 1)), round(y * (height - 1))) for x, y in corners]
        words += "--corners", *(f"{x},{y}" for x, y in options["corners"])
    result = likewise.texture(example, size=size, avoid=avoid or (), mask_is="light", **options)
    return Made(result, words, source="image")


def _fill(inputs: Inputs) -> Made:
    inputs.need(image="a photo")
    image, examples, (mask, _) = inputs.picture("image"), inputs.optional("after"), inputs.masks()
    if not mask and image.alpha is None:
        raise IncompleteError("image", "Paint over what should go.")
    result = likewise.fill(image, mask=mask, mask_is="light", example=examples, **inputs.options)
    words = _given("--mask", "mask", mask) + _given("--example", "example", *examples)
    return Made(result, ["fill", Operand("image", image), *words, "--mask-is", "light"])


def _dust(inputs: Inputs) -> Made:
    inputs.need(image="a scan")
    image, (mask, avoid) = inputs.picture("image"), inputs.masks()
    result = likewise.fill(
        image, dust=True, mask=mask, avoid=avoid, mask_is="light", **inputs.options
    )
    words = _given("--mask", "mask", mask) + _given("--avoid", "avoid", avoid)
    return Made(result, ["fill", Operand("image", image), "--dust", *words, "--mask-is", "light"])


def _sketch_strokes(inputs: Inputs, request: Request) -> Made | None:
    inputs.need(image="a photo")
    found = stroke_layer(inputs, request.shown_strokes)
    return Made(likewise.Result(picture=found[0]), [], box=found[1]) if found else None


def _upscale(inputs: Inputs, box: Box | None = None) -> Made:
    inputs.need(image="a picture")
    image, examples = inputs.picture("image"), inputs.optional("after")
    if inputs.options.get("detail"):
        inputs.need(after="a sharp example to take detail from")
    options: dict[str, Any] = {"scale": 2, "example": examples} | inputs.options
    result = likewise.upscale(cropped(image, box) if box else image, **options)
    words = _given("--example", "example", *examples)
    return Made(result, ["upscale", Operand("image", image), *words], box=box)


class _AcceptedError(Exception):
    pass


def _sketch_upscaled(inputs: Inputs, request: Request) -> Made | None:
    """The part that the user is looking at: a reduced picture would show nothing."""
    inputs.need(image="a picture")
    size, scale = inputs.size("image"), max(inputs.options.get("scale", 2), 1)
    if size[0] * size[1] * scale**2 < _QUICKLY_UPSCALED:
        return None

    def stop(report: likewise.Progress) -> None:
        if report.stage != "reading":
            raise _AcceptedError

    with suppress(_AcceptedError):  # whatever refuses the whole must come before any part
        _upscale(replace(inputs, progress=stop))
    side = int(OVERVIEW_PIXELS**0.5 / scale)
    left, top = (
        int(max(0, min(share * length - side / 2, length - side)))
        for share, length in zip(request.centre, size, strict=True)
    )
    return _upscale(inputs, (left, top, min(left + side, size[0]), min(top + side, size[1])))


def _animate(inputs: Inputs) -> Made:
    inputs.need(image="a clip")
    order, file = inputs.order, inputs.order.files["image"]
    size = inputs.kept("size", file, lambda: inputs.library.facts(file)["size"])
    places = sorted(filter(str.isdecimal, {*order.files, *order.strokes}), key=int)
    keys = {int(place): key for place in places if (key := inputs.key(place, size))}
    if not keys:
        raise IncompleteError("after", "Add a painted frame here, or paint on the clip.")
    words: Words = ["animate", Operand("clip", inputs.path("image"))]
    for number, key in keys.items():
        words += "--key", str(number), Operand(f"key{number}", key)
    return Made(likewise.animate(inputs.library.clip(file), key=keys, **inputs.options), words)


class Task(NamedTuple):
    make: Callable[[Inputs], Made]
    options: str
    sketch: Callable[[Inputs, Request], Made | None] | None = None
    """A quick likeness, where one is both needed and true to the result."""


TASKS = {
    "filter": Task(_filter, "method strength scale color_from coherence quality seed"),
    "grade": Task(_grade, "method strength"),
    "stylize": Task(_stylize, "method strength scale color_from quality seed"),
    "paint": Task(_paint, "width height coherence flip quality seed", _sketch_painting),
    "colorize": Task(_colorize, "method saturation only_hints restore_levels", _sketch_colors),
    "texture": Task(
        _texture, "width height corners tile flip rotate keep_perspective keep_light quality seed"
    ),
    "fill": Task(_fill, "quality seed", _sketch_strokes),
    "dust": Task(_dust, "sensitivity", _sketch_strokes),
    "upscale": Task(_upscale, "scale detail restore pixel_art quality", _sketch_upscaled),
    "animate": Task(_animate, "method seed"),
}
