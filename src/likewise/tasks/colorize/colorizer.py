"""`colorize`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from likewise.arrays import Floats
from likewise.errors import InputError, OptionError
from likewise.image.alpha import with_hidden_color
from likewise.image.picture import Picture, sources_of
from likewise.image.profiles import fitting_profile
from likewise.image.read import LARGEST, ImageLike
from likewise.options import (
    check_choice,
    check_count,
    check_number,
    check_patch_size,
    new_job,
    note_clipping,
    numbered,
    read_all,
)
from likewise.result import Result, finish
from likewise.runtime.job import Job, ProgressCallback, share_of
from likewise.tasks.colorize.estimate import Estimate, estimate
from likewise.tasks.colorize.lab import space_of, tint
from likewise.tasks.colorize.palette import LARGEST_BY_PALETTE, MOST_COLORS, PaletteMatcher
from likewise.tasks.colorize.spread import local_lines
from likewise.tasks.colorize.steer import Steering
from likewise.tasks.colorize.strokes import find_strokes
from likewise.tasks.colorize.view import View
from likewise.tasks.colorize.weights import load_weights

Method = Literal["semantic", "local", "palette"]
_NEUTRAL, _TONED = 1.0, 1.6  # CIELAB chroma; and what remains of it beyond a tint of each tone
_SMALLEST_REFERENCE = 8


class Colorizer:
    """References, studied once for any number of photos. The options are those of `colorize`."""

    def __init__(
        self,
        reference: ImageLike | Sequence[ImageLike] = (),
        *,
        method: Method = "semantic",
        model: str | os.PathLike[str] | None = None,
        colors: int = 5,
        patch_size: int = 3,
        keep_lightness: bool = False,
        seed: int = 0,
        workers: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> None:
        check_choice("method", method, Method)
        if method != "palette" and (colors, patch_size, keep_lightness) != (5, 3, False):
            raise OptionError(
                "colors, patch size and keep lightness belong to --method palette; name it too"
            )
        check_count("colors", colors, 1, MOST_COLORS)
        check_count("patch size", check_patch_size(patch_size, 1), 1, 7)
        check_count("seed", seed, 0, 2**64 - 1)
        self._method, self._keep_lightness = method, keep_lightness
        self._model = None if model is None else os.path.abspath(model)  # workers start elsewhere
        self._last: tuple[Picture, Steering] | None = None
        self._palette: PaletteMatcher | None = None
        with new_job(workers, progress) as job:
            self.inputs = read_all(numbered("reference", reference), job, self._limit)
            pictures = list(self.inputs.values())
            self._sources = sources_of(pictures)
            for picture in pictures:
                note_clipping(picture, job)
            self._views = [_view_of_reference(picture, job) for picture in pictures]
            if pictures and method == "palette":
                self._palette = PaletteMatcher.of(pictures, colors, patch_size, seed, job)
            elif pictures and method == "semantic":
                weights = load_weights(model, job)
                for number, view in enumerate(self._views):
                    with job.part(number / len(pictures), (number + 1) / len(pictures)):
                        self._views[number] = view.understood(weights, job)
        self.notices = [notice for picture in pictures for notice in picture.notices] + job.notices

    @property
    def _limit(self) -> int:
        return LARGEST_BY_PALETTE if self._method == "palette" else LARGEST

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"inputs": {}, "_last": None}  # a worker needs only the small views

    def apply(
        self,
        image: ImageLike,
        *,
        hints: ImageLike | None = None,
        saturation: float = 1.0,
        workers: int | None = None,
        progress: ProgressCallback | None = None,
    ) -> Result:
        """Colour one photo. Given the same `Picture` again, only the hints are worked out anew."""
        saturation = check_number("saturation", saturation, 0, 4)
        if not self._views and (hints is None or self._method == "palette"):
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
                with job.part(0, 0.7):
                    view, chroma = self._chroma(
                        photo, given.get("hints"), job, remember=photo is image
                    )
                with job.part(0.7, 1):
                    picture = _tinted(
                        photo, local_lines(view.lightness, chroma * np.float32(saturation)), job
                    )
            picture = replace(with_hidden_color(picture, photo), sources=self._sources)
            return finish(picture, {**self.inputs, **given}, job)

    def _chroma(
        self, photo: Picture, hints: Picture | None, job: Job, remember: bool
    ) -> tuple[View, Floats]:
        last = self._last if self._last and self._last[0] is photo else None
        view = last[1].photo if last else View.of(photo)
        strokes = find_strokes(hints, photo, view.shape) if hints else None
        if hints and not strokes:
            if not self._views:
                raise InputError(f"there are no strokes on {hints.name}; paint some colour there")
            job.notices.append(f"there are no strokes on {hints.name}")
        steering = last[1] if last else Steering(view, self._estimate(view, job))
        self._last = (photo, steering) if remember else None
        return view, steering.chroma(strokes)

    def _estimate(self, view: View, job: Job) -> Estimate:
        if not self._views:
            return Estimate(np.zeros_like(view.chroma))
        if self._method == "semantic":
            with job.part(0, 0.5):
                view = view.understood(load_weights(self._model, job), job)
        with job.part(0.5, 1):
            return estimate(view, self._views, job)


def _view_of_reference(picture: Picture, job: Job) -> View:
    if min(picture.shape) < _SMALLEST_REFERENCE:
        raise InputError(
            f"{picture.name} is {picture.size}, too small for a reference; use at least 8x8"
        )
    view = View.of(picture)
    shown = view.opacity[::2, ::2, 0] > 0.5
    lightness, chroma = view.lightness[::2, ::2, 0][shown], view.chroma[::2, ::2][shown]
    if not shown.any() or np.linalg.norm(chroma, axis=1).mean() < _NEUTRAL:
        raise InputError(
            f"{picture.name} is essentially neutral, with no colour to give;"
            " use a colour photo as the reference"
        )
    tones = np.vander(lightness / 100.0, 4)
    beyond = chroma - tones @ np.linalg.lstsq(tones, chroma)[0]
    if np.quantile(np.linalg.norm(beyond, axis=1), 0.98) < 3 * _TONED:
        job.notices.append(
            f"{picture.name} is toned rather than coloured, so it can give only its tone"
        )
    return view


def _tinted(photo: Picture, lines: Floats, job: Job) -> Picture:
    profile = fitting_profile(photo.profile, 3)
    color = tint(photo.color, space_of(photo.profile), space_of(profile), lines, job)
    return replace(photo, color=color, profile=profile)


def colorize(
    image: ImageLike,
    *,
    reference: ImageLike | Sequence[ImageLike] = (),
    hints: ImageLike | None = None,
    method: Method = "semantic",
    saturation: float = 1.0,
    model: str | os.PathLike[str] | None = None,
    colors: int = 5,
    patch_size: int = 3,
    keep_lightness: bool = False,
    seed: int = 0,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
    """Give a black-and-white photo the colours of a reference, of hints, or of both.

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
