"""Texture-by-numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from likewise.arrays import Floats, Pixels, to_float
from likewise.engine.field import Field
from likewise.engine.memo import Memo
from likewise.engine.problem import Problem, Quality, Settings, Source, Target
from likewise.engine.pyramid import whole_patches
from likewise.engine.solve import solve
from likewise.image.alpha import is_opaque, premultiplied
from likewise.image.color import thinned
from likewise.image.picture import Picture
from likewise.image.profiles import in_space
from likewise.image.read import ImageLike
from likewise.options import (
    LARGEST_SYNTHESIS,
    check_choice,
    check_large_enough,
    check_same_size,
    engine_settings,
    new_job,
    read_all,
)
from likewise.replay import Green
from likewise.result import Result
from likewise.runtime.job import Job, ProgressCallback
from likewise.tasks.guides import guide_pair
from likewise.tasks.labels import Legend
from likewise.tasks.masks import MaskIs
from likewise.tasks.material import Material, Method, solve_classically

_LABEL_STRENGTH = 12.0  # the labels' variance, weighted, over the photo's
_REPAINTED = 20  # pixels around a changed label


@dataclass(eq=False, kw_only=True, repr=False)
class _Painting(Result):
    """A result that a later call can carry on from."""

    made_with: tuple[object, ...]
    guide: Pixels
    memo: Memo


def paint(
    labels: ImageLike,
    photo: ImageLike,
    new_labels: ImageLike,
    *,
    avoid: ImageLike | None = None,
    mask_is: MaskIs = "auto",
    maps: Sequence[ImageLike] = (),
    normal_maps: Sequence[ImageLike] = (),
    green: Green = "auto",
    flip: bool = False,
    rotate: bool = False,
    previous: Result | None = None,
    method: Method = "patches",
    coherence: float = Settings.coherence,
    patch_size: int = Settings.patch_size,
    levels: int | None = None,
    quality: Quality = "normal",
    seed: int = 0,
    workers: int | None = None,
    progress: ProgressCallback | None = None,
) -> Result:
    """Make the photo that `new_labels` describes, as `labels` describes `photo`.

    A label is any colour. Maps may be soft-edged or graded: a gradient keeps distant things
    distant. A label that `labels` lacks is painted as the nearest one that it has, with a
    notice.

    With `previous`, an earlier result for the same `Picture`s of labels and photo and the same
    options, only the surroundings of changed labels are painted again, and quickly.

    `method` is "patches", the engine, or "classic", the 2001 algorithm. The options from
    `avoid` to `rotate` are those of `texture`, and the rest those of `synthesize`.
    """
    check_choice("method", method, Method)
    classic = method == "classic"
    settings = engine_settings(
        quality, seed, coherence=coherence, patch_size=patch_size, levels=levels, classic=classic
    )
    with new_job(workers, progress) as job:
        inputs = read_all(
            {"labels": labels, "photo": photo, "new labels": new_labels}, job, LARGEST_SYNTHESIS
        )
        known, example, wanted = inputs.values()
        check_same_size(known, example)
        for picture in example, wanted:
            check_large_enough(picture, settings.patch_size)
        material = Material.of(
            [example],
            () if avoid is None else avoid,
            mask_is,
            maps,
            normal_maps,
            green,
            flip,
            rotate,
            job,
        )
        made_with = (
            known,
            example,
            material.inputs.get("mask"),
            mask_is,
            material.poses,
            settings,
            classic,
        )
        earlier = (
            previous
            if isinstance(previous, _Painting) and previous.made_with == made_with
            else None
        )
        source_guide, guide = guide_pair(in_space(known, None), in_space(wanted, None))
        earlier = (
            earlier if earlier and earlier.guide.shape == guide.shape and not classic else None
        )
        memo = earlier.memo if earlier else Memo()
        guide = _with_known_labels(
            memo.recall("legend", None, lambda: Legend(source_guide)), guide, known, wanted, job
        )
        style = premultiplied(example, not is_opaque(example))
        # Scaled, so that labels 1, 2 and 3 guide as firmly as red, green and blue.
        weight = _LABEL_STRENGTH * _variance(style) / _variance(source_guide)
        sources = material.posed([Source(style, (source_guide,), material.allowed[0])])
        problem = Problem(sources, Target(wanted.shape, (guide,)), (weight,))
        if classic:
            field = solve_classically(problem, settings, job)
        elif earlier:
            field = _repaint(problem, earlier, settings, job)
        else:
            field = solve(problem, settings, job, memo=memo)
        result = material.finish(field, inputs, job)
    result.picture = replace(
        result.picture, dpi=example.dpi or wanted.dpi, metadata=wanted.metadata
    )
    return _Painting(**vars(result), made_with=made_with, guide=guide, memo=memo)


def _repaint(problem: Problem, earlier: _Painting, settings: Settings, job: Job) -> Field:
    """The earlier field, solved again around whatever labels have changed."""
    old, styles = earlier.field, [source.style for source in problem.sources]
    assert old
    gaps = np.abs(to_float(problem.target.guides[0]) - to_float(earlier.guide))
    changed = np.maximum.reduce(np.moveaxis(gaps, 2, 0)) > 0
    if not changed.any():
        return old
    near = cv2.dilate(changed.view(np.uint8), np.ones((2 * _REPAINTED + 1,) * 2, np.uint8)) > 0
    settled = whole_patches(~near, settings.patch_size)[
        np.ix_(old.lattice.rows.corners, old.lattice.columns.corners)
    ]

    def merged(new: Field) -> Field:
        return replace(new, matches=np.where(settled, old.matches, new.matches))

    target = replace(problem.target, style=old.gather(styles, job), mask=near)
    return merged(
        solve(
            replace(problem, target=target),
            settings,
            job,
            lambda new: merged(new).gather(styles, job),
            earlier.memo,
        )
    )


def _with_known_labels(
    legend: Legend, guide: Pixels, known: Picture, wanted: Picture, job: Job
) -> Pixels:
    guide, missing = legend.replace_missing(guide)
    job.notices += [
        f"{wanted.name} has the label {_hex(label.color)} ({label.share:.1%} of it), which"
        f" {known.name} lacks; it is painted as {_hex(label.nearest)}"
        for label in missing
    ]
    return guide


def _variance(pixels: Pixels) -> float:
    sample = to_float(thinned(pixels, 1 << 14))
    return max(float(sample.var((0, 1), dtype=float).mean()), 1e-6)


def _hex(color: Floats) -> str:
    channels = list(color) if len(color) > 2 else [color[0]] * 2 + list(color)
    return "#" + "".join(f"{round(255 * min(max(value, 0), 1)):02x}" for value in channels)
