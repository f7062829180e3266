"""Measures of a neighbourhood that no weighted sum of it can give.

A filter that is not linear is fitted as a weighted sum of a few of these and a linear kernel.
None looks further than `samples.REACH`. Saved filters refer to them by position, so a new one
goes at the end.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from likewise.arrays import Array, Floats


def _median(planes: Floats, sizes: tuple[int, ...]) -> Array:
    ranked: Array = planes
    for size in sizes:
        ranked = cv2.medianBlur(ranked, size)
    change: Array = np.atleast_3d(ranked) - planes
    return change


def _extreme(planes: Floats, operation: int, radius: int) -> Array:
    window = np.ones((2 * radius + 1,) * 2, np.uint8)
    return np.atleast_3d(cv2.morphologyEx(planes, operation, window)) - planes


def _slope(planes: Floats, across: int, down: int) -> Array:
    return np.abs(np.atleast_3d(cv2.Sobel(planes, -1, across, down, scale=1 / 8)))


def _steepness(planes: Floats) -> Array:
    steepness: Array = np.sqrt(_slope(planes, 1, 0) ** 2 + _slope(planes, 0, 1) ** 2)
    return steepness


def _detail(planes: Floats, sigma: float) -> Array:
    return planes - np.atleast_3d(cv2.GaussianBlur(planes, (2 * int(3 * sigma) + 1,) * 2, sigma))


def _faint_detail(planes: Floats, sigma: float, limit: float) -> Array:
    return _detail(planes, sigma).clip(-limit, limit)


def _like_neighbours(planes: Floats, radius: int, tolerance: float) -> Array:
    """The mean of the neighbours of a similar value, less the pixel (a bilateral filter)."""
    return np.atleast_3d(cv2.bilateralFilter(planes, 2 * radius + 1, tolerance, radius)) - planes


class Term(NamedTuple):
    of: Callable[[Floats], Array]
    reach: int
    """How far from a pixel it looks."""


TERMS = (
    *(
        Term(partial(_median, sizes=sizes), sum(size // 2 for size in sizes))
        for sizes in ((3,), (5,), (5, 5), (5, 5, 5, 5))
    ),
    *(
        Term(partial(_extreme, operation=operation, radius=radius), passes * radius)
        for operation, passes in (
            (cv2.MORPH_ERODE, 1),
            (cv2.MORPH_DILATE, 1),
            (cv2.MORPH_OPEN, 2),
            (cv2.MORPH_CLOSE, 2),
        )
        for radius in (1, 2, 3)
    ),
    Term(partial(_slope, across=1, down=0), 1),
    Term(partial(_slope, across=0, down=1), 1),
    Term(_steepness, 1),
    *(
        Term(partial(lambda p, sigma: np.abs(_detail(p, sigma)), sigma=sigma), int(3 * sigma))
        for sigma in (0.7, 1.5, 2.5)
    ),
    *(
        Term(partial(_faint_detail, sigma=sigma, limit=limit), 3 * sigma)
        for sigma in (1, 2)
        for limit in (0.01, 0.03, 0.1)
    ),
    *(
        Term(partial(_like_neighbours, radius=radius, tolerance=t), radius)
        for radius in (2, 4)
        for t in (0.06, 0.15, 0.35)
    ),
)
