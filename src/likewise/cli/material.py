"""The further outputs of `texture` and `paint`: maps, and the field."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import likewise
from likewise.cli import console
from likewise.cli.running import Run

_LOSSLESS = ".png", ".tif", ".tiff"


def run_material(
    label: str,
    first: Path,
    others: Sequence[Path],
    examples: int,
    verb: Callable[..., likewise.Result],
    given: dict[str, Any],
) -> int:
    field = given.pop("save_field")
    maps = [*given["maps"], *given["normal_maps"]]
    run = Run(label, [first], [*others, *given["avoid"], *maps], given, given.get("size", 1))
    output = run.outputs[0]
    paths: list[Path] = []
    for source in maps[::examples]:
        suffix = source.suffix if source.suffix.lower() in _LOSSLESS else ".png"
        path = output.with_name(f"{output.stem}-{source.stem}{suffix}")
        paths.append(path.with_stem(f"{path.stem}-{len(paths) + 1}") if path in paths else path)
    for path in paths + [field] * bool(field):
        run.claim(path)
        likewise.check_destination(path, run.inputs, run.force)

    def save_the_rest(result: likewise.Result) -> None:
        for carried, path in zip(result.maps, paths, strict=True):
            console.answer(carried.save(path, force=run.force))
            run.reporter.tell(*carried.notices)
        if field:
            console.answer(result.save_field(field, force=run.force))

    return run.each(lambda _, **settings: verb(**settings), save_the_rest)
