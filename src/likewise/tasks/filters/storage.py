"""The saved filter. docs/formats.md describes it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import numpy as np

from likewise.arrays import Array
from likewise.classic.analogy import LARGEST_EXAMPLE
from likewise.fit.chain import Chain
from likewise.fit.color_map import ColorMap
from likewise.fit.samples import Pair
from likewise.fit.shading import Shading
from likewise.fit.spatial import Spatial
from likewise.image.profiles import fitting_profile
from likewise.stored import expect, opened, store
from likewise.tasks.filters.look import Look, Texture

VERSION = 1
_STAGES: dict[str, Any] = {
    "first": ColorMap,
    "spatial": Spatial,
    "last": ColorMap,
    "shading": Shading,
}
_LARGEST_VALUE = 1e6


def save_look(look: Look, path: Path, inputs: Iterable[Path], force: bool) -> None:
    arrays: dict[str, Array] = {}
    stages = [name for name in _STAGES if getattr(look.chain, name)]
    for name in stages:
        arrays |= {
            f"{name}.{part}": getattr(getattr(look.chain, name), part)
            for part in _STAGES[name].SHAPES
        }
    for number, pair in enumerate(look.examples):
        arrays |= {
            f"example{number}.{part}": a for part, a in pair._asdict().items() if a is not None
        }
    if look.profile:
        arrays["profile"] = np.frombuffer(look.profile, np.uint8)
    record = {
        "stages": stages,
        "grey": look.chain.grey,
        "texture": look.texture,
        "examples": len(look.examples),
        "summary": look.summary,
    }
    store(path, "filter", VERSION, record, arrays, inputs, force)


def load_look(path: Path) -> Look:
    with opened(path, "filter", VERSION) as (record, arrays):
        expect(
            all(
                np.abs(a).max(initial=0) < _LARGEST_VALUE
                for a in arrays.values()
                if a.dtype.kind == "f"
            )
        )
        stages = {name: _stage(name, arrays) for name in record["stages"]}
        expect("shading" not in stages or stages["shading"].layout[0] in range(4))
        examples = tuple(_pair(f"example{number}", arrays) for number in range(record["examples"]))
        texture, summary = record["texture"], record["summary"]
        expect(texture in get_args(Texture) and bool(examples) == (texture != "none"))
        expect(texture != "classic" or examples[0].before[..., 0].size <= LARGEST_EXAMPLE)
        expect(summary.isprintable() and len(summary) < 500)
        profile = arrays["profile"].tobytes() if "profile" in arrays else None
        expect(profile == fitting_profile(profile, 3))
        return Look(Chain(**stages, grey=bool(record["grey"])), texture, examples, profile, summary)


def _stage(name: str, arrays: dict[str, Array]) -> Any:
    parts = {part: arrays[f"{name}.{part}"] for part in _STAGES[name].SHAPES}
    expect(
        all(
            a.dtype == np.float32 and a.shape == _STAGES[name].SHAPES[part]
            for part, a in parts.items()
        )
    )
    return _STAGES[name](**parts)


def _pair(name: str, arrays: dict[str, Array]) -> Pair:
    pair = Pair(arrays[f"{name}.before"], arrays[f"{name}.after"], arrays.get(f"{name}.valid"))
    shape = pair.before.shape[:2]
    for pixels in pair.before, pair.after:
        expect(pixels.size and pixels.shape in ((*shape, 1), (*shape, 3)))
        expect(pixels.dtype in ("uint8", "uint16", "float32"))
    expect(pair.valid is None or (pair.valid.shape == shape and pair.valid.dtype == bool))
    return pair
