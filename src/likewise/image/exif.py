"""EXIF where libvips leaves it out: in TIFF files, and the resolution of WebP and AVIF.

Descriptions are worth keeping but not worth failing for, so a block that cannot be parsed is
dropped.
"""

import io
import math
import struct
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

_TAG, _IFD = ExifTags.Base, ExifTags.IFD
_DESCRIPTIVE = {
    _TAG.DocumentName,
    _TAG.ImageDescription,
    _TAG.Make,
    _TAG.Model,
    _TAG.PageName,
    _TAG.Software,
    _TAG.DateTime,
    _TAG.Artist,
    _TAG.HostComputer,
    _TAG.Copyright,
    _TAG.XPTitle,
    _TAG.XPComment,
    _TAG.XPAuthor,
    _TAG.XPKeywords,
    _TAG.XPSubject,
}
# These hold offsets into the old file, or its size.
_STALE = {_TAG.MakerNote, _IFD.Interop, _TAG.ExifImageWidth, _TAG.ExifImageHeight}
_UNPARSABLE = OSError, SyntaxError, ValueError, TypeError, KeyError, struct.error
_ENTRY = 12  # bytes
_PREFIX = len(b"Exif\0\0") + 8  # before the first directory of a block


def _descriptions(exif: Image.Exif) -> Image.Exif:
    kept = Image.Exif()
    kept.update({tag: _as_read(exif[tag]) for tag in _DESCRIPTIVE if tag in exif})
    for directory in _IFD.Exif, _IFD.GPSInfo:
        if tags := {
            tag: _as_read(value)
            for tag, value in exif.get_ifd(directory).items()
            if tag not in _STALE
        }:
            kept[directory] = tags
    return kept


def _as_read(value: object) -> object:
    """Pillow reads text as Latin-1 but writes it as ASCII, so accents must go back as bytes."""
    return (
        value.encode("latin-1", "replace")
        if isinstance(value, str) and not value.isascii()
        else value
    )


def _parsed(block: bytes) -> Image.Exif:
    exif = Image.Exif()
    exif.load(block)
    return exif


def read_from_tiff(path: Path) -> tuple[bytes, int]:
    """Its descriptions as an EXIF block, and how many of its last channels are not alpha."""
    block, spare = b"", 0
    with suppress(*_UNPARSABLE), path.open("rb") as file:
        exif = Image.Exif()
        exif.load_from_fp(file)
        kinds = np.atleast_1d(exif.get(_TAG.ExtraSamples, ()))
        spare = len(kinds) - bool(kinds[:1].any())
        block = kept.tobytes() if (kept := _descriptions(exif)) else b""
    return block, spare


def add_to_tiff(path: Path, block: bytes) -> None:
    """Append a block's descriptions to a classic TIFF, then a directory that lists them too."""
    with path.open("r+b") as file:
        order = "<" if file.read(2) == b"II" else ">"
        _, directory = struct.unpack(f"{order}HI", file.read(6))
        entries = _entries(file, directory, order)
        end = file.seek(0, io.SEEK_END)
        end += file.write(bytes(end % 2))
        try:
            kept = _descriptions(_parsed(block))
            kept.endian = order
            file.write(kept.tobytes(end)[_PREFIX:])
        except _UNPARSABLE[1:]:
            return
        entries = _entries(file, end, order) | entries
        directory = file.seek(0, io.SEEK_END)
        directory += file.write(bytes(directory % 2))
        file.write(struct.pack(f"{order}H", len(entries)))
        file.write(b"".join(entry for _, entry in sorted(entries.items())) + bytes(4))
        file.seek(4)
        file.write(struct.pack(f"{order}I", directory))


def _entries(file: BinaryIO, directory: int, order: str) -> dict[int, bytes]:
    file.seek(directory)
    entries = [file.read(_ENTRY) for _ in range(*struct.unpack(f"{order}H", file.read(2)))]
    return {struct.unpack_from(f"{order}H", entry)[0]: entry for entry in entries}


def resolution(block: bytes) -> tuple[float, float] | None:
    """Dots per inch across and down."""
    with suppress(*_UNPARSABLE):
        exif = _parsed(block)
        unit = 2.54 if exif.get(_TAG.ResolutionUnit) == 3 else 1
        across, down = (float(exif[tag]) * unit for tag in (_TAG.XResolution, _TAG.YResolution))
        if math.isfinite(across + down) and min(across, down) > 0:
            return across, down
    return None


def carrier(block: bytes) -> bytes:
    """A tiny PNG that holds the block, for libvips to parse."""
    file = io.BytesIO()
    Image.new("L", (1, 1)).save(file, "PNG", exif=block)
    return file.getvalue()
