"""The chunks of a PNG that libvips passes over: texts, gamma, and the mark of an animation."""

import io
import struct
from pathlib import Path

_CARRIED = b"gAMA", b"cHRM", b"tEXt", b"zTXt", b"iTXt"
_HELD_ELSEWHERE = b"XML:com.adobe.xmp\0", b"Raw profile type"
_MOST_BYTES = 1 << 20
_HEADER_BYTES = 33  # the signature and IHDR


def read_chunks(path: Path) -> tuple[bytes, int]:
    """The chunks to carry over, whole, and the number of frames."""
    carried, frames = b"", 1
    with path.open("rb") as file:
        file.seek(_HEADER_BYTES)
        while len(head := file.read(8)) == 8 and head[4:] != b"IEND":
            length, kind = struct.unpack(">I4s", head)
            if kind not in (*_CARRIED, b"acTL") or len(carried) + length > _MOST_BYTES:
                file.seek(length + 4, io.SEEK_CUR)
                continue
            body = file.read(length + 4)
            if kind == b"acTL":
                frames = int.from_bytes(body[:4])
            elif len(body) == length + 4 and not body.startswith(_HELD_ELSEWHERE):
                carried += head + body
    return carried, frames


def add_chunks(path: Path, chunks: bytes) -> None:
    written = memoryview(path.read_bytes())
    with path.open("wb") as file:
        file.writelines([written[:_HEADER_BYTES], chunks, written[_HEADER_BYTES:]])
