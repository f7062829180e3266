"""Deciding what a pair shows: a function, a function with grain, or a painting."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from likewise.arrays import Floats, shape_of, to_depth
from likewise.classic.analogy import LARGEST_EXAMPLE
from likewise.defaults import FilterMethod
from likewise.errors import InputError, OptionError
from likewise.fit.chain import Chain
from likewise.fit.chain_fit import fit_chain
from likewise.fit.grain import Grain
from likewise.fit.samples import CORE, Pair, Samples, draw_samples
from likewise.image.checks import check_large_enough, check_size
from likewise.image.color import LUMA, is_grey, is_out_of_range
from likewise.image.picture import Picture
from likewise.image.profiles import fitting_profile
from likewise.looks.colorized import Colorized
from likewise.looks.fitted import Fitted, Grainy, fitted_parts
from likewise.looks.look import Look
from likewise.looks.painted import Classic, Painted, Patches, Textured
from likewise.looks.pairs import make_pair
from likewise.looks.tone import fit_tone
from likewise.runtime.job import Job

# In levels of 255.
_ROUNDING = 0.4
_LEAST_GRAIN, _LEAST_GRAIN_IF_LOSSY = 1.0, 2.0
_HEAVY_GRAIN = 9.0
_MOST_COLOR_MISSED = 1.2
_MOST_MISSED = 4.5  # by the means of tiles, beyond what grain accounts for


def study(
    pictures: Sequence[tuple[Picture, Picture]], method: FilterMethod | None, job: Job
) -> Look:
    """Learn a look. With no `method`, pictures that are not pairs are refused."""
    profile = fitting_profile(pictures[0][0].profile, 3) or fitting_profile(
        pictures[0][1].profile, 3
    )
    job.report("aligning", 0)
    made = [make_pair(before, after, profile, method is None, job) for before, after in pictures]
    pairs = tuple(pair for pair, _ in made)
    grey = all(is_grey(p.after) for p in pairs) and not all(is_grey(p.before) for p in pairs)
    common: dict[str, Any] = {"chain": Chain(grey=grey), "profile": profile}
    if method == "patches":
        return Patches(**common, examples=pairs, summary="copying patches of the after-image")
    if method == "classic":
        if len(pairs) > 1:
            raise OptionError("the classic method takes one pair; leave out the others")
        check_size(pictures[0][0].name, *shape_of(pairs[0].before)[::-1], LARGEST_EXAMPLE)
        summary = "copying patches of the after-image by the 2001 algorithm"
        return Classic(**common, examples=pairs, summary=summary)
    if all(map(_is_unchanged, pairs)):
        return Fitted(summary="found no change between the before and the after")
    for picture in (picture for pair in pictures for picture in pair):
        if is_out_of_range(picture.color):
            raise InputError(
                f"{picture.name} is brighter than white or darker than black, and filters are"
                " learned from 0 to 1; scale the pair into that"
            )
    for before, _ in pictures:
        check_large_enough(before, 2 * CORE)

    samples = draw_samples(pairs, (_ROUNDING / 255) ** 2)
    samples = replace(samples, lossy=any(picture.lossy for pair in pictures for picture in pair))
    if any(resampled for _, resampled in made):  # no two programs resize quite alike
        detail = float((np.diff(samples.before @ LUMA, 2, axis=1) ** 2).mean())
        samples = replace(samples, floor=samples.floor + 0.02 * detail)
    fit = fit_chain(samples, job)
    lossy = any(before.lossy for before, _ in pictures)
    kind = Fitted if method == "fit" else _kind(samples, fit.predicted, fit.chain, lossy)
    chain, predicted = replace(fit.chain, grey=grey), fit.predicted
    if (
        method != "fit"
        and all(is_grey(p.before) for p in pairs)
        and _adds_color(samples, predicted)
    ):
        summary = (
            "found a grey before-image and a colour after-image, so images are colourised from it"
        )
        return Colorized(examples=pairs, profile=profile, summary=summary)
    if kind is Painted and not (chain.spatial and chain.spatial.finds_edges):
        chain = fit_tone(samples, grey)
        predicted = chain.map_colors(samples.before.reshape(1, -1, 3)).reshape(predicted.shape)
    if kind is Painted:
        common["examples"] = pairs
    elif kind is Grainy:
        parts = fitted_parts(pairs, chain, job)
        grain = Grain.fit(parts)
        kind, more = (Grainy, {"grain": grain}) if grain else (Textured, {"examples": parts})
        common |= more
    common |= {"chain": chain, "summary": _summary(chain, kind, samples, predicted)}
    return kind(**common)


def _is_unchanged(pair: Pair) -> bool:
    shallow = min(pair.before.dtype, pair.after.dtype, key=lambda dtype: dtype.itemsize)
    return all(
        (to_depth(pair.before[rows], shallow) == to_depth(pair.after[rows], shallow)).all()
        for rows in (slice(y, y + 64) for y in range(0, len(pair.before), 64))
    )


def _kind(samples: Samples, predicted: Floats, chain: Chain, lossy: bool) -> type[Look]:
    """Judge what the fit leaves of the left-out tiles."""
    fitted, after = (255 * (tiles[samples.held] @ LUMA) for tiles in (predicted, samples.after))
    coarse = _without_worst((after - fitted).mean((1, 2)) ** 2)
    fine = (after - fitted).var((1, 2))
    # JPEG errs most along edges and takes detail away. Texture adds it, in flat places too.
    grain = float(np.median(fine[samples.flat]))
    added = float(np.median((after.var((1, 2)) - fitted.var((1, 2)))[samples.flat]))
    least = _LEAST_GRAIN_IF_LOSSY if lossy else _LEAST_GRAIN
    textured = added > max(least**2, 0.4 * grain)
    if coarse - 0.2 * grain > _MOST_MISSED**2 or _without_worst(fine) > 25**2:
        return Painted
    if not textured:
        return Fitted
    # A steep sharpening under texture is only the fit's attempt to undo a smoothed before-image.
    steepest = max(map(chain.spatial.gain, (3, 4, 6, 8, 12))) if chain.spatial else 1
    return Painted if steepest > (1.5 if grain > _HEAVY_GRAIN**2 else 3.2) else Grainy


def _adds_color(samples: Samples, predicted: Floats) -> bool:
    """Whether the after-image has colour that is not just a toning of the greys."""
    misses = 255 * (samples.after - predicted)[samples.held].mean((1, 2))
    return _without_worst(misses.var(1)) > _MOST_COLOR_MISSED**2


def _without_worst(squares: Floats) -> float:
    """The mean, leaving out what a caption or a few retouched spots would account for."""
    return float(np.sort(squares)[: int(0.95 * len(squares))].mean())


def _summary(chain: Chain, kind: type[Look], samples: Samples, predicted: Floats) -> str:
    after = samples.after[samples.held]
    missed = float(((predicted[samples.held] - after) ** 2).mean())
    explained = max(0.0, 1 - missed / (float(after.var((0, 1, 2)).mean()) + 1e-9))
    *parts, last = chain.describe() or ["no change"]
    found = f"{', '.join(parts)} and {last}" if parts else last
    rest = "".join(f"; the rest is synthesised as {part}" for part in kind.BEYOND_LUT or ())
    return (
        f"found {found}, which explains {np.floor(explained * 1000) / 1000:.1%} of the after-image"
        f" ({-10 * np.log10(missed + 1e-7):.0f} dB on left-out pixels){rest}"
    )
