"""Which output each input gets, settled and checked before any work."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from itertools import chain, count
from pathlib import Path

from likewise.batches.run import Outcome, Task, process, process_on
from likewise.batches.walk import IMAGE_SUFFIXES, find_images
from likewise.errors import OptionError, OutputError
from likewise.image.decode import check_size, decode_file, sizes
from likewise.image.encode import FORMATS
from likewise.image.read import LARGEST
from likewise.image.write import check_output

PathLike = str | os.PathLike[str]


class Batch:
    """Image files and folders, each with the place where its result goes.

    Args:
        inputs: Files, and folders to walk.
        output: A folder that mirrors the inputs, or, for one file, perhaps a file name. Without
            it, each input gets a neighbour whose name ends in `-label`.
        format: The outputs' type, such as "png". By default each input's own, or PNG for a
            type that Likewise only reads.
        force: Replace outputs that exist.
        resume: Keep outputs that exist, and do the rest.
        protect: Other files that must never be replaced, such as the examples.
        size: The results' width and height, or their ratio to the inputs', to check early that
            the format can hold them.
    """

    def __init__(
        self,
        inputs: PathLike | Iterable[PathLike],
        output: PathLike | None = None,
        *,
        label: str = "likewise",
        format: str | None = None,
        force: bool = False,
        resume: bool = False,
        protect: Iterable[PathLike] = (),
        size: tuple[int, int] | float = 1,
    ) -> None:
        given = [
            Path(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
        ]
        suffix = format and "." + format.lower().lstrip(".")
        if not given:
            raise OptionError("there are no inputs; name at least one file or folder")
        if suffix and suffix not in FORMATS:
            raise OptionError(
                f"format is {format!r}; use one of {', '.join(s[1:] for s in FORMATS)}"
            )
        if force and resume:
            raise OptionError("force redoes finished files and resume keeps them; choose one")
        images, skipped = find_images(given, None if output is None else Path(output))
        pairs, rivals = _destinations(given, images, output, label, suffix)

        self.skipped = skipped
        """How many files were not images."""
        # Inputs that vie for one name are redone together: a newcomer may have changed who has it.
        unfinished = {
            rivals.get(out, out) for _, out in pairs if not (resume and os.path.isfile(out))
        }
        self.items = [pair for pair in pairs if rivals.get(pair[1], pair[1]) in unfinished]
        """Each input that is to be done, and its output."""
        self.kept = len(pairs) - len(self.items)
        """How many outputs were already there."""
        self._force = force = force or resume
        sources = {_identity(path) for path in chain((path for path, _ in images), protect)} - {
            None
        }
        for _, destination in pairs:
            if _identity(destination) in sources:
                raise OutputError(f"{destination} is one of the inputs; choose another output")
        for (source, destination), (width, height) in zip(
            self.items, sizes([path for path, _ in self.items]), strict=True
        ):
            if len(pairs) > 1 and not force and os.path.isfile(destination):
                raise OutputError(
                    f"{destination} exists; keep finished files with --resume, or redo them with"
                    " --force"
                )
            made = size if isinstance(size, tuple) else (round(width * size), round(height * size))
            check_output(destination, force=force, size=made)
            if len(pairs) == 1:  # among many, a bad file is only one outcome
                check_size(source, width, height, LARGEST)
                if not width:  # one that libvips cannot open: reading it says why
                    decode_file(source, LARGEST)

    def run(self, task: Task, *, executor: Executor | None = None) -> Iterator[Outcome]:
        """Call `task` with each input's path and save what it returns, as the iterator is read.

        With an `executor`, outcomes come as they finish, and `task` may have to be picklable.
        """
        if executor:
            return process_on(executor, task, self.items, self._force)
        return (process(task, *item, self._force) for item in self.items)


def _identity(path: PathLike) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _destinations(
    given: list[Path],
    images: list[tuple[Path, Path]],
    output: PathLike | None,
    label: str,
    suffix: str | None,
) -> tuple[list[tuple[Path, Path]], dict[Path, Path]]:
    """Each image with its output; and for each output, the one that has the name it wanted."""
    if (
        output is not None
        and not os.path.isdir(output)
        and not os.fspath(output).endswith(("/", os.sep))
    ):
        named = Path(output)
        if len(given) == 1 and not given[0].is_dir() and named.suffix:
            if suffix and FORMATS.get(named.suffix.lower()) != FORMATS[suffix]:
                raise OptionError(f"{named} does not end in {suffix}; leave out the format")
            return [(given[0], named)], {}
        if named.suffix.lower() in FORMATS:
            raise OptionError(
                f"{named} names one file, but there may be many results; name a folder"
            )

    def mirrored(image: Path, root: Path) -> Path:
        if image == root:
            return (
                image.with_stem(f"{image.stem}-{label}")
                if output is None
                else Path(output, image.name)
            )
        root, inside = (
            root if root.name not in ("", "..") else root.resolve(),
            image.relative_to(root),
        )
        if output is None:
            return root.parent / f"{root.name}-{label}" / inside
        return Path(output, root.name if len(given) > 1 else "", inside)

    def retyped(path: Path) -> Path:
        if not suffix and path.suffix.lower() in FORMATS:
            return path
        stem = path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name  # as scan.001
        return path.with_name(stem + (suffix or ".png"))

    taken: dict[str, Path] = {}
    chosen, rivals = {}, {}
    wishes = [(image, mirrored(image, root)) for image, root in images]
    for image, wish in sorted(
        wishes, key=lambda pair: retyped(pair[1]) != pair[1]
    ):  # unchanged names first
        plain = retyped(wish)
        marked = f"{plain.stem}-{image.suffix[1:].lower()}" if plain != wish else plain.stem
        stems = chain([plain.stem, marked], (f"{marked}-{number}" for number in count(2)))
        names = (plain.with_name(stem + plain.suffix) for stem in stems)
        chosen[image] = next(name for name in names if _key(name) not in taken)
        taken[_key(chosen[image])] = chosen[image]
        rivals[chosen[image]] = taken[_key(plain)]
    return [(image, chosen[image]) for image, _ in images], rivals


def _key(path: Path) -> str:
    """Equal for names that macOS or Windows would take for one file."""
    return unicodedata.normalize("NFC", os.path.abspath(path)).casefold()
