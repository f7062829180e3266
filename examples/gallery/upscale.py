"""Four times larger, beside Lanczos: by default, and with invented detail."""

from pathlib import Path

from PIL import Image

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

gravel = Image.open(PICTURES / "gravel.jpg")
panels = {}
for name, truth, example in (
    (
        "garden",
        Image.open(PICTURES / "garden.jpg").crop((256, 0, 512, 256)),
        Image.open(PICTURES / "garden.jpg").crop((256, 256, 512, 512)),
    ),
    ("gravel", gravel.crop((0, 0, 256, 256)), gravel.crop((0, 256, 512, 512))),
):
    small = truth.resize((64, 64), Image.BICUBIC)
    panels[f"{name}: Lanczos"] = small.resize((256, 256), Image.LANCZOS)
    panels[f"{name}: upscale"] = likewise.upscale(small, scale=4)
    panels[f"{name}: with detail"] = likewise.upscale(small, scale=4, example=example, detail=True)
    panels[f"{name}: truth"] = truth
likewise.sheet(panels, height=256, columns=4).save("upscale.jpg", force=True)
