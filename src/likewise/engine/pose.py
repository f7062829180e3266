"""An example flipped or turned, to serve as a further source."""

from typing import NamedTuple

import numpy as np

from likewise.arrays import Array, Shape


class Pose(NamedTuple):
    example: int = 0
    flipped: bool = False
    """Left for right, before any turn."""
    turns: int = 0
    """Quarter turns anticlockwise."""

    def of(self, array: Array) -> Array:
        return np.rot90(array[:, ::-1] if self.flipped else array, self.turns)

    def unposed(self, shape: Shape) -> Shape:
        """The example's shape, given the source's."""
        return (shape[1], shape[0]) if self.turns % 2 else shape

    def vector(self, right: Array, up: Array) -> tuple[Array, Array]:
        """Where a direction in the example points in the source."""
        right = -right if self.flipped else right
        for _ in range(self.turns):
            right, up = -up, right
        return right, up


def poses(examples: int, flip: bool, rotate: bool) -> tuple[Pose, ...]:
    """With flips alone, a half turn is there too: it is both flips at once."""
    turns = (0, 1, 2, 3) if rotate else (0, 2) if flip else (0,)
    return tuple(
        Pose(example, flipped, turn)
        for example in range(examples)
        for flipped in (False, True)[: 1 + flip]
        for turn in turns
    )
