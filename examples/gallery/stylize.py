"""A style with no before-image, and texture transfer."""

from pathlib import Path

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

image = PICTURES / "astronaut.jpg"
panels = {
    "image": image,
    "oil, in the photo's colours": likewise.stylize(
        image, style=PICTURES / "coffee-oil.jpg", color_from="image"
    ),
    "gravel": likewise.stylize(image, style=PICTURES / "gravel.jpg", scale=0.5, method="local"),
}
likewise.sheet(panels, height=360).save("stylize.jpg", force=True)
