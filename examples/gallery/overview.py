"""The README's first picture: an analogy, a colourisation and a filled hole."""

from pathlib import Path

from PIL import Image, ImageDraw

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

before, after, cat = (PICTURES / name for name in ("coffee.jpg", "coffee-oil.jpg", "cat.jpg"))
grey = Image.open(PICTURES / "astronaut.jpg").convert("L")
hints = Image.new("RGBA", grey.size)
ImageDraw.Draw(hints).line((100, 300, 130, 390), "#e0703c", 6)
rocket = likewise.read(PICTURES / "rocket.jpg")
filled = likewise.fill(rocket, mask=PICTURES / "rocket-mask.png")

panels = {
    "before": before,
    "after": after,
    "another photo": cat,
    "likewise": likewise.apply(before, after, cat),
    "black and white": grey,
    "coloured, with one hint": likewise.colorize(grey, hints=hints),
    "a mast in the way": rocket.color[-320:],
    "filled": filled.pixels[-320:],
}
likewise.sheet(panels, height=240, columns=4).save("overview.jpg", force=True)
