"""Brush marks from a photo and a painting of it."""

from pathlib import Path

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

result = likewise.apply(PICTURES / "coffee.jpg", PICTURES / "coffee-oil.jpg", PICTURES / "cat.jpg")
print(*result.notices, sep="\n")
likewise.sheet({**result.inputs, "result": result}, height=280, columns=2).save(
    "painting.jpg", force=True
)
