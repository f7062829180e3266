"""Four times larger, beside Lanczos: by default, and with invented detail."""

from pathlib import Path

from PIL import Image

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

panels = {}
for name in "brick", "grass":
    whole = Image.open(PICTURES / f"{name}.jpg")
    truth, example = whole.crop((0, 0, 256, 256)), whole.crop((256, 0, 512, 512))
    small = truth.resize((64, 64), Image.BICUBIC)
    panels[f"{name}: Lanczos"] = small.resize((256, 256), Image.LANCZOS)
    panels[f"{name}: upscale"] = likewise.upscale(small, scale=4)
    panels[f"{name}: with detail"] = likewise.upscale(small, scale=4, example=example, detail=True)
    panels[f"{name}: truth"] = truth
likewise.sheet(panels, height=256, columns=4).save("upscale.jpg", force=True)
