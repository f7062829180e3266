"""Each verb against a small stored result. After a change that is meant, look at the new ones:

python tests/test_pinned.py
"""

from pathlib import Path

import numpy as np
import pytest
from helpers import PICTURES, grey, photo, unlikeness
from PIL import Image

import likewise

FOLDER = Path(__file__).with_name("pinned")
CAT = photo("cat", 2)


def picture(name, step):
    return np.asarray(Image.open(PICTURES / name))[::step, ::step]


# Each has its tolerances of colour and texture. Where patches are free to lie anywhere, another
# processor's rounding moves them, so those are wide.
CASES = {
    "apply-grade": (
        0.5,
        0.03,
        lambda: likewise.apply(photo("astronaut"), photo("astronaut-graded"), CAT),
    ),
    "apply-painting": (2, 0.17, lambda: likewise.apply(photo("coffee"), photo("coffee-oil"), CAT)),
    "stylize": (2.5, 0.17, lambda: likewise.stylize(CAT, style=photo("coffee-oil"))),
    "synthesize": (
        6,
        0.3,
        lambda: likewise.synthesize(photo("coffee-oil", 2), [(photo("coffee", 2), CAT, 4)]),
    ),
    "paint": (
        5,
        0.25,
        lambda: likewise.paint(
            picture("garden-labels.png", 3),
            photo("garden")[::3, ::3],
            picture("garden-plan.png", 3),
        ),
    ),
    "texture": (6, 0.2, lambda: likewise.texture(photo("gravel", 2), size=(160, 160), tile=True)),
    "fill": (
        0.7,
        0.06,
        lambda: likewise.fill(photo("rocket")[::2, ::2], mask=picture("rocket-mask.png", 2)),
    ),
    "upscale": (0.3, 0.03, lambda: likewise.upscale(photo("cat", 4), scale=2)),
    "palette": (0.5, 0.03, lambda: likewise.palette(CAT)),
    "colorize": (
        1,
        0.03,
        lambda: likewise.colorize(
            grey(photo("astronaut", 2)[:, 100:]), reference=photo("astronaut", 2)[::-1, :140]
        ),
    ),
    "colorize-alone": (1, 0.03, lambda: likewise.colorize(grey(photo("astronaut", 2)))),
    "grade": (1, 0.05, lambda: likewise.grade(CAT, like=photo("astronaut", 2))),
    "colorize-local": (
        1,
        0.03,
        lambda: likewise.colorize(grey(CAT[:, 113:]), reference=CAT[:, :113], method="local"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_pinned(name, request):
    if name in ("colorize", "colorize-alone", "grade", "stylize"):
        request.getfixturevalue("weights")
    most_color, most_texture, make = CASES[name]
    color, texture = unlikeness(make().pixels, np.asarray(Image.open(FOLDER / f"{name}.png")))
    assert color < most_color
    assert texture < most_texture


if __name__ == "__main__":
    for name, (*_, make) in CASES.items():
        make().save(FOLDER / f"{name}.png", force=True, metadata="none")
