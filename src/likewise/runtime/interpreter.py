"""Other processes: running one of our functions in one, and forking safely."""

import os
import subprocess
import sys
from collections.abc import Callable
from threading import Lock

_START = "import sys; sys.path[:] = sys.argv[1:]; from {0} import {1}; {1}()"


def fresh_interpreter(
    main: Callable[[], None], stderr: int | None = None
) -> subprocess.Popen[bytes]:
    """A Python that finds modules where this one does, with pipes for its input and output."""
    script = _START.format(main.__module__, main.__name__)
    return subprocess.Popen(
        [sys.executable, "-P", "-c", script, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def fork_safe_lock() -> Lock:
    """A fork waits for it, so that no child inherits it held by a thread that is not there."""
    lock = Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
    return lock
