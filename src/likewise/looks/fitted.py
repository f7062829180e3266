"""Looks that are wholly fitted, and so hold no picture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from likewise.arrays import Floats, Pixels, shape_of
from likewise.engine.field import Field
from likewise.fit.chain import Chain
from likewise.fit.grain import Grain
from likewise.fit.samples import Pair
from likewise.image.checks import note_clipping
from likewise.image.color import luminance
from likewise.image.picture import Picture
from likewise.looks.look import Arrays, Look, Options, arrays_of, model_from
from likewise.runtime.job import Job

_GRAIN_PIXELS, _GRAIN_BANDS = 3_000_000, 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted(Look):
    """A function of the picture."""

    KIND = "fitted"
    BEYOND_LUT = ()

    def render(self, picture: Picture, options: Options, job: Job) -> tuple[Picture, Field | None]:
        return (picture, None) if self.chain.is_identity else super().render(picture, options, job)

    def _filter(self, color: Pixels, options: Options, job: Job) -> tuple[Pixels, None]:
        return self.chain.apply(color, job), None


@dataclass(frozen=True, eq=False, kw_only=True)
class Grainy(Look):
    """A function of the picture, then grain."""

    KIND = "grain"
    BEYOND_LUT = ("grain",)

    grain: Grain

    def render(self, picture: Picture, options: Options, job: Job) -> tuple[Picture, Field | None]:
        note_clipping(picture, job)
        return super().render(picture, options, job)

    def _filter(self, color: Pixels, options: Options, job: Job) -> tuple[Pixels, None]:
        in_color = options.color_from == "example" and not self.chain.grey

        def with_grain(colors: Floats, rows: slice) -> Floats:
            return self.grain.added(colors, rows.start, in_color, options.settings.seed).clip(0, 1)

        return self.chain.apply(color, job, then=with_grain), None

    def arrays(self) -> Arrays:
        return arrays_of("grain", self.grain)

    @classmethod
    def restored(cls, arrays: Arrays) -> dict[str, Any]:
        return {"grain": model_from("grain", Grain, arrays)}


def fitted_parts(pairs: Sequence[Pair], chain: Chain, job: Job) -> tuple[Pair, ...]:
    """The pairs with each before-image put through `chain`. Of a large one, a few bands will do."""
    parts = []
    for pair in pairs:
        height, width = shape_of(pair.before)
        rows = max(_GRAIN_PIXELS // (_GRAIN_BANDS * width), 32)
        rows = height if height <= _GRAIN_BANDS * rows else rows
        tops = np.linspace(0, height - rows, _GRAIN_BANDS if rows < height else 1).astype(int)
        bands = [slice(top, top + rows) for top in tops.tolist()]
        for band, fitted in zip(bands, job.map(chain.renderer(pair.before), bands), strict=True):
            valid = None if pair.valid is None else pair.valid[band]
            if valid is None or valid.any():
                parts.append(
                    Pair(
                        luminance(fitted) if chain.grey else fitted, pair.after[band].copy(), valid
                    )
                )
    return tuple(parts or pairs)
