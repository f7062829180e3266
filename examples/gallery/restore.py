"""A print that is small, soft and dusty: cleaned, coloured and enlarged."""

from pathlib import Path

import cv2
import numpy as np

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

rng, photo = np.random.default_rng(0), cv2.imread(str(PICTURES / "astronaut.jpg"), 0)[:300, 80:380]
dirt = np.zeros(photo.shape, np.uint8)
for x, y, radius in rng.integers((0, 0, 1), (300, 300, 3), (40, 3)).tolist():
    cv2.circle(dirt, (x, y), radius, 230, -1, cv2.LINE_AA)
cv2.ellipse(dirt, (50, 90), (40, 25), 60, 0, 200, 230, 1, cv2.LINE_AA)
faded = 0.62 * cv2.GaussianBlur(photo / 255, (0, 0), 1.1) + 0.17 + rng.normal(0, 0.007, photo.shape)
scan = np.uint8(255 * (faded + (0.97 - faded) * cv2.GaussianBlur(dirt / 255, (0, 0), 0.5)))

clean = likewise.fill(scan, dust=True)
colored = likewise.colorize(clean, restore_levels=True)
panels = {
    "scan": scan,
    "cleaned": clean,
    "coloured and enlarged": likewise.upscale(colored, scale=2),
}
likewise.sheet(panels, height=500).save("restore.jpg", force=True)
