"""One browser tab's work: each task as calls of the public verbs, reusing what has not changed."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar, cast

import likewise
from likewise.studio.library import PREVIEW_PIXELS, Entry, reduction, scaled
from likewise.studio.request import BLANK_PLAN, Inputs, SlotError, named

Value = TypeVar("Value")
Callback = Callable[[likewise.Progress], object]
_LARGEST_TEXTURE_PREVIEW = 1024


@dataclass
class Made:
    result: likewise.Result
    words: list[str | likewise.Picture]
    """The equivalent command, without its plain options. A picture stands for its file."""
    source: str = "after"
    """The slot that patches came from."""
    before: likewise.Picture | None = None
    """What to compare with, if not the whole image."""


@dataclass
class Session:
    busy: Lock = field(default_factory=Lock)
    latest: int = 0
    """The number of the newest request. Any other is stale."""
    _prepared: Any = None
    _prepared_for: Hashable = None
    """The current task's example, and what that depends on."""
    _painting: likewise.Result | None = None

    def make(self, inputs: Inputs, progress: Callback) -> Made:
        options = inputs.request.options.model_dump(exclude_none=True) | {"progress": progress}
        allowed = OPTIONS[inputs.request.task] | {"progress"}
        if strange := set(options) - allowed:
            raise likewise.OptionError(f"{', '.join(sorted(strange))} means nothing to this task")
        made: Made = getattr(self, f"_{inputs.request.task}")(inputs, options)
        return made

    def _example(self, key: Hashable, prepare: Callable[[], Value]) -> Value:
        if key != self._prepared_for:
            self._prepared, self._prepared_for = prepare(), key
        return cast(Value, self._prepared)

    def _filter(self, inputs: Inputs, options: dict[str, Any]) -> Made:
        before, after, method = (
            inputs.entries["before"],
            inputs.entries["after"],
            options.pop("method", None),
        )

        def learn() -> likewise.Filter:
            learned = likewise.learn(
                before.read(), after.read(), method=method, progress=options["progress"]
            )
            return replace(learned, inputs={})  # the full-size pair need not stay in memory

        learned, image = (
            self._example(("filter", before, after, method), learn),
            inputs.picture("image"),
        )
        result = learned.apply(image, **options)
        result.notices = learned.notices + result.notices
        return Made(result, ["apply", inputs.picture("before"), inputs.picture("after"), image])

    def _stylize(self, inputs: Inputs, options: dict[str, Any]) -> Made:
        image, style = inputs.picture("image"), inputs.picture("after")
        return Made(
            likewise.stylize(image, style=style, **options), ["stylize", image, "--style", style]
        )

    def _paint(self, inputs: Inputs, options: dict[str, Any]) -> Made:
        entries = inputs.entries
        size = entries["after"].size
        factor = min(reduction(entry.size) for entry in entries.values())
        if "before" in entries and entries["before"].size != size:
            raise SlotError(
                "before", f"{entries['before'].name} must be the photo's size, {size[0]}x{size[1]}."
            )

        def example() -> tuple[likewise.Picture, likewise.Picture]:
            return inputs.labels("before", size, factor), inputs.picture("after", factor)

        key = (
            entries.get("before"),
            entries["after"],
            inputs.request.layers.get("before"),
            factor,
            inputs.full,
        )
        labels, photo = self._example(("paint", *key), example)
        plan = inputs.labels("image", scaled(BLANK_PLAN, 1 / factor), factor)
        self._painting = likewise.paint(labels, photo, plan, previous=self._painting, **options)
        return Made(self._painting, ["paint", labels, photo, plan])

    def _colorize(self, inputs: Inputs, options: dict[str, Any]) -> Made:
        entry, method = inputs.entries.get("after"), options.pop("method", "semantic")

        def study() -> likewise.Colorizer:
            return likewise.Colorizer(
                [inputs.picture("after")] if entry else [],
                method=method,
                progress=options["progress"],
            )

        image, layer = inputs.picture("image"), inputs.layer("image")
        if not entry and not layer and method != "semantic":
            raise SlotError("after", "Add a colour reference here, or paint hints on the photo.")
        hints = named(layer, "hints.png") if layer else None
        colorizer = self._example(("colorize", entry, method, inputs.full), study)
        words: list[str | likewise.Picture] = ["colorize", image, "--recolor"]
        words += ["--reference", colorizer.inputs["reference"]] if entry else []
        return Made(
            colorizer.apply(image, hints=hints, recolor=True, **options),
            words + (["--hints", hints] if hints else []),
        )

    def _texture(self, inputs: Inputs, options: dict[str, Any]) -> Made:
        size = options.pop("width", 1024), options.pop("height", 1024)
        factor = min(
            reduction(inputs.entries["image"].size),
            _LARGEST_TEXTURE_PREVIEW / (size[0] * size[1]) ** 0.5,
        )
        example = inputs.picture("image", factor)
        avoid = inputs.mask(example)
        result = likewise.texture(
            example,
            size=size if inputs.full else scaled(size, factor),
            avoid=avoid or (),
            mask_is="light",
            **options,
        )
        words: list[str | likewise.Picture] = ["texture", example, "--size", f"{size[0]}x{size[1]}"]
        return Made(
            result,
            words + (["--avoid", avoid, "--mask-is", "light"] if avoid else []),
            source="image",
        )

    def _fill(self, inputs: Inputs, options: dict[str, Any]) -> Made:
        image = inputs.picture("image")
        mask, examples = inputs.mask(image), _examples(inputs)
        if not mask and image.alpha is None:
            raise SlotError("image", "Paint over what should go.")
        result = likewise.fill(image, mask=mask, mask_is="light", example=examples[1::2], **options)
        words: list[str | likewise.Picture] = ["--mask", mask, "--mask-is", "light"] if mask else []
        return Made(result, ["fill", image, *words, *examples])

    def _upscale(self, inputs: Inputs, options: dict[str, Any]) -> Made:
        options.setdefault("scale", 2)
        if inputs.full:
            image, examples = inputs.picture("image"), _examples(inputs)
        else:  # a reduced picture would show nothing of what enlarging does, so take its middle
            side = int((2 * PREVIEW_PIXELS) ** 0.5 / max(options["scale"], 1))
            image = _middle(inputs.entries["image"], side)
            examples = (
                ["--example", _middle(inputs.entries["after"], 1024)]
                if "after" in inputs.entries
                else []
            )
        if options.get("detail") and not examples:
            raise SlotError("after", "Add a sharp example here to take detail from.")
        result = likewise.upscale(image, example=examples[1::2], **options)
        return Made(result, ["upscale", image, *examples], before=image)


@lru_cache(maxsize=2)
def _middle(entry: Entry, side: int) -> likewise.Picture:
    picture = entry.read()
    rows, columns = (slice(max(n - side, 0) // 2, (n + side) // 2) for n in picture.shape)
    alpha = None if picture.alpha is None else picture.alpha[rows, columns].copy()
    return replace(picture, color=picture.color[rows, columns].copy(), alpha=alpha)


def _examples(inputs: Inputs) -> list[Any]:
    return ["--example", inputs.picture("after")] if "after" in inputs.entries else []


_ENGINE = {"quality", "seed"}
OPTIONS = {
    "filter": _ENGINE | {"method", "color_from", "coherence"},
    "stylize": _ENGINE | {"strength", "scale", "color_from", "coherence"},
    "paint": _ENGINE | {"coherence", "flip"},
    "colorize": {"method", "saturation"},
    "texture": _ENGINE | {"width", "height", "tile", "flip", "rotate"},
    "fill": _ENGINE,
    "upscale": {"quality", "scale", "detail"},
}
