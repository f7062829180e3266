"""The 2001 algorithm, on a blur, an emboss and a painting."""

from pathlib import Path

from PIL import Image, ImageFilter

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

before, image = Image.open(PICTURES / "coffee.jpg"), PICTURES / "cat.jpg"
afters = {
    "blur": before.filter(ImageFilter.GaussianBlur(3)),
    "emboss": before.convert("L").filter(ImageFilter.EMBOSS),
    "oil": PICTURES / "coffee-oil.jpg",
}
results = {
    name: likewise.apply(before, after, image, method="classic") for name, after in afters.items()
}
likewise.sheet(results, height=240).save("classic.jpg", force=True)
