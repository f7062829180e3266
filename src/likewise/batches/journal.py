"""Which input and which recipe made each output, so that a resumed batch mixes nothing up.

Each folder of outputs has a hidden file with a line of JSON for each. It holds digests only, so
it tells nothing of other folders or files when the outputs are passed on.
"""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from likewise.image.walk import JOURNAL
from likewise.runtime.output import real

_SAMPLE_BYTES = 1 << 16

Recipe = dict[str, str]
"""A digest of each thing that decides the look, under the name that messages use for it."""


def _digest(data: bytes | str) -> str:
    return hashlib.sha256(os.fsencode(data)).hexdigest()[:16]


def to_recipe(settings: Mapping[str, object]) -> Recipe:
    """A file counts by its contents, so it may be moved between runs."""

    def text(value: object) -> str:
        if isinstance(value, list | tuple):
            return repr([text(item) for item in value])
        if not isinstance(value, os.PathLike):
            return repr(value)
        with suppress(OSError), open(value, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return str(real(value))

    return {name: _digest(text(value)) for name, value in settings.items()}


class Entry(NamedTuple):
    recipe: Recipe
    place: str
    contents: str
    """The input is known again by either: it may have been moved, or edited."""

    @classmethod
    def of(cls, source: Path, recipe: Recipe) -> "Entry":
        sample = b""
        with suppress(OSError), source.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(size // 2)
            sample = file.read(_SAMPLE_BYTES) + size.to_bytes(8)
        return cls(recipe, _digest(str(real(source))), _digest(os.fsencode(source.name) + sample))


class Journal:
    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, Entry]] = {}

    def of_folder(self, folder: Path) -> dict[str, Entry]:
        """By the digest of the output's name, for the outputs that are still there."""
        if (folder := real(folder)) not in self._folders:
            entries = {}
            with suppress(OSError):
                present = {_digest(name) for name in os.listdir(folder)}
                for line in (folder / JOURNAL).read_bytes().splitlines():
                    with suppress(ValueError, TypeError):  # a killed run may leave half a line
                        name, recipe, *rest = json.loads(line)
                        if name in present:
                            entries[name] = Entry(dict(recipe), *rest)
            self._folders[folder] = entries
        return self._folders[folder]

    def get(self, output: Path) -> Entry | None:
        return self.of_folder(real(output).parent).get(_digest(real(output).name))


def record(output: Path, entry: Entry) -> None:
    """Without it the output is still whole, so a failure here is no failure of the batch."""
    with suppress(OSError), real(output).with_name(JOURNAL).open("a", encoding="ascii") as file:
        file.write("\n" + json.dumps([_digest(real(output).name), *entry]))
