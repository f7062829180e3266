"""`upscale`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, overload

import cv2
import numpy as np

from likewise import defaults
from likewise.api.clips import ClipResult, as_clip
from likewise.api.options import check_number, engine_settings, new_job, numbered, read_all
from likewise.api.result import Result, finish
from likewise.arrays import Floats, Pixels, Shape, shape_of, to_depth, to_float
from likewise.defaults import Quality
from likewise.engine.problem import LARGEST_SYNTHESIS, Settings
from likewise.errors import OptionError
from likewise.fit.enlarge.bicubic import bicubic, bicubic_rows, presharpened, row_bands
from likewise.fit.enlarge.enlarger import Enlarger
from likewise.fit.enlarge.prior import FACTORS
from likewise.image.alpha import is_opaque, visible_color
from likewise.image.checks import check_large_enough, check_size
from likewise.image.color import luminance
from likewise.image.picture import Picture, sources_of
from likewise.image.profiles import fitting_profile, in_space
from likewise.image.read import ImageLike, read
from likewise.image.resample import resize, scaled_shape
from likewise.runtime.job import Job, ProgressCallback, share_of
from likewise.tasks.upscale.detail import synthesise_detail
from likewise.tasks.upscale.noise import noise_level
from likewise.video.clip import Clip
from likewise.video.steadied import Steadied, Steady

LARGEST_RESULT = 250_000_000
_VIEWED_PIXELS: dict[Quality, float] = {"draft": 0, "normal": 1e6, "best": np.inf}
_SMALLEST_EXAMPLE, _LARGEST_DETAIL_SIDE = 48, 2048


@overload
def upscale(image: Clip, *_: Any, **options: Any) -> ClipResult: ...
@overload
def upscale(
    image: ImageLike,
    *,
    scale: float,
    example: ImageLike | Sequence[ImageLike] = ...,
    detail: bool = ...,
    quality: Quality = ...,
    seed: int = ...,
    workers: int | None = ...,
    progress: ProgressCallback | None = ...,
) -> Result: ...
def upscale(
    image: ImageLike | Clip,
    *,
    scale: float,
    example: ImageLike | Sequence[ImageLike] = (),
    detail: bool = False,
    quality: Quality = defaults.QUALITY,
    seed: int = defaults.SEED,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Result | ClipResult:
    """Enlarge `image` so that, reduced again, it gives `image` back.

    Args:
        scale: From just over 1 to 8.
        example: Sharp pictures of similar things, to learn from as well.
        detail: Also synthesise the examples' fine texture. That texture is invented: it is the
            examples', not the scene's.
        quality: "best" averages eight flips and turns, "normal" as many as a small picture
            allows, and "draft" none.

    The other options are those of `synthesize`.

    Returns:
        A `Result` with the image's depth and alpha. For a clip, a `ClipResult`.

    Raises:
        InputError: The result would be past the limit of pixels.

    Example:
        >>> likewise.upscale("cat.jpg", scale=2)
        <likewise.Result 902x600, uint8>
    """
    settings = engine_settings(quality, seed)
    scale = check_number("scale", scale, 1, 8)
    if scale == 1:
        raise OptionError("scale is 1, which enlarges nothing; use a number over 1, up to 8")
    if detail and not numbered("example", example):
        raise OptionError("detail is taken from examples; name a sharp one with --example")
    limit = int((LARGEST_SYNTHESIS if detail else LARGEST_RESULT) / max(scale, 2) ** 2)
    image = as_clip(image, workers, share_of(progress, 0, 0))
    with new_job(workers, progress) as job:
        inputs = read_all(numbered("example", example), job, LARGEST_SYNTHESIS)
        wishes = _Wishes(scale, list(inputs.values()), bool(detail), settings)
        if isinstance(image, Clip):
            return _on_clip(image, wishes, limit, workers)
        picture = read(image, limit=limit)
        with job.part(0, 0.1):
            enlarge = wishes.fitted(picture, job)
        with job.part(0.1, 1):
            return finish(enlarge(picture, 0, job), {**inputs, "image": picture}, job)


@dataclass(frozen=True)
class _Wishes:
    scale: float
    examples: list[Picture]
    detail: bool
    settings: Settings

    def fitted(self, picture: Picture, job: Job) -> Steady:
        """For this picture, or for all the frames of its shot, which must be treated alike."""
        examples = [_sharp_plane(other, picture) for other in self.examples]
        grey = luminance(visible_color(picture))[..., 0]
        noise = noise_level(grey)
        # A noisy picture would teach that noise is detail.
        groups = [group for group in ([] if noise else [grey], examples) if group]
        steps = _Steps.fit(self.scale, noise, groups, self.settings.quality, job)
        return partial(self._enlarged, steps, examples, bool(noise))

    def _enlarged(
        self,
        steps: "_Steps",
        examples: list[Floats],
        noisy: bool,
        picture: Picture,
        _number: int,
        job: Job,
    ) -> Picture:
        scale, color = self.scale, visible_color(picture)
        shape = scaled_shape(picture.shape, scale)
        with job.part(0, 0.45 if self.detail else 0.85):
            enlarged = steps(luminance(color)[..., 0], shape, job)
        if self.detail:
            check_large_enough(picture, self.settings.patch_size)
            with job.part(0.45, 0.85):
                pairs = [steps.pair(plane, scale, job) for plane in examples]
                enlarged = synthesise_detail(pairs, enlarged, scale, self.settings, job)
        with job.part(0.85, 1):
            made = _consistent(enlarged, color, noisy, job)
            del enlarged
            alpha = _enlarged_alpha(picture, scale, shape, job)
            if alpha is not None and color is not picture.color:
                # Colour under clear pixels must not tint what shows, but it may be a map's data.
                hidden = steps(luminance(picture.color)[..., 0], shape, job)
                np.copyto(made, _consistent(hidden, picture.color, noisy, job), where=alpha == 0)
        return replace(picture, color=made, alpha=alpha)


def _on_clip(clip: Clip, wishes: _Wishes, limit: int, workers: int | None) -> ClipResult:
    if wishes.detail:
        raise OptionError("invented detail would flicker in a clip; leave out --detail")
    check_size(clip.footage.name, *clip.footage.shape[::-1], limit)
    examples = [example.stacked() for example in wishes.examples]
    return ClipResult(
        clip=clip,
        spans=[Steadied(shot, wishes.fitted) for shot in clip.shots],
        recipe={
            "command": "upscale",
            "--example": examples,
            "option": (wishes.scale, wishes.settings),
        },
        sources=sources_of(wishes.examples),
        shape=scaled_shape(clip.footage.shape, wishes.scale),
        workers=workers,
        notices=[*clip.notices],
    )


def _sharp_plane(example: Picture, picture: Picture) -> Floats:
    check_large_enough(example, _SMALLEST_EXAMPLE)
    return luminance(visible_color(in_space(example, fitting_profile(picture.profile, 3))))[..., 0]


@dataclass(frozen=True)
class _Steps:
    """One enlargement by a whole factor, or two, that together reach at least the scale."""

    enlargers: list[Enlarger]
    quality: Quality

    @classmethod
    def fit(
        cls,
        scale: float,
        noise: float,
        examples: Sequence[Sequence[Floats]],
        quality: Quality,
        job: Job,
    ) -> "_Steps":
        factors = (
            [next(f for f in FACTORS if f >= scale)] if scale <= 4 else [3 if scale <= 6 else 4, 2]
        )
        first = Enlarger.fit(factors[0], noise, examples, job)
        return cls([first, *(Enlarger.fit(factor, 0, [], job) for factor in factors[1:])], quality)

    def __call__(self, grey: Floats, shape: Shape, job: Job) -> Floats:
        for number, enlarger in enumerate(self.enlargers):
            views = max(
                [1] + [n for n in (2, 4, 8) if n * grey.size <= _VIEWED_PIXELS[self.quality]]
            )
            with job.part(number / len(self.enlargers), (number + 1) / len(self.enlargers)):
                grey = enlarger(grey, views, job)
        return bicubic(grey, shape, job)

    def pair(self, sharp: Floats, scale: float, job: Job) -> tuple[Floats, Floats]:
        """The middle of an example, first reduced and enlarged again, then as it is."""
        top, left = (max(length - _LARGEST_DETAIL_SIDE, 0) // 2 for length in sharp.shape)
        sharp = sharp[top : top + _LARGEST_DETAIL_SIDE, left : left + _LARGEST_DETAIL_SIDE]
        with job.part(0, 0):
            return self(
                bicubic(sharp, scaled_shape(shape_of(sharp), 1 / scale), job), shape_of(sharp), job
            ), sharp


def _consistent(enlarged: Floats, color: Pixels, noisy: bool, job: Job) -> Pixels:
    """Each channel as the enlarged luminance plus what makes it reduce to the original.

    Noise comes back with that, so then it is interpolated plainly, which softens it.
    """
    shape, reduced = shape_of(enlarged), bicubic(enlarged, shape_of(color), job)
    made = np.empty((*shape, color.shape[2]), color.dtype)
    for channel in range(color.shape[2]):
        rest = to_float(color[..., channel]) - reduced
        rest = rest if noisy else presharpened(rest, shape, job)

        def band(rows: slice, channel: int = channel, rest: Floats = rest) -> None:
            made[rows, :, channel] = to_depth(
                enlarged[rows] + bicubic_rows(rest, shape, rows), made.dtype
            )

        job.map(band, row_bands(shape))
        job.report("finishing", (channel + 1) / color.shape[2])
    return made


def _enlarged_alpha(picture: Picture, scale: float, shape: Shape, job: Job) -> Pixels | None:
    if picture.alpha is None:
        return None
    if is_opaque(picture):
        return np.full((*shape, 1), picture.alpha.max())
    opacity = to_float(picture.alpha)[..., 0]
    enlarged = _Steps.fit(scale, 0, [], "draft", job)(opacity, shape, job)
    # No ringing: a ripple here would be a ghostly outline.
    bounds = (
        cv2.morphologyEx(opacity, operation, np.ones((3, 3), np.uint8))
        for operation in (cv2.MORPH_ERODE, cv2.MORPH_DILATE)
    )
    least, most = (resize(bound[..., None], shape, cv2.INTER_NEAREST_EXACT) for bound in bounds)
    return to_depth(enlarged[..., None].clip(least, most), picture.alpha.dtype)
