"""Lookup tables in the Cube format, which editors and ffmpeg read and write (Adobe's 1.0)."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from likewise.arrays import Floats, Pixels, shape_of, to_depth, to_float
from likewise.errors import InputError, Loss, OutputError
from likewise.fit.color_map import GRID, grid_colors
from likewise.fit.table import LARGEST_SIZE, look_up
from likewise.image.color import with_channels
from likewise.image.profiles import same_space
from likewise.looks.look import Arrays, Look, Options
from likewise.runtime.job import Job
from likewise.runtime.stored import LARGEST_FILE, expect

_SIZES = {"LUT_1D_SIZE": 65_536, "LUT_3D_SIZE": LARGEST_SIZE}
_NUMBERS = {"DOMAIN_MIN": 3, "DOMAIN_MAX": 3, "LUT_1D_INPUT_RANGE": 2, "LUT_3D_INPUT_RANGE": 2}


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(Look):
    """A curve for each channel, then a table of colours."""

    KIND = "table"
    BEYOND_LUT = ()

    table: Floats
    """Indexed by red, green and blue. Empty if there are only curves."""
    curves: Floats
    """(2, 3, knots) of inputs and outputs. Empty if there is only the table."""

    def map_colors(self, colors: Floats) -> Floats:
        if self.curves.size:
            channels = [np.interp(colors[..., c], *self.curves[:, c]) for c in range(3)]
            colors = np.stack(channels, -1, dtype=np.float32)
        return look_up(self.table, colors) if self.table.size else colors

    def _filter(self, color: Pixels, options: Options, job: Job) -> tuple[Pixels, None]:
        made = np.empty((*shape_of(color), 3), color.dtype)

        def band(rows: slice) -> None:
            made[rows] = to_depth(
                self.map_colors(with_channels(to_float(color[rows]), 3)), made.dtype
            )

        job.bands(band, *shape_of(color), stage="filtering")
        return made, None

    def arrays(self) -> Arrays:
        return {"table": self.table, "curves": self.curves}

    @classmethod
    def restored(cls, arrays: Arrays) -> dict[str, Any]:
        table, curves = arrays["table"], arrays["curves"]
        expect(table.dtype == curves.dtype == np.float32 and curves.shape[:-1] == (2, 3))
        expect(table.shape == (*[len(table)] * 3, 3) and len(table) != 1)
        return {"table": table, "curves": curves}


NO_TABLE, NO_CURVES = np.empty((0, 0, 0, 3), np.float32), np.empty((2, 3, 0), np.float32)


def cube_text(look: Look, name: object, strength: float = 1) -> tuple[str, list[str]]:
    """The file, and notices of what it leaves out."""
    chain = look.chain
    if look.BEYOND_LUT is None or (chain.spatial and chain.spatial.finds_edges):
        raise OutputError(
            f"{name}: this look has no part that a LUT can hold; save it as .likewise"
        )
    lost = [stage.describe() for stage in (chain.spatial, chain.shading) if stage]
    lost += [*look.BEYOND_LUT, *["masked edits"] * look.is_local]
    notices: list[str] = []
    if lost:
        notices.append(Loss(f"{name} holds the colour only: a LUT cannot hold {' or '.join(lost)}"))
    if not same_space(look.profile, None):
        notices.append(f"{name} is for pictures in the pair's own colour space, which is not sRGB")
    size = (len(look.table) if isinstance(look, Table) else 0) or GRID
    red_fastest = grid_colors(size).transpose(2, 1, 0, 3).reshape(1, -1, 3)
    mapped = red_fastest + strength * (look.map_colors(red_fastest) - red_fastest)
    rows = [f"{r:.6f} {g:.6f} {b:.6f}" for r, g, b in mapped[0].tolist()]
    return "\n".join(['TITLE "Likewise"', f"LUT_3D_SIZE {size}", *rows, ""]), notices


def read_cube(path: Path) -> Table:
    """A 1D or a 3D table, or both, as Resolve writes them."""
    head, rows = _parse(path)
    short, size = (int(head.get(name, [0])[0]) for name in _SIZES)
    if not short + size:
        raise InputError(f"{path} has no LUT_3D_SIZE or LUT_1D_SIZE; export it again as a .cube")
    if len(rows) < short + size**3:
        raise InputError(
            f"{path}, line {int(head['end'][0])}: it ends after {len(rows)} of its"
            f" {short + size**3} rows; copy or export it again"
        )
    domain = np.array([head.get("DOMAIN_MIN", [0] * 3), head.get("DOMAIN_MAX", [1] * 3)], float)
    ranges = [
        np.array(head[n])[:, None].repeat(3, 1) if n in head else None for n in list(_NUMBERS)[2:]
    ]
    if short:
        low, high = domain if ranges[0] is None else ranges[0]
        inputs, outputs = np.linspace(low, high, short), rows[:short]
        if size and ranges[1] is not None:
            outputs = (outputs - ranges[1][0]) / (ranges[1][1] - ranges[1][0])
    else:
        inputs, outputs = domain if ranges[1] is None else ranges[1], np.array([[0] * 3, [1] * 3])
    curves = np.array([inputs.T, outputs.T], np.float32)
    table = rows[short:].reshape(size, size, size, 3).transpose(2, 1, 0, 3)
    return Table(
        table=np.ascontiguousarray(table, np.float32),
        curves=NO_CURVES if not short and np.array_equal(inputs, outputs) else curves,
        summary=f"a lookup table of {size or short} points",
    )


def _parse(path: Path) -> tuple[dict[str, list[float]], Floats]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"{path} is over 1 GiB, more than any LUT; check its name")
        lines = path.read_text("utf-8-sig", "replace").split("\n")
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check its name") from error
    head: dict[str, list[float]] = {"end": [len(lines) - (not lines[-1])]}
    values, room = list[float](), 0
    for number, line in enumerate(lines, 1):
        words = line.partition("#")[0].split()
        try:
            if not words:
                continue
            if words[0] in _SIZES or words[0] in _NUMBERS:
                head[words[0]] = _numbers(words[1:], _NUMBERS.get(words[0], 1))
                _check(words[0], head)
                room = 3 * int(
                    head.get("LUT_1D_SIZE", [0])[0] + head.get("LUT_3D_SIZE", [0])[0] ** 3
                )
            elif values or not words[0].isupper():  # a title, and programs' own keywords, pass
                values += _numbers(words, 3)
                if len(values) > room:
                    raise ValueError("there are more rows than LUT_3D_SIZE or LUT_1D_SIZE allows")
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}; export the LUT again") from None
    return head, np.reshape(values, (-1, 3))


def _numbers(words: list[str], count: int) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(abs(number) < 1e6 for number in numbers):
        raise ValueError(
            f"expected {count} number{'s' * (count > 1)}, not {' '.join(words)[:40]!r}"
        )
    return numbers


def _check(name: str, head: dict[str, list[float]]) -> None:
    numbers = head[name]
    if name in _SIZES and (numbers[0] % 1 or not 2 <= numbers[0] <= _SIZES[name]):
        raise ValueError(f"{name} must be a whole number from 2 to {_SIZES[name]}")
    low, high = head.get("DOMAIN_MIN", [-np.inf]), head.get("DOMAIN_MAX", [np.inf])
    if (len(numbers) == 2 and numbers[0] >= numbers[1]) or np.greater_equal(low, high).any():
        raise ValueError("the domain's least value is not below its greatest")
