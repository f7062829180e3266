"""A grey photo coloured from a reference, then steered by two dabs on the eyes."""

from pathlib import Path

from PIL import Image, ImageDraw

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

photo = likewise.read(PICTURES / "cat-grey.jpg")
hints = Image.new("RGBA", photo.shape[::-1])
for x, y in (98, 132), (268, 98):
    ImageDraw.Draw(hints).circle((x, y), 5, "#4a86c8")

colorizer = likewise.Colorizer(PICTURES / "cat.jpg")
panels = {
    **colorizer.inputs,
    "photo": photo,
    "result": colorizer.apply(photo),
    "with hints": colorizer.apply(photo, hints=hints),
}
likewise.sheet(panels, height=250, columns=2).save("colorize.jpg", force=True)
