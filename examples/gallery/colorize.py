"""Grey photos coloured with no reference, then one steered by a stroke, beside the truth."""

from pathlib import Path

from PIL import Image, ImageDraw

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

truth = Image.open(PICTURES / "astronaut.jpg")
photo, cat = likewise.read(truth.convert("L")), likewise.read(PICTURES / "cat-grey.jpg")
hints = Image.new("RGBA", truth.size)
ImageDraw.Draw(hints).line((100, 300, 130, 390), "#e0703c", 6)

colorizer = likewise.Colorizer()
panels = {
    "photo": photo,
    "no reference": colorizer.apply(photo),
    "one stroke on the suit": colorizer.apply(photo, hints=hints),
    "truth": truth,
    "another photo": cat,
    "no reference, again": colorizer.apply(cat),
}
likewise.sheet(panels, height=280, columns=4).save("colorize.jpg", force=True)
