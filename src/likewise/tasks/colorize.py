"""`colorize`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from likewise import defaults
from likewise.api.options import (
    check_choice,
    check_count,
    check_number,
    check_patch_size,
    new_job,
    numbered,
    read_all,
)
from likewise.api.result import Result, finish
from likewise.defaults import ColorMethod
from likewise.errors import OptionError
from likewise.image.alpha import with_hidden_color
from likewise.image.checks import note_clipping
from likewise.image.picture import sources_of
from likewise.image.read import LARGEST, ImageLike
from likewise.looks.color.colorist import Colorist
from likewise.looks.color.palette import LARGEST_BY_PALETTE, MOST_COLORS, PaletteMatcher
from likewise.runtime.job import ProgressCallback, share_of


class Colorizer:
    """References, studied once for any number of photos. The options are those of `colorize`.

    Example:
        >>> likewise.Colorizer("cat.jpg", method="local").apply("cat-grey.jpg").pixels.shape
        (250, 401, 3)
    """

    def __init__(
        self,
        reference: ImageLike | Sequence[ImageLike] = (),
        *,
        method: ColorMethod = defaults.COLOR_METHOD,
        model: str | os.PathLike[str] | None = None,
        colors: int = defaults.COLORS,
        patch_size: int = defaults.PALETTE_PATCH_SIZE,
        keep_lightness: bool = False,
        seed: int = defaults.SEED,
        workers: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        check_choice("method", method, ColorMethod)
        if method != "palette" and (colors, patch_size, keep_lightness) != (
            defaults.COLORS,
            defaults.PALETTE_PATCH_SIZE,
            False,
        ):
            raise OptionError(
                "colors, patch size and keep lightness belong to --method palette; name it too"
            )
        check_count("colors", colors, 1, MOST_COLORS)
        check_count("patch size", check_patch_size(patch_size, 1), 1, 7)
        check_count("seed", seed, 0, 2**64 - 1)
        self._method, self._keep_lightness = method, keep_lightness
        model = None if model is None else os.path.abspath(model)  # workers start elsewhere
        self._palette: PaletteMatcher | None = None
        with new_job(workers, progress) as job:
            self.inputs = read_all(numbered("reference", reference), job, self._limit)
            pictures = list(self.inputs.values())
            self._sources = sources_of(pictures)
            for picture in pictures:
                note_clipping(picture, job)
            self._colorist = Colorist(pictures, method == "semantic", model, job)
            if pictures and method == "palette":
                self._palette = PaletteMatcher.of(pictures, colors, patch_size, seed, job)
            self._has_references = bool(pictures)
        self.notices = [notice for picture in pictures for notice in picture.notices] + job.notices

    @property
    def _limit(self) -> int:
        return LARGEST_BY_PALETTE if self._method == "palette" else LARGEST

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"inputs": {}}  # a worker needs only the small views

    def apply(
        self,
        image: ImageLike,
        *,
        hints: ImageLike | None = None,
        saturation: float = defaults.SATURATION,
        workers: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> Result:
        """Colour one photo. Given the same `Picture` again, only the hints are worked out anew."""
        saturation = check_number("saturation", saturation, 0, 4)
        if not self._has_references and (hints is None or self._method == "palette"):
            raise OptionError("there is nothing to take colour from; give a reference, or hints")
        if self._palette and (hints is not None or saturation != 1):
            raise OptionError("the palette method takes no hints or saturation; use another method")
        with new_job(workers, progress) as job:
            given = read_all(
                {"image": image} | ({} if hints is None else {"hints": hints}), job, self._limit
            )
            photo = given["image"]
            job.notices += self.notices
            note_clipping(photo, job)
            if self._palette:
                picture = self._palette.color(photo, self._keep_lightness, job)
            else:
                picture = self._colorist.color(
                    photo, given.get("hints"), saturation, photo is image, job
                )
            picture = replace(with_hidden_color(picture, photo), sources=self._sources)
            return finish(picture, {**self.inputs, **given}, job)


def colorize(
    image: ImageLike,
    *,
    reference: ImageLike | Sequence[ImageLike] = (),
    hints: ImageLike | None = None,
    method: ColorMethod = defaults.COLOR_METHOD,
    saturation: float = defaults.SATURATION,
    model: str | os.PathLike[str] | None = None,
    colors: int = defaults.COLORS,
    patch_size: int = defaults.PALETTE_PATCH_SIZE,
    keep_lightness: bool = False,
    seed: int = defaults.SEED,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
    """Give a black-and-white `image` the colours of a reference, of hints, or of both.

    Args:
        reference: One colour photo, or a list, showing the same kinds of thing.
        hints: Strokes on a transparent layer or on a copy of the photo. Each colours its own
            object and overrides the references there.
        method: "semantic" knows what things are, and downloads an 88 MB model once. "local"
            goes by lightness and texture alone. "palette" is the simple classic method.
        saturation: Multiplies the chroma.
        model: A folder that holds facebook/dinov2-small, to use in place of the download.
        colors, patch_size, keep_lightness, seed: For the palette method: how many colours; the
            side of the patches that are compared; whether to take only hue and chroma from the
            palette; and the seed of its random starts.

    Returns:
        A `Result`.

    Raises:
        InputError: A reference has no colour.

    Example:
        >>> likewise.colorize("cat-grey.jpg", reference="cat.jpg", method="local").pixels.shape
        (250, 401, 3)
    """
    colorizer = Colorizer(
        reference,
        method=method,
        model=model,
        colors=colors,
        patch_size=patch_size,
        keep_lightness=keep_lightness,
        seed=seed,
        workers=workers,
        progress=share_of(progress, 0, 0.3),
    )
    return colorizer.apply(
        image,
        hints=hints,
        saturation=saturation,
        workers=workers,
        progress=share_of(progress, 0.3, 1),
    )
