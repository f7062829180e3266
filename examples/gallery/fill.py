"""Take a mast out of the picture."""

from pathlib import Path

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

result = likewise.fill(PICTURES / "rocket.jpg", mask=PICTURES / "rocket-mask.png")
likewise.sheet({**result.inputs, "result": result}, height=260).save("fill.jpg", force=True)
