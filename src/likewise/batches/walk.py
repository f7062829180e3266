"""Finding the images among files and folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from likewise.errors import InputError
from likewise.image.decode import recognise

# A file with such a name that is no image is damaged, and must be reported, not skipped.
IMAGE_SUFFIXES = {
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".jpeg",
    ".jpg",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
}


def find_images(inputs: Sequence[Path], output: Path | None) -> tuple[list[tuple[Path, Path]], int]:
    """Each image with the input under which it was found, and how many other files there were."""
    found: dict[Path, Path] = {}
    skipped = 0
    for given in inputs:
        if not os.path.exists(given):
            raise InputError(f"{given} does not exist; check its name")
        if not given.is_dir():
            found.setdefault(given, given)
            continue
        files = _files_under(given, output)
        visible = [path for path in files if not path.name.startswith(".") and os.path.isfile(path)]
        doubtful = [path for path in visible if path.suffix.lower() not in IMAGE_SUFFIXES]
        others = {
            path
            for path, is_image in zip(doubtful, recognise(doubtful), strict=True)
            if not is_image
        }
        skipped += len(files) - len(visible) + len(others)
        for path in visible:
            if path not in others:
                found.setdefault(path, given)
    if not found:
        raise InputError(f"{inputs[0]} holds no images; name a folder that does")
    return list(found.items()), skipped


def _files_under(folder: Path, output: Path | None) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(
            f"{error.filename} cannot be read ({error.strerror}); check its permissions"
        )

    files = []
    seen = {folder.resolve(), output and output.resolve()}  # which also ends loops of links
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = sorted(
            n for n in folders if not n.startswith(".") and Path(parent, n).resolve() not in seen
        )
        seen.update(Path(parent, name).resolve() for name in folders)
        files += [Path(parent, name) for name in sorted(names)]
    return files
