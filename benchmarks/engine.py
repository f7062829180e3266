"""The engine beside ebsynth, how it scales, and how it starts."""

import json
import statistics
from functools import partial

import numpy as np
from measure import LIKEWISE, PICTURES, mosaic, process, table, warm

import likewise


def cases(data):
    for case in sorted((data / "guided").iterdir()):
        weights = json.loads((case / "weights.json").read_text())
        guides = [
            (case / f"source_{name}.png", case / f"target_{name}.png", weight)
            for name, weight in weights.items()
        ]
        yield case.name, case / "style.png", guides


def guided(options):
    rows, gains, scalings = [], [], []
    for name, style, guides in cases(options.data):
        loaded = [
            (likewise.read(source), likewise.read(target), weight)
            for source, target, weight in guides
        ]
        call = partial(likewise.synthesize, likewise.read(style), loaded)
        two, one = warm(partial(call, workers=2), 15), warm(partial(call, workers=1), 15)
        words = [
            "synthesize",
            "--style",
            style,
            *(word for guide in guides for word in ("--guide", *guide)),
        ]
        whole = statistics.median(
            process(*LIKEWISE, *words, "-o", "out.png", "--force")[0] for _ in range(5)
        )
        flags = [
            word
            for source, target, weight in guides
            for word in ("-guide", source, target, "-weight", weight)
        ]
        peer = process(options.ebsynth, "-style", style, *flags, "-output", "peer.png")[0]
        gains.append(peer / two)
        scalings.append(one / two)
        rows.append(
            [
                name,
                f"{peer:.1f} s",
                f"{two:.3f} s",
                f"{gains[-1]:.0f}x",
                f"{whole:.2f} s",
                f"{peer / whole:.1f}x",
                f"{scalings[-1]:.2f}x",
            ]
        )
    mean = statistics.geometric_mean
    head = "case", "ebsynth", "warm", "gain", "whole process", "gain", "two workers over one"
    table(
        head,
        *rows,
        ["geometric mean", "", "", f"{mean(gains):.0f}x", "", "", f"{mean(scalings):.2f}x"],
    )


def scaling(options):
    before, after = PICTURES / "coffee.jpg", PICTURES / "coffee-oil.jpg"
    rows = []
    for width, height in (1265, 949), (4000, 3000):
        image = mosaic(options.data, width, height)
        image.save("target.jpg", quality=92)
        seconds = warm(partial(likewise.synthesize, after, [(before, np.array(image), 2)]), 3)
        words = (
            "synthesize",
            "--style",
            after,
            "--guide",
            before,
            "target.jpg",
            2,
            "-o",
            "out.jpg",
            "--force",
        )
        rows.append(
            [
                f"{width * height / 1e6:.1f} MP",
                f"{seconds:.2f} s",
                f"{process(*LIKEWISE, *words)[1]:.2f} GB",
            ]
        )
    table(["target", "warm", "peak of the process"], *rows)


def start(options):
    words = (
        "apply",
        PICTURES / "coffee.jpg",
        PICTURES / "coffee-oil.jpg",
        PICTURES / "cat.jpg",
        "-o",
        "out.png",
        "--force",
    )
    first, second = (process(*LIKEWISE, *words, NUMBA_CACHE_DIR="fresh-cache")[0] for _ in range(2))
    asking = statistics.median(process(*LIKEWISE, "--help")[0] for _ in range(5))
    table(
        ["`--help`", "the README's command, first run", "later runs"],
        [f"{asking:.2f} s", f"{first:.1f} s", f"{second:.1f} s"],
    )
