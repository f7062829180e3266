"""Colourisation from references and hints, with the references studied once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from likewise.arrays import Floats
from likewise.errors import InputError
from likewise.image.picture import Picture
from likewise.image.profiles import fitting_profile
from likewise.looks.color.estimate import Estimate, estimate
from likewise.looks.color.steer import Steering
from likewise.looks.color.strokes import find_strokes
from likewise.looks.color.view import View
from likewise.runtime.job import Job
from likewise.vision.edge_aware import guided_lines
from likewise.vision.lab import space_of, tint
from likewise.vision.weights import load_weights

_NEUTRAL, _TONED = 1.0, 1.6  # CIELAB chroma; and what remains of it beyond a tint of each tone
_SMALLEST_REFERENCE = 8


class Colorist:
    def __init__(
        self, references: Sequence[Picture], semantic: bool, model: str | None, job: Job
    ) -> None:
        self._semantic, self._model = semantic, model
        self._last: tuple[Picture, Steering] | None = None
        self._views = [view_of_reference(picture, job) for picture in references]
        for number, view in enumerate(self._views if semantic else []):
            with job.part(number / len(references), (number + 1) / len(references)):
                self._views[number] = view.with_features(load_weights(model, job), job)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_last": None}

    def color(
        self, photo: Picture, hints: Picture | None, saturation: float, remember: bool, job: Job
    ) -> Picture:
        with job.part(0, 0.7):
            view, chroma = self._chroma(photo, hints, job, remember)
        with job.part(0.7, 1):
            lines = guided_lines(view.lightness, chroma * np.float32(saturation), 1, 9)
            return _tinted(photo, np.concatenate(lines, 2), job)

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
        if self._semantic:
            with job.part(0, 0.5):
                view = view.with_features(load_weights(self._model, job), job)
        with job.part(0.5, 1):
            return estimate(view, self._views, job)


def view_of_reference(picture: Picture, job: Job) -> View:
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
