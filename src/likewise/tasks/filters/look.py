"""What was learned from a pair, and how it is done to another picture."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from likewise.arrays import Pixels, shape_of, to_depth, to_float
from likewise.engine.field import Field
from likewise.engine.problem import Settings
from likewise.fit.chain import Chain
from likewise.fit.samples import Pair
from likewise.image.alpha import shown, visible_color
from likewise.image.color import is_grey, luminance, with_channels
from likewise.image.picture import Picture
from likewise.image.profiles import convert, is_grey_profile, same_space
from likewise.options import check_large_enough, note_clipping
from likewise.runtime.job import Job, share_of
from likewise.tasks.colorize.colorizer import Colorizer
from likewise.tasks.filters.marks import add_grain, copy_patches, paint_marks

Texture = Literal["none", "grain", "marks", "patches", "classic", "colors"]
ColorFrom = Literal["auto", "image", "example"]


@dataclass(frozen=True, eq=False)
class Look:
    chain: Chain = field(default_factory=Chain)
    texture: Texture = "none"
    """How the examples are used, on top of the chain."""
    examples: tuple[Pair, ...] = ()
    profile: bytes | None = None
    """The RGB space that it was learned in. None is sRGB."""
    summary: str = ""
    _prepared: list[Colorizer] = field(default_factory=list, init=False, repr=False)

    def render(
        self,
        picture: Picture,
        color_from: ColorFrom,
        settings: Settings,
        job: Job,
        strength: float = 1,
    ) -> tuple[Picture, Field | None]:
        if self.chain.is_identity and self.texture == "none":
            return picture, None
        if self.texture == "colors":
            colored = self._colorizer(job).apply(picture, workers=job.workers, progress=job.forward)
            return colored.picture, None
        if self.texture != "none":
            check_large_enough(picture, settings.patch_size)
            note_clipping(picture, job)
        color = visible_color(picture)
        foreign = not same_space(picture.profile, self.profile)
        if foreign:
            color = convert(to_depth(color, np.dtype(np.uint16)), picture.profile, self.profile)
        made, made_field = self._filter(color, color_from, settings, job, strength)
        made = with_channels(made, max(made.shape[2], picture.channels))
        if made.shape[2] > picture.channels and (foreign or is_grey_profile(picture.profile)):
            result = replace(
                picture.recolored(made), profile=self.profile
            )  # grey has become colour
        elif foreign:
            result = picture.recolored(_return_to(picture, color, made, self.profile, job))
        else:
            result = picture.recolored(made)
        if (mask := shown(picture)) is not None:
            result = replace(result, color=np.where(mask[..., None], result.color, picture.color))
        return result, made_field

    def _colorizer(self, job: Job) -> Colorizer:
        if not self._prepared:
            references = [
                Picture(
                    p.after,
                    None
                    if p.valid is None
                    else to_depth(p.valid[..., None] * np.uint8(255), p.after.dtype),
                    self.profile,
                    name="the after-image",
                )
                for p in self.examples
            ]
            self._prepared.append(
                Colorizer(references, workers=job.workers, progress=share_of(job.forward, 0, 0))
            )
        return self._prepared[0]

    def _filter(
        self, color: Pixels, color_from: ColorFrom, settings: Settings, job: Job, strength: float
    ) -> tuple[Pixels, Field | None]:
        if self.texture == "none":
            return self.chain.apply(color, job), None
        examples = self.examples
        adds_color = all(is_grey(p.before) for p in examples) and not all(
            is_grey(p.after) for p in examples
        )
        in_color = color_from == "example" or (color_from == "auto" and adds_color)
        if self.texture == "grain":
            made, field = add_grain(examples, self.chain, color, in_color, settings, job)
        elif self.texture == "marks":
            made, field = paint_marks(
                examples, self.chain, color, in_color, strength, settings, job
            )
        else:
            made, field = copy_patches(
                examples, color, in_color, self.texture == "classic", settings, job
            )
        return (luminance(made) if self.chain.grey else made), field


def _return_to(
    picture: Picture, entered: Pixels, made: Pixels, profile: bytes | None, job: Job
) -> Pixels:
    """The result in the picture's own space, with the colour that the look's could not hold."""
    back = convert(to_depth(made, entered.dtype), profile, picture.profile)
    if picture.channels == 1:
        return back
    round_trip = convert(entered, profile, picture.profile)
    restored = np.empty_like(picture.color)

    def band(rows: slice) -> None:
        before, after = (
            to_float(color[rows]) - luminance(color[rows]) for color in (entered, made)
        )
        # It comes back as far as the hue survived: wholly under a blur, not at all in sepia.
        kept = (np.einsum("...c,...c", before, after) + 1e-4) / (
            np.einsum("...c,...c", before, before) + 1e-4
        )
        beyond = to_float(picture.color[rows]) - to_float(round_trip[rows])
        restored[rows] = to_depth(
            to_float(back[rows]) + kept.clip(0, 1)[..., None] * beyond, restored.dtype
        )

    job.bands(band, *shape_of(restored))
    return restored
