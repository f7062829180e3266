"""A photo given the tone and colour of another."""

from pathlib import Path

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

result = likewise.grade(PICTURES / "cat.jpg", like=PICTURES / "astronaut-graded.jpg")
likewise.sheet({**result.inputs, "result": result}, height=280).save("like.jpg", force=True)
