"""Texture-by-numbers."""

from collections.abc import Sequence
from dataclasses import replace

from likewise.arrays import Floats, Pixels, to_float
from likewise.engine.problem import Problem, Quality, Settings, Source, Target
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
from likewise.tasks.labels import replace_missing
from likewise.tasks.material import Material, Method, solve_classically

_LABEL_STRENGTH = 12.0  # the labels' variance, weighted, over the photo's


def paint(
    labels: ImageLike,
    photo: ImageLike,
    new_labels: ImageLike,
    *,
    avoid: ImageLike | None = None,
    maps: Sequence[ImageLike] = (),
    normal_maps: Sequence[ImageLike] = (),
    green: Green = "auto",
    flip: bool = False,
    rotate: bool = False,
    method: Method = "patches",
    coherence: float | None = None,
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
            [example], () if avoid is None else avoid, maps, normal_maps, green, flip, rotate, job
        )
        source_guide, target_guide = _label_guides(known, wanted, job)
        style = premultiplied(example, not is_opaque(example))
        # Scaled, so that labels 1, 2 and 3 guide as firmly as red, green and blue.
        weight = _LABEL_STRENGTH * _variance(style) / _variance(source_guide)
        sources = material.posed([Source(style, (source_guide,), material.allowed[0])])
        problem = Problem(sources, Target(wanted.shape, (target_guide,)), (weight,))
        field = (
            solve_classically(problem, settings, job) if classic else solve(problem, settings, job)
        )
        result = material.finish(field, inputs, job)
    result.picture = replace(
        result.picture, dpi=example.dpi or wanted.dpi, metadata=wanted.metadata
    )
    return result


def _label_guides(known: Picture, wanted: Picture, job: Job) -> tuple[Pixels, Pixels]:
    source, target = guide_pair(in_space(known, None), in_space(wanted, None))
    target, missing = replace_missing(source, target)
    job.notices += [
        f"{wanted.name} has the label {_hex(label.color)} ({label.share:.1%} of it), which"
        f" {known.name} lacks; it is painted as {_hex(label.nearest)}"
        for label in missing
    ]
    return source, target


def _variance(pixels: Pixels) -> float:
    sample = to_float(thinned(pixels, 1 << 14))
    return max(float(sample.var((0, 1), dtype=float).mean()), 1e-6)


def _hex(color: Floats) -> str:
    channels = list(color) if len(color) > 2 else [color[0]] * 2 + list(color)
    return "#" + "".join(f"{round(255 * min(max(value, 0), 1)):02x}" for value in channels)
