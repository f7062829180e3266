"""Filling holes from the rest of the picture, or from other pictures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from likewise import defaults
from likewise.api.options import engine_settings, new_job, numbered, read_all, stated
from likewise.api.result import Result, finish
from likewise.arrays import Mask, Pixels, to_depth, to_float, white
from likewise.defaults import MaskIs, Quality
from likewise.engine.problem import LARGEST_SYNTHESIS, Settings, Source
from likewise.engine.pyramid import whole_patches
from likewise.errors import InputError
from likewise.image.alpha import shown, solid
from likewise.image.checks import check_large_enough
from likewise.image.color import with_channels
from likewise.image.masks import marked
from likewise.image.picture import Picture
from likewise.image.profiles import fitting_profile, in_space
from likewise.image.read import LARGEST, ImageLike
from likewise.image.resample import fill_smoothly
from likewise.runtime.job import ProgressCallback
from likewise.tasks.fill.piece import Filler, described
from likewise.tasks.fill.windows import around, bounds, pieces


def fill(
    image: ImageLike,
    *,
    mask: ImageLike | None = None,
    mask_is: MaskIs = defaults.AUTO,
    example: ImageLike | Sequence[ImageLike] = (),
    coherence: float = defaults.COHERENCE,
    patch_size: int = defaults.FILL_PATCH_SIZE,
    quality: Quality = defaults.QUALITY,
    seed: int = defaults.SEED,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
    """Replace what `mask` marks of `image`, or else its clear pixels, with what lies behind.

    Args:
        mask: Light where the picture is to be filled, or strokes on a transparent layer.
        mask_is: Which part of the mask is marked: the "light", "dark", "opaque" or "clear" one,
            or what is "changed" from the image. "auto" refuses a mask whose meaning is not plain.
        example: Pictures to fill from, in place of the hole's surroundings.

    The other options are those of `synthesize`.

    Returns:
        A `Result` in which no pixel outside the hole has changed.

    Raises:
        InputError: The mask's meaning is unclear, or it leaves nothing to fill from.

    Example:
        >>> likewise.fill("rocket.jpg", mask="rocket-mask.png").retouched
        True
    """
    settings = engine_settings(quality, seed, coherence=coherence, patch_size=patch_size)
    mask_is = stated(mask_is, mask)
    with new_job(workers, progress) as job:
        inputs = read_all({"image": image} | ({} if mask is None else {"mask": mask}), job, LARGEST)
        examples = read_all(numbered("example", example), job, LARGEST_SYNTHESIS)
        picture, inputs = inputs["image"], inputs | examples
        if mask is None:
            hole = _transparent(picture)
        else:
            hole = marked(inputs["mask"], picture, mask_is, job, small=not examples)
        if not hole.any():
            what = (
                f"{inputs['mask'].name} marks nothing"
                if "mask" in inputs
                else f"{picture.name} has no transparent pixels"
            )
            job.notices.append(f"{what}, so the picture is unchanged")
            return replace(finish(picture, inputs, job), retouched=True)
        check_large_enough(picture, settings.patch_size)
        visible = shown(picture)
        unknown = hole.copy() if visible is None else hole | ~visible
        if unknown.all():
            name = inputs.get("mask", picture).name
            raise InputError(
                f"{name} leaves nothing of the picture; mark only what is to go, in white on black"
            )
        sources = [_example_source(other, picture, settings) for other in examples.values()]
        filler = Filler(picture.color.copy(), unknown, hole, sources, settings, job, picture.name)
        windows = list(pieces(hole))
        for number, (window, depth) in enumerate(windows):
            with job.part(number / len(windows), (number + 1) / len(windows)):
                filler.fill(window, depth)
        filled = _assembled(picture, filler.color, hole, by_alpha=mask is None)
        return replace(finish(filled, inputs, job), retouched=True)


def _transparent(picture: Picture) -> Mask:
    if picture.alpha is None:
        raise InputError(f"{picture.name} has no transparency to fill; mark the hole with --mask")
    return np.asarray(picture.alpha[..., 0] < white(picture.alpha.dtype))


def _assembled(picture: Picture, color: Pixels, hole: Mask, by_alpha: bool) -> Picture:
    if picture.alpha is None:
        return replace(picture, color=color)
    alpha = picture.alpha.copy()
    if by_alpha:  # what was partly there stays, over the filling
        opacity = to_float(alpha[hole])
        color[hole] = to_depth(
            opacity * to_float(picture.color[hole]) + (1 - opacity) * to_float(color[hole]),
            color.dtype,
        )
        alpha[...] = white(alpha.dtype)
    else:
        window = around(bounds(hole), 8, picture.shape)
        alpha[hole] = to_depth(fill_smoothly(alpha[window], ~hole[window]), alpha.dtype)[
            hole[window]
        ]
    return replace(picture, color=color, alpha=alpha)


def _example_source(example: Picture, picture: Picture, settings: Settings) -> Source:
    check_large_enough(example, settings.patch_size)
    color = with_channels(
        in_space(example, fitting_profile(picture.profile, 3)).color, picture.channels
    )
    usable = solid(example)
    if not whole_patches(usable, settings.patch_size).any():
        raise InputError(f"{example.name} is too transparent to fill from; use an opaque picture")
    return Source(described(color, usable), mask=None if usable.all() else usable)
