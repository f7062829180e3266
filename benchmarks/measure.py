"""Timing calls and whole processes, and making large pictures to time them on."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

PICTURES = Path(__file__).parents[1] / "examples" / "pictures"
LIKEWISE = sys.executable, "-c", "from likewise.cli import main; main()"
# A small parent, since a child's peak memory starts at that of whatever started it.
_WATCH = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


def warm(call, repeats=5, pick=statistics.median):
    """The time of a call in seconds, after one that is not counted."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return pick(times[1:])


def process(*words, **environment):
    """Seconds and peak gigabytes of one whole process."""
    command = [sys.executable, "-c", _WATCH, *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise SystemExit(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def quickest(words, repeats):
    return min(process(*words)[0] for _ in range(repeats))


def best_in_turn(*timers, rounds=3):
    """The least time from each. They take turns, so that a slow spell falls on all alike."""
    return np.min([[timer() for timer in timers] for _ in range(rounds)], 0)


def command(*words, repeats=3):
    """The median run of a `likewise` command, as the cells of a table."""
    seconds, peak = sorted(process(*LIKEWISE, *words, "--force") for _ in range(repeats))[
        repeats // 2
    ]
    return f"{seconds:.1f} s", f"{peak:.2f} GB"


def mosaic(data, width, height):
    """Photos side by side, so that a large picture has detail at the scale of its pixels."""
    photos = [Image.open(path).convert("RGB") for path in sorted((data / "photos").iterdir())]
    photos = [photo for photo in photos if photo.size == photos[0].size]
    canvas, rng = Image.new("RGB", (width, height)), np.random.default_rng(0)
    for y in range(0, height, photos[0].height):
        for x in range(0, width, photos[0].width):
            photo = photos[rng.integers(len(photos))]
            canvas.paste(photo.transpose(int(rng.choice([0, 1, 3]))), (x, y))
    return canvas


def table(*rows):
    head, *body = rows
    for row in head, ["---"] * len(head), *body:
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
