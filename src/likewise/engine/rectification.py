"""An example that was seen in perspective, and is used as if seen square on."""

from typing import NamedTuple

import numpy as np

from likewise.arrays import Array, Shape


class Rectification(NamedTuple):
    matrix: Array
    """The homography from the x and y of a pixel as it is used to those in the example."""
    example_shape: Shape

    def in_example(self, y: Array, x: Array) -> tuple[Array, Array]:
        across, down, depth = np.tensordot(self.matrix, [x, y, np.ones_like(x)], 1)
        return down / depth, across / depth

    def turn(self, shape: Shape) -> float:
        """In radians: how far anticlockwise it turns the middle of the example."""
        y, x = self.in_example(*(np.array(shape)[:, None] / 2 + [[0, 0, 1], [0, 1, 0]]))
        return float(np.arctan2(y[1] - y[0] - x[2] + x[0], x[1] - x[0] + y[2] - y[0]))
