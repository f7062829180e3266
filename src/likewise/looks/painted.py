"""Looks that are synthesised from patches of their after-images."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from likewise.arrays import Floats, Pixels, shape_of, to_float
from likewise.classic.analogy import LARGEST_EXAMPLE, analogy, match_luminance
from likewise.engine.field import Field
from likewise.engine.problem import Problem, Settings, Source, Target
from likewise.engine.solve import solve
from likewise.fit.samples import Pair
from likewise.image.color import luminance, thinned, with_channels, with_luminance
from likewise.image.resample import blur
from likewise.looks.look import Arrays, ExampleLook, Options
from likewise.runtime.job import Job
from likewise.runtime.stored import expect

_GUIDE_WEIGHT = 1.5
_LINE_WEIGHT = 8  # times that, for a drawing, whose lines must follow the image's edges
_STROKE_COHERENCE = 2  # strokes must stay whole, and the fit looks after the shapes
_LEVELS = 3  # marks are small, and coarser levels would bring the example's shapes along
_FINEST_KEPT = 2.0  # pixels: finer detail of the image gives way to the marks
_BROADEST_MARK = 7.0  # pixels: anything broader in a painting is mostly its subject
_SUBJECT_SHARE = np.float32(0.8)
_TONE_BLUR, _ALIKE_TONES = 3, 0.1  # pixels, and a share of white
_MOST_BOOST = 1.4  # of texture that blending has weakened
_FLOAT, _DEEP = np.dtype(np.float32), np.dtype(np.uint16)


@dataclass(frozen=True, eq=False, kw_only=True)
class Patches(ExampleLook):
    """The analogy by synthesis alone, as the 2001 paper sets it up for artistic filters."""

    KIND = "patches"

    def _filter(self, color: Pixels, options: Options, job: Job) -> tuple[Pixels, Field]:
        image, in_color = luminance(color), self._in_color(options)
        guides, gain, offset = _remapped(self.examples, image)
        styles = [after * gain + offset for after in self._styles(in_color)]
        field = self._match(styles, guides, image, options.settings, job)
        if in_color:
            made = field.gather(self._afters(True), job)
        else:
            if not _keeps_tones(self.examples[0]):  # an emboss is mid-grey in any light
                styles = self._afters(False)
            made = with_luminance(color, field.gather(styles, job), color.dtype, job)
        return (luminance(made) if self.chain.grey else made), field

    def _styles(self, in_color: bool) -> list[Pixels]:
        return self._afters(in_color)

    def _match(
        self,
        styles: list[Pixels],
        guides: list[Floats],
        image: Floats,
        settings: Settings,
        job: Job,
    ) -> Field:
        return _solve(self.examples, styles, guides, image, _GUIDE_WEIGHT, settings, job)


@dataclass(frozen=True, eq=False, kw_only=True)
class Classic(Patches):
    """The same by the 2001 algorithm, which matches on luminance alone."""

    KIND = "classic"

    def _styles(self, in_color: bool) -> list[Pixels]:
        return self._afters(False)

    def _match(
        self,
        styles: list[Pixels],
        guides: list[Floats],
        image: Floats,
        settings: Settings,
        job: Job,
    ) -> Field:
        return analogy(guides[0], styles[0], image, settings, job, self.examples[0].valid)

    @classmethod
    def restored(cls, arrays: Arrays) -> dict[str, Any]:
        members = super().restored(arrays)
        expect(members["examples"][0].before[..., 0].size <= LARGEST_EXAMPLE)
        return members


@dataclass(frozen=True, eq=False, kw_only=True)
class Painted(ExampleLook):
    """Strokes from the after-images, over the tones that the chain gives the image."""

    KIND = "marks"
    BEYOND_LUT = ("brush marks",)

    def _filter(self, color: Pixels, options: Options, job: Job) -> tuple[Pixels, Field]:
        chain, examples, in_color = self.chain, self.examples, self._in_color(options)
        if chain.spatial:  # a line drawing: what the fit found says best where the lines go
            image, gain = luminance(chain.apply(color, job, _FLOAT)), np.float32(1)
            guides = [luminance(chain.apply(pair.before, job, _FLOAT)) for pair in examples]
        else:
            image = luminance(color)
            guides, gain, _ = _remapped(examples, image)
        styles, settings = self._afters(in_color), options.settings
        settings = replace(settings, coherence=settings.coherence * _STROKE_COHERENCE)
        weight = _GUIDE_WEIGHT * (_LINE_WEIGHT if chain.spatial else float(gain) ** -2)
        with job.part(0, 0.8):
            field = _solve(examples, styles, guides, image, weight, settings, job)
        del guides, image
        with job.part(0.8, 1):
            toned = chain.apply(color, job, _DEEP)
            under = [luminance(chain.apply(pair.before, job, _DEEP)) for pair in examples]
        made, beneath = field.gather(styles, job), field.gather(under, job)
        if not in_color:
            # The search prefers quiet patches, so the marks are brought back up to the example's,
            # and further if the image has more contrast.
            wanted = np.mean([_boldness(*layers) for layers in zip(styles, under, strict=True)])
            boost = np.clip(wanted / (_boldness(made, beneath) + 1e-6), 1, 1.5)
            boost = np.float32(boost * np.clip(gain, 1, 2) ** 0.4)
            made, beneath = made * boost, beneath * boost
        # No patch has quite the tone of the place it goes to. Make up the difference.
        made += blur(luminance(toned) - beneath, _FINEST_KEPT)
        if not in_color:
            made += _SUBJECT_SHARE * blur(luminance(toned) - made, _BROADEST_MARK)
        if options.strength != 1:
            plain = to_float(toned) if in_color else luminance(toned)
            made = plain + np.float32(options.strength) * (made - plain)
        made = made.clip(0, 1) if in_color else with_luminance(toned, made, color.dtype, job)
        return (luminance(made) if chain.grey else made), field


@dataclass(frozen=True, eq=False, kw_only=True)
class Textured(ExampleLook):
    """A function of the picture, with canvas, paper or light brushwork laid over it.

    The examples' before-images have been through the chain, so the texture is what they lack.
    """

    KIND = "texture"
    BEYOND_LUT = ("texture",)

    def _filter(self, color: Pixels, options: Options, job: Job) -> tuple[Pixels, Field]:
        with job.part(0, 0.3):
            fitted = self.chain.apply(color, job, _FLOAT)
        textures = [
            after - with_channels(to_float(pair.before), after.shape[2])
            for after, pair in zip(
                self._afters(self._in_color(options)), self.examples, strict=True
            )
        ]
        guides = [blur(luminance(pair.before), _TONE_BLUR) for pair in self.examples]
        image = blur(luminance(fitted), _TONE_BLUR)
        # Loosely guided, so that large pieces are copied whole: where patches blend, texture fades.
        weight = float(np.mean([thinned(texture).var() for texture in textures])) / _ALIKE_TONES**2
        with job.part(0.3, 1):
            field = _solve(self.examples, textures, guides, image, weight, options.settings, job)
        made = field.gather(textures, job)
        wanted = np.mean([np.abs(thinned(texture)).mean() for texture in textures])
        made *= np.float32(np.clip(wanted / (np.abs(thinned(made)).mean() + 1e-9), 1, _MOST_BOOST))
        made = (fitted + made).clip(0, 1)
        return (luminance(made) if self.chain.grey else made), field


def _remapped(
    examples: Sequence[Pair], image: Floats
) -> tuple[list[Floats], np.float32, np.float32]:
    """The before-images' luminance with the image's mean and deviation; the gain; the offset."""
    guides = [luminance(pair.before) for pair in examples]
    pooled = (
        np.concatenate([thinned(guide).reshape(-1, 1, 1) for guide in guides])
        if len(guides) > 1
        else guides[0]
    )
    gain, offset = match_luminance(pooled, image)
    return [guide * gain + offset for guide in guides], gain, offset


def _keeps_tones(pair: Pair) -> bool:
    before, after = (luminance(thinned(pixels)).ravel() for pixels in (pair.before, pair.after))
    return bool(np.cov(before, after)[0, 1] >= 0.5 * before.std() * after.std())


def _solve(
    examples: Sequence[Pair],
    styles: Sequence[Pixels],
    guides: Sequence[Floats],
    image: Floats,
    weight: float,
    settings: Settings,
    job: Job,
) -> Field:
    sources = tuple(
        Source(style, (guide,), pair.valid)
        for pair, style, guide in zip(examples, styles, guides, strict=True)
    )
    problem = Problem(sources, Target(shape_of(image), (image,)), (weight,))
    return solve(problem, replace(settings, levels=settings.levels or _LEVELS), job)


def _boldness(painted: Floats, beneath: Floats) -> float:
    marks = painted - beneath
    return float(np.abs(thinned(marks - blur(marks, 4))).mean())
