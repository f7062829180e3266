"""A seamless tile, shown three by three, with a height map that goes along."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

example = Image.open(PICTURES / "gravel.jpg").reduce(2)
height = example.convert("L").filter(ImageFilter.GaussianBlur(1.5))
tile = likewise.texture(example, size=(400, 400), tile=True, maps=[height])
panels = {
    "example": example,
    "tile": tile,
    "its map": tile.maps[0],
    "3x3": np.tile(tile.pixels, (3, 3, 1)),
}
likewise.sheet(panels, height=280).save("texture.jpg", force=True)
