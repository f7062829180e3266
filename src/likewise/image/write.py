"""The one way out."""

import os
from collections.abc import Iterable
from pathlib import Path

from likewise.errors import OutputError
from likewise.image.encode import FORMATS, Format, encode, fit_to
from likewise.image.picture import Picture
from likewise.output import check_destination, writing


def format_for(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise OutputError(
            f"{path} is not a type that Likewise writes; end it in {', '.join(FORMATS)}"
        )
    return FORMATS[path.suffix.lower()]


def _check_fits(path: Path, size: tuple[int, int]) -> None:
    if max(size) > (format := format_for(path)).longest_side:
        raise OutputError(
            f"{path}: {format.name} cannot hold {size[0]}x{size[1]} pixels; use PNG or TIFF"
        )


def check_output(
    path: str | os.PathLike[str],
    *,
    inputs: Iterable[Path] = (),
    force: bool = False,
    size: tuple[int, int] = (0, 0),
) -> None:
    """Raise now whatever saving an image at `path` would raise for its path or its size."""
    _check_fits(Path(path), size)
    check_destination(Path(path), inputs, force)


def write(picture: Picture, path: Path, inputs: Iterable[Path], force: bool) -> list[str]:
    """Save in the format that the name asks for. Returns a notice of each thing it cannot hold."""
    format = format_for(path)
    _check_fits(path, picture.shape[::-1])
    if picture.channels not in (1, 3) and format.name != "TIFF":
        raise OutputError(
            f"{path}: {format.name} cannot hold {picture.channels} channels; use TIFF"
        )
    picture, losses = fit_to(format, picture)
    with writing(path, inputs, force) as partial:
        encode(picture, format, partial)
    return [f"{path}: {loss}" for loss in losses]


def png_bytes(picture: Picture) -> bytes:
    return encode(fit_to(FORMATS[".png"], picture)[0], FORMATS[".png"], None)
