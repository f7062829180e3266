"""The kernel decorator and its cache of machine code.

Kernels release the GIL and allocate nothing: their Python wrappers do. Without Numba's
allocator there are no reference counts for threads to fight over, and a cached kernel loads
without the third of a second that Numba spends on preparing its compiler.

A kernel may use helpers and constants from its own folder and from `runtime`, since those are
the files whose change makes it compile again.
"""

import hashlib
import os
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numba.core import compiler, config, serialize
from numba.core.caching import NullCache
from platformdirs import user_cache_path

from likewise.runtime.job import announce_compiling

Function = TypeVar("Function", bound=Callable[..., Any])
Word: TypeAlias = Any
"""An integer in a kernel, of whatever width and sign Numba infers."""

BOUNDS_CHECKED = bool(config.BOUNDSCHECK)
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_DIGEST_BYTES = 32


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, or load it from the cache."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def helper(function: Function) -> Function:
    """A function that only kernels call, and that is compiled into them."""
    return cast(
        Function, numba.njit(**_OPTIONS, forceinline=True, no_cpython_wrapper=True)(function)
    )


def cache_folder() -> Path:
    chosen = config.CACHE_DIR
    return Path(chosen, "likewise") if chosen else user_cache_path("likewise", False) / "kernels"


@cache
def _sources_digest(folder: Path) -> str:
    files = sorted({*folder.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _KernelCache(NullCache):  # type: ignore[misc]
    """One checksummed file a kernel. A missing, damaged or unwritable file only costs time."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._folder = Path(function.__code__.co_filename).parent

    def _path(self, signature: Any, context: Any) -> Path:
        identity = (
            str(signature),
            context.codegen().magic_tuple(),  # the processor and its features
            _sources_digest(self._folder),
            numba.__version__,
            sys.version,
            BOUNDS_CHECKED,
        )
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()
        return cache_folder() / f"{self._name}-{digest[:20]}.bin"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            stored = self._path(sig, target_context).read_bytes()
            digest, payload = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
            if hashlib.sha256(payload).digest() == digest:
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        announce_compiling()
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        path = self._path(sig, cres.target_context)
        payload = serialize.dumps(cres._reduce())
        partial = path.with_suffix(f".{uuid.uuid4().hex}.tmp")
        with suppress(OSError):
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(hashlib.sha256(payload).digest() + payload)
                os.replace(partial, path)
            finally:
                partial.unlink(missing_ok=True)
