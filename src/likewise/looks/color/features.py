"""What is compared when the photo's cells look for their like in the references."""

from collections.abc import Sequence

import numpy as np

from likewise.arrays import Floats, Shape
from likewise.image.resample import blur, resize
from likewise.looks.color.view import View
from likewise.vision.edge_aware import smooth, steps
from likewise.vision.features import embed

# Weights of: lightness, its surroundings, texture, direction, height in the frame, and
# lightness and texture over the cell's whole region, and over a wide neighbourhood.
ALONE = 1.5, 0.3, 4.0, 0.6, 0.3, 8.0, 4.0
BESIDE_MEANING = 2.2, 0.0, 1.5, 0.2, 0.2, 2.0, 0.0
_LAYER_SHARES = 0.2, 0.6, 0.2
_COMPONENTS = 96


def appearance(lightness: Floats, cells: Shape, weights: Sequence[float]) -> Floats:
    """Lightness and texture at several scales."""
    grey = lightness / 100
    tone, finer = resize(grey, cells), grey
    near: list[Floats] = []
    around: list[Floats] = []
    for sigma in 0.8, 1.6, 3.2, 6.4:
        coarser = blur(grey, sigma)
        energy, finer = resize(np.abs(finer - coarser), cells), coarser
        # Film grain is everywhere, so it shows as the least energy that any place has.
        grain = np.float32(0.8 * np.quantile(blur(energy, 1.5), 0.03))
        for found, pooling in (near, max(0.7, sigma / 4)), (around, 3):
            found.append(
                np.sqrt(np.sqrt(np.maximum(blur(energy, pooling) ** 2 - grain**2, 0)) + 0.002)
            )
    directions = []
    for sigma in 1, 3:
        down, across = (
            blur(resize(np.abs(slope), cells), 2)
            for slope in np.gradient(blur(grey, sigma), axis=(0, 1))
        )
        directions.append((across - down) / (across + down + 0.002))
    texture = np.concatenate(near, 2)
    down, across = (np.exp(step / -3) for step in steps(100 * blur(tone, 0.5)))
    parts = (
        tone,
        blur(tone, 6),
        np.concatenate(near + around, 2),
        np.concatenate(directions, 2),
        np.broadcast_to(np.linspace(0, 1, cells[0])[:, None, None], tone.shape),
        smooth(np.concatenate([tone / 4, texture], 2), np.ones_like(tone), (down, across), 8),
        blur(texture, 8),
    )
    weighted = [part * weight for part, weight in zip(parts, weights, strict=True) if weight]
    return np.concatenate(weighted, 2, dtype=np.float32)


def meanings(views: Sequence[View]) -> list[Floats]:
    """DINOv2's features at each view's cells."""
    grids = embed([v.meaning for v in views if v.meaning is not None], _LAYER_SHARES, _COMPONENTS)
    return [resize(grid, view.cells) for grid, view in zip(grids, views, strict=True)]
