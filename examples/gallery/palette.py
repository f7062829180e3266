"""The classic experiment: five colours, and a photo's right half coloured from its left."""

from pathlib import Path

from PIL import Image

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

photo = Image.open(PICTURES / "coffee.jpg")
left, right = photo.crop((0, 0, 300, 400)), photo.crop((300, 0, 600, 400))
panels = {"left, in five colours": likewise.palette(left), "right, in grey": right.convert("L")}
for method in "palette", "local", "semantic":
    panels[method] = likewise.colorize(right.convert("L"), reference=left, method=method)
likewise.sheet({**panels, "truth": right}, height=240, columns=6).save("palette.jpg", force=True)
