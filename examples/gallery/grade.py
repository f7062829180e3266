"""Learn a photographer's edit once, keep it, and use it again."""

from pathlib import Path

import likewise

PICTURES = Path(__file__).parents[1] / "pictures"

look = likewise.learn(PICTURES / "astronaut.jpg", PICTURES / "astronaut-graded.jpg")
look.save("warm.likewise", force=True)
look.save("warm.cube", force=True)
print(*look.notices, sep="\n")

result = likewise.Filter.load("warm.likewise").apply(PICTURES / "coffee.jpg")
likewise.sheet({**look.inputs, **result.inputs, "result": result}, height=220).save(
    "grade.jpg", force=True
)
