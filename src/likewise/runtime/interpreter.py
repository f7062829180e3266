"""Running one of our functions in another process."""

import subprocess
import sys
from collections.abc import Callable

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
