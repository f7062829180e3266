"""The files of one run, known to requests only by identifiers that this module gives out."""

import io
import secrets
from collections import OrderedDict
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

from PIL import Image

import likewise
from likewise.studio.guard import LARGEST_UPLOAD

PREVIEW_PIXELS = 400_000
_MOST_FILES, _MOST_BYTES = 100, 4 * LARGEST_UPLOAD
_BUNDLED = Path(__file__).with_name("examples")
EXAMPLES = _BUNDLED if _BUNDLED.is_dir() else Path(__file__).parents[3] / "examples" / "pictures"


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    path: Path
    size: tuple[int, int] = 0, 0
    small: likewise.Picture | None = None
    """For previews; an exported file has none."""

    def read(self) -> likewise.Picture:
        """At full size, and called by the user's name for it."""
        try:
            picture = likewise.read(self.path)
        except likewise.InputError as error:
            raise likewise.InputError(str(error).replace(str(self.path), self.name)) from None
        notices = tuple(notice.replace(str(self.path), self.name) for notice in picture.notices)
        return replace(picture, name=self.name, notices=notices)


def reduction(size: tuple[int, int]) -> float:
    return float(min(1, (PREVIEW_PIXELS / (size[0] * size[1])) ** 0.5))


def scaled(size: tuple[int, int], factor: float) -> tuple[int, int]:
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def to_pillow(picture: likewise.Picture) -> Image.Image:
    pixels = picture.stacked()
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)


def for_screen(picture: likewise.Picture, rough: bool = False) -> bytes:
    """An 8-bit picture as a PNG; or, if `rough` will do, as a JPEG, which is quicker."""
    file, image = io.BytesIO(), to_pillow(picture)
    if rough and picture.alpha is None:
        image.save(file, "JPEG", quality=90)
    else:
        image.save(file, "PNG", compress_level=0)
    return file.getvalue()


class Library:
    """The least recently used files give way when there are too many."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries: OrderedDict[str, Entry] = OrderedDict()
        self._examples = {f"example-{path.name}": path for path in EXAMPLES.iterdir()}
        self._lock, self._decoding = Lock(), Lock()

    def new_path(self, suffix: str = "") -> Path:
        return self._folder / (secrets.token_hex(12) + suffix)

    def add_image(self, name: str, path: Path, key: str | None = None) -> str:
        with self._decoding:  # one full-size picture in memory at a time
            picture = Entry(name, path).read()
            size = picture.shape[::-1]
            small = likewise.thumbnail(picture, size=scaled(size, reduction(size)))
        return self.add(Entry(name, path, size, replace(small, notices=picture.notices)), key)

    def add(self, entry: Entry, key: str | None = None) -> str:
        key = key or secrets.token_hex(12)
        with self._lock:
            self._entries[key] = entry
            while (
                len(self._entries) > _MOST_FILES
                or sum(e.path.stat().st_size for e in self._entries.values()) > _MOST_BYTES
            ):
                old = self._entries.popitem(last=False)[1]
                if old.path.parent == self._folder:
                    old.path.unlink()
        return key

    def __getitem__(self, key: str) -> Entry:
        if key not in self._entries and key in self._examples:
            self.add_image(self._examples[key].name, self._examples[key], key)
        with self._lock:
            if key not in self._entries:
                raise likewise.InputError("A picture is no longer loaded; add it again.")
            self._entries.move_to_end(key)
            return self._entries[key]
