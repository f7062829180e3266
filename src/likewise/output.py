"""Putting files in place: never over an input, never half written."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

from likewise.errors import OutputError

_unfinished: set[Path] = set()
_unfinished_lock = Lock()


def check_destination(path: Path, inputs: Iterable[Path], force: bool) -> None:
    """Raise unless a file may, and can, be written at `path`."""
    try:
        if path.is_dir():
            raise OutputError(f"{path} is a folder; name a file")
        if path.exists():
            if any(other.exists() and path.samefile(other) for other in inputs):
                raise OutputError(f"{path} is one of the inputs; choose another name")
            if not path.is_file():
                raise OutputError(f"{path} is not an ordinary file; choose another name")
            if not force:
                raise OutputError(f"{path} exists; choose another name, or replace it with --force")
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        with _temporary(folder):
            pass
    except OutputError:
        raise
    except OSError as error:
        raise _unwritable(path, error) from error


@contextmanager
def writing(path: Path, inputs: Iterable[Path], force: bool) -> Iterator[Path]:
    """Yield a temporary name, which becomes `path` only if the block ends well."""
    inputs = list(inputs)
    check_destination(path, inputs, force)
    try:
        real = path.resolve()  # write through a link, as other programs do
        real.parent.mkdir(parents=True, exist_ok=True)
        with _temporary(real.parent) as partial:
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            if real.exists():
                if not force:
                    raise OutputError("another program made it meanwhile")
                os.chmod(partial, real.stat().st_mode)
            os.replace(partial, real)
    except OSError as error:
        raise _unwritable(path, error) from error


def abandon_writes() -> None:
    """Delete every unfinished file and let no other begin. For a program about to end abruptly."""
    _unfinished_lock.acquire()
    for path in _unfinished:
        with suppress(OSError):
            path.unlink()


def _unwritable(path: Path, error: OSError) -> OutputError:
    return OutputError(
        f"{path} cannot be written ({error.strerror or error}); choose another place"
    )


@contextmanager
def _temporary(folder: Path) -> Iterator[Path]:
    path = folder / f".likewise-{uuid.uuid4().hex[:12]}.partial"
    with _unfinished_lock:
        path.touch(exist_ok=False)
        _unfinished.add(path)
    try:
        yield path
    finally:
        with _unfinished_lock:
            _unfinished.discard(path)
            path.unlink(missing_ok=True)
