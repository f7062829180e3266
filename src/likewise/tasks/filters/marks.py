"""The synthesised part of a filter: brush marks, grain, or the whole after-image in patches."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from likewise.arrays import Floats, Pixels, shape_of, to_float
from likewise.classic.analogy import analogy, match_luminance
from likewise.engine.field import Field
from likewise.engine.problem import Problem, Settings, Source, Target
from likewise.engine.solve import solve
from likewise.fit.chain import Chain
from likewise.fit.samples import Pair
from likewise.image.color import luminance, thinned, with_channels, with_luminance
from likewise.image.resample import blur
from likewise.runtime.job import Job

_GUIDE_WEIGHT = 1.5
_STROKE_COHERENCE = 2  # strokes must stay whole, and the fit looks after the shapes
_LEVELS = 3  # marks are small, and coarser levels would bring the example's shapes along
_FINEST_KEPT = 2.0  # pixels: finer detail of the image gives way to the marks
_BROADEST_MARK = 7.0  # pixels: anything broader in a painting is mostly its subject
_SUBJECT_SHARE = np.float32(0.8)
_GRAIN_PIXELS, _GRAIN_BANDS = 3_000_000, 4
_FLOAT = np.dtype(np.float32)


def _afters(examples: Sequence[Pair], in_color: bool) -> list[Pixels]:
    channels = max(pair.after.shape[2] for pair in examples) if in_color else 1
    return [with_channels(to_float(pair.after), channels) for pair in examples]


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


def copy_patches(
    examples: Sequence[Pair],
    color: Pixels,
    in_color: bool,
    classic: bool,
    settings: Settings,
    job: Job,
) -> tuple[Pixels, Field]:
    """The analogy by synthesis alone, as the 2001 paper sets it up for artistic filters."""
    image = luminance(color)
    guides, gain, offset = _remapped(examples, image)
    styles = [after * gain + offset for after in _afters(examples, in_color and not classic)]
    if classic:
        field = analogy(guides[0], styles[0], image, settings, job, examples[0].valid)
    else:
        field = _solve(examples, styles, guides, image, _GUIDE_WEIGHT, settings, job)
    if in_color:
        return field.gather(_afters(examples, True), job), field
    if not _keeps_tones(examples[0]):  # an emboss is mid-grey, however light the picture is
        styles = _afters(examples, False)
    return with_luminance(color, field.gather(styles, job), color.dtype, job), field


def _boldness(painted: Floats, beneath: Floats) -> float:
    marks = painted - beneath
    return float(np.abs(thinned(marks - blur(marks, 4))).mean())


def paint_marks(
    examples: Sequence[Pair],
    chain: Chain,
    color: Pixels,
    in_color: bool,
    strength: float,
    settings: Settings,
    job: Job,
) -> tuple[Pixels, Field]:
    """Strokes from the after-images, over the tones that `chain` gives the image."""
    if chain.spatial:  # a line drawing: what the fit found says best where the lines go
        image, gain = luminance(chain.apply(color, job, _FLOAT)), np.float32(1)
        guides = [luminance(chain.apply(pair.before, job, _FLOAT)) for pair in examples]
    else:
        image = luminance(color)
        guides, gain, _ = _remapped(examples, image)
    styles = _afters(examples, in_color)
    settings = replace(settings, coherence=settings.coherence * _STROKE_COHERENCE)
    with job.part(0, 0.8):
        field = _solve(
            examples,
            styles,
            guides,
            image,
            _GUIDE_WEIGHT * (8 if chain.spatial else float(gain) ** -2),
            settings,
            job,
        )
    del guides, image
    with job.part(0.8, 1):
        toned = chain.apply(color, job, np.dtype(np.uint16))
        under = [luminance(chain.apply(pair.before, job, np.dtype(np.uint16))) for pair in examples]
    made, beneath = field.gather(styles, job), field.gather(under, job)
    if not in_color:
        # The search prefers quiet patches, so the marks are brought back up to the example's,
        # and further if the image has more contrast.
        wanted = np.mean([_boldness(*layers) for layers in zip(styles, under, strict=True)])
        boost = (
            np.clip(wanted / (_boldness(made, beneath) + 1e-6), 1, 1.5) * np.clip(gain, 1, 2) ** 0.4
        )
        made, beneath = made * np.float32(boost), beneath * np.float32(boost)
    # No patch has quite the tone of the place it goes to. Make up the difference.
    made += blur(luminance(toned) - beneath, _FINEST_KEPT)
    if not in_color:
        made += _SUBJECT_SHARE * blur(luminance(toned) - made, _BROADEST_MARK)
    if strength != 1:
        plain = to_float(toned) if in_color else luminance(toned)
        made = plain + np.float32(strength) * (made - plain)
    return made.clip(0, 1) if in_color else with_luminance(toned, made, color.dtype, job), field


def grain_examples(pairs: Sequence[Pair], chain: Chain, job: Job) -> tuple[Pair, ...]:
    """The pairs with each before-image already fitted. Of a large one, a few bands will do."""
    examples = []
    for pair in pairs:
        height, width = shape_of(pair.before)
        rows = max(_GRAIN_PIXELS // (_GRAIN_BANDS * width), 32)
        if height <= _GRAIN_BANDS * rows:
            examples.append(pair._replace(before=chain.apply(pair.before, job, _FLOAT)))
            continue
        bands = [
            slice(top, top + rows)
            for top in np.linspace(0, height - rows, _GRAIN_BANDS).astype(int).tolist()
        ]
        for band, fitted in zip(bands, job.map(chain.renderer(pair.before), bands), strict=True):
            fitted = luminance(fitted) if chain.grey else fitted
            examples.append(
                Pair(
                    fitted,
                    pair.after[band].copy(),
                    None if pair.valid is None else pair.valid[band].copy(),
                )
            )
    return tuple(examples)


def add_grain(
    examples: Sequence[Pair],
    chain: Chain,
    color: Pixels,
    in_color: bool,
    settings: Settings,
    job: Job,
) -> tuple[Pixels, Field]:
    """The fitted picture plus what the fit left of `grain_examples`, where the tone is alike."""
    with job.part(0, 0.3):
        fitted = chain.apply(color, job, _FLOAT)
    unders = [to_float(pair.before) for pair in examples]
    afters = _afters(examples, in_color)
    grains = [
        after - with_channels(under, after.shape[2])
        for after, under in zip(afters, unders, strict=True)
    ]
    guides = [blur(luminance(under), 3) for under in unders]
    # Loosely guided, so that large pieces are copied whole: where patches blend, grain fades.
    weight = float(np.mean([thinned(grain).var() for grain in grains])) / 0.1**2
    with job.part(0.3, 1):
        field = _solve(examples, grains, guides, blur(luminance(fitted), 3), weight, settings, job)
    grain = field.gather(grains, job)
    wanted = np.mean([np.abs(thinned(example)).mean() for example in grains])
    grain *= np.float32(np.clip(wanted / (np.abs(thinned(grain)).mean() + 1e-9), 1, 1.4))
    made: Floats = fitted + grain
    return made.clip(0, 1, out=made), field
