"""`upscale`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from likewise import defaults
from likewise.api.options import check_number, engine_settings, new_job, numbered, read_all
from likewise.api.result import Result, finish
from likewise.arrays import Floats, Pixels, Shape, shape_of, to_depth, to_float
from likewise.defaults import Quality
from likewise.engine.problem import LARGEST_SYNTHESIS
from likewise.errors import OptionError
from likewise.fit.enlarge.bicubic import bicubic, bicubic_rows, presharpened, row_bands
from likewise.fit.enlarge.enlarger import Enlarger
from likewise.fit.enlarge.prior import FACTORS
from likewise.image.alpha import is_opaque, visible_color
from likewise.image.checks import check_large_enough
from likewise.image.color import luminance
from likewise.image.picture import Picture
from likewise.image.profiles import fitting_profile, in_space
from likewise.image.read import ImageLike, read
from likewise.image.resample import resize, scaled_shape
from likewise.runtime.job import Job, ProgressCallback
from likewise.tasks.upscale.detail import synthesise_detail
from likewise.tasks.upscale.noise import noise_level

LARGEST_RESULT = 250_000_000
_VIEWED_PIXELS: dict[Quality, float] = {"draft": 0, "normal": 1e6, "best": np.inf}
_SMALLEST_EXAMPLE, _LARGEST_DETAIL_SIDE = 48, 2048


def upscale(
    image: ImageLike,
    *,
    scale: float,
    example: ImageLike | Sequence[ImageLike] = (),
    detail: bool = False,
    quality: Quality = defaults.QUALITY,
    seed: int = defaults.SEED,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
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
        A `Result` with the image's depth and alpha.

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
    with new_job(workers, progress) as job:
        picture = read(
            image, limit=int((LARGEST_SYNTHESIS if detail else LARGEST_RESULT) / max(scale, 2) ** 2)
        )
        inputs = read_all(numbered("example", example), job, LARGEST_SYNTHESIS)
        examples = [_sharp_plane(other, picture) for other in inputs.values()]
        color, shape = visible_color(picture), scaled_shape(picture.shape, scale)
        grey = luminance(color)[..., 0]
        noise = noise_level(grey)
        with job.part(0, 0.1):
            # A noisy picture would teach that noise is detail.
            groups = [group for group in ([] if noise else [grey], examples) if group]
            steps = _Steps.fit(scale, noise, groups, quality, job)
        with job.part(0.1, 0.5 if detail else 0.85):
            enlarged = steps(grey, shape, job)
        if detail:
            check_large_enough(picture, settings.patch_size)
            with job.part(0.5, 0.85):
                enlarged = synthesise_detail(
                    [steps.pair(plane, scale, job) for plane in examples],
                    enlarged,
                    scale,
                    settings,
                    job,
                )
        with job.part(0.85, 1):
            made = _consistent(enlarged, color, bool(noise), job)
            del enlarged
            alpha = _enlarged_alpha(picture, scale, shape, job)
            if alpha is not None and color is not picture.color:
                # Colour under clear pixels must not tint what shows, but it may be a map's data.
                hidden = steps(luminance(picture.color)[..., 0], shape, job)
                np.copyto(
                    made, _consistent(hidden, picture.color, bool(noise), job), where=alpha == 0
                )
        return finish(replace(picture, color=made, alpha=alpha), {**inputs, "image": picture}, job)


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
