"""One painted frame, and the clip follows."""

from pathlib import Path

from PIL import Image

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

clip = likewise.Clip(PICTURES / "cat.webp")
key = likewise.read(PICTURES / "cat-key.jpg")
painted = likewise.animate(clip, key={0: key}, method="local")

first, *rest = (
    Image.fromarray(likewise.sheet({"clip": frame, "key": key, "result": made}, height=212).pixels)
    for frame, made in zip(clip.frames(), painted.frames(), strict=True)
)
first.save("animate.webp", save_all=True, append_images=rest, duration=80, quality=80)
