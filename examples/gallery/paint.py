"""Texture-by-numbers."""

from pathlib import Path

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

result = likewise.paint(
    PICTURES / "garden-labels.png", PICTURES / "garden.jpg", PICTURES / "garden-plan.png"
)
likewise.sheet({**result.inputs, "result": result}, height=240).save("paint.jpg", force=True)
