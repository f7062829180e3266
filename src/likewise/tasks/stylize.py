"""A painting's style with no before-image: smoothing the painting makes one."""

import cv2

from likewise import defaults
from likewise.api.options import check_choice, check_number, engine_settings, new_job, read_all
from likewise.api.result import Result, finish, start_from
from likewise.arrays import Floats, to_float
from likewise.defaults import ColorFrom, Quality
from likewise.engine.problem import LARGEST_SYNTHESIS
from likewise.errors import InputError
from likewise.fit.samples import Pair
from likewise.image.alpha import is_opaque, visible_color
from likewise.image.checks import check_size, note_clipping
from likewise.image.color import luminance
from likewise.image.picture import Picture
from likewise.image.profiles import fitting_profile, in_space
from likewise.image.read import ImageLike
from likewise.image.resample import blur, resize, scaled_shape
from likewise.looks.look import Options
from likewise.looks.painted import Painted
from likewise.runtime.job import ProgressCallback
from likewise.vision.edge_aware import guided

_STROKE = 2.5  # pixels: the breadth of what counts as a mark, at the painting's own size
_SMOOTHING_PASSES = 3
_EDGE_CONTRAST = 0.35  # of the painting's deviation: what is weaker is smoothed away


def stylize(
    image: ImageLike,
    *,
    style: ImageLike,
    strength: float = defaults.STRENGTH,
    scale: float = defaults.STROKE_SCALE,
    color_from: ColorFrom = defaults.AUTO,
    coherence: float = defaults.COHERENCE,
    previous: Result | None = None,
    quality: Quality = defaults.QUALITY,
    seed: int = defaults.SEED,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
    """Repaint `image` with the marks of `style`, which may be a painting or a plain texture.

    Args:
        strength: 0 leaves the image as it is, 1 gives the style's own marks, and up to 2
            exaggerates them.
        scale: The size of the strokes, from 0.1 to 8 times their size in the style.
        color_from: Keep the "image"'s colours, as "auto" does, or take the "example"'s.
        previous: The result for a like image of the same size, whose strokes are then kept.

    The other options are those of `synthesize`.

    Returns:
        A `Result` with a `field`.

    Raises:
        InputError: The style is too small at this scale.

    Example:
        >>> likewise.stylize("cat.jpg", style="coffee-oil.jpg")
        <likewise.Result 451x300, uint8>
    """
    settings = engine_settings(quality, seed, coherence=coherence)
    check_choice("color from", color_from, ColorFrom)
    strength, scale = check_number("strength", strength, 0, 2), check_number("scale", scale, 0.1, 8)
    with new_job(workers, progress) as job:
        inputs = read_all({"style": style, "image": image}, job, LARGEST_SYNTHESIS)
        note_clipping(inputs["style"], job)
        profile = fitting_profile(inputs["image"].profile, 3)
        pair = _derive_pair(in_space(inputs["style"], profile), scale, settings.patch_size)
        options = Options(
            settings,
            "example" if color_from == "example" else "image",
            strength,
            previous=start_from(previous, inputs["image"]),
        )
        look = Painted(examples=(pair,), profile=profile)
        picture, field = look.render(inputs["image"], options, job)
        return finish(picture, inputs, job, field)


def _derive_pair(style: Picture, scale: float, patch_size: int) -> Pair:
    shape = scaled_shape(style.shape, scale)
    check_size(f"{style.name} at scale {scale:g}", shape[1], shape[0], LARGEST_SYNTHESIS)
    if min(shape) < patch_size:
        raise InputError(
            f"{style.name} is {style.size}, too small at scale {scale:g};"
            " use a larger style or scale"
        )
    color = visible_color(style)
    after = resize(color, shape, cv2.INTER_LANCZOS4)
    small = min(shape, style.shape)
    before = resize(
        _without_marks(luminance(resize(color, small)), _STROKE * min(scale, 1)),
        shape,
        cv2.INTER_CUBIC,
    )
    valid = (
        None
        if style.alpha is None or is_opaque(style)
        else resize(to_float(style.alpha), shape)[..., 0] > 0.5
    )
    return Pair(before, after, valid)


def _without_marks(grey: Floats, sigma: float) -> Floats:
    """Small things blurred away, large edges restored: rolling guidance (Zhang et al. 2014)."""
    smooth, tolerance = blur(grey, sigma), float(_EDGE_CONTRAST * grey.std()) ** 2 + 1e-6
    for _ in range(_SMOOTHING_PASSES):
        smooth = guided(smooth, grey, sigma, tolerance)
    return smooth
