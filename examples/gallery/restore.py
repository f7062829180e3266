"""A print that is small, soft and dusty: cleaned, coloured and enlarged."""

from pathlib import Path

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

scan = likewise.read(PICTURES / "astronaut-scan.png")
clean = likewise.fill(scan, dust=True)
colored = likewise.colorize(clean, restore_levels=True)
panels = {
    "scan": scan,
    "cleaned": clean,
    "coloured and enlarged": likewise.upscale(colored, scale=2),
}
likewise.sheet(panels, height=500).save("restore.jpg", force=True)
