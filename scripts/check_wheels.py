"""Check that `pip install .` needs no compiler anywhere that docs/installing.md says so.

    pip install uv && python scripts/check_wheels.py [EXTRA...]

pip takes the newest release that fits, even one with no wheel for the machine. So each platform
is resolved twice, the second time from wheels alone, and the two answers must be the same.
"""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.specifiers import SpecifierSet

PROJECT = Path(__file__).parents[1] / "pyproject.toml"
PURE_PYTHON = "pyvips"  # published as source only, but pyvips-binary holds all its compiled code
# Each with the Pythons for which Numba publishes no wheel.
PLATFORMS = {
    "x86_64-manylinux_2_28": (),
    "aarch64-manylinux_2_28": (),
    "x86_64-pc-windows-msvc": (),
    "aarch64-pc-windows-msvc": ("3.11", "3.15"),
    "aarch64-apple-darwin": (),
    "x86_64-apple-darwin": ("3.14", "3.15"),
}
OLDEST_MACOS = "13.0"


def resolve(platform, python, *options):
    """The pinned requirements, or None if there is no way to meet them."""
    command = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "compile",
        PROJECT,
        "--no-header",
        "--no-annotate",
    ]
    command += ["--python-platform", platform, "--python-version", python, *options]
    command += [f"--extra={extra}" for extra in sys.argv[1:]]
    environment = os.environ | {
        "MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS,
        "UV_PYTHON_DOWNLOADS": "never",
    }
    done = subprocess.run(command, capture_output=True, text=True, env=environment)
    if done.returncode and "No solution found" not in done.stderr:
        raise SystemExit(done.stderr)
    return None if done.returncode else set(done.stdout.split())


def fault(case):
    wheels = resolve(*case, "--only-binary=:all:", f"--no-binary={PURE_PYTHON}")
    if wheels is None:
        return "no set of wheels fits"
    if sources := resolve(*case) - wheels:
        return f"pip would build one of {', '.join(sorted(sources))}"
    return None


def main():
    admitted = SpecifierSet(tomllib.loads(PROJECT.read_text("utf-8"))["project"]["requires-python"])
    pythons = list(admitted.filter(f"3.{minor}" for minor in range(30)))
    cases = [(name, p) for name, gaps in PLATFORMS.items() for p in pythons if p not in gaps]
    with ThreadPoolExecutor(4) as pool:
        faults = list(pool.map(fault, cases))
    for (platform, python), problem in zip(cases, faults, strict=True):
        print(f"{platform}, Python {python}: {problem or 'wheels'}")
    return any(faults)


if __name__ == "__main__":
    sys.exit(main())
