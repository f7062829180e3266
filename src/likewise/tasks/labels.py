"""Label maps as people paint them: soft-edged, graded, or saved as JPEG."""

from dataclasses import dataclass

import cv2
import numpy as np

from likewise.arrays import Floats, Pixels, to_float
from likewise.image.color import thinned

# Distances are the largest difference in any channel, as shares of the maps' range.
_FLAT = 0.1  # between neighbouring pixels inside a label; more is an edge, or ringing
_FOREIGN = 0.2  # from every colour of the example, for a colour to be a label of its own
_BINS = 24
_LEAST_AREA = 12  # flat pixels; fewer are an accident of blending
_MOST_REPORTED = 8


@dataclass(frozen=True)
class MissingLabel:
    color: Floats
    nearest: Floats
    """The example's label that is most like it."""
    share: float


def replace_missing(example: Pixels, wanted: Pixels) -> tuple[Pixels, list[MissingLabel]]:
    """`wanted`, with each label that `example` lacks changed to the nearest one that it has.

    Left alone, such a label would match some blend along the example's edges, and smear.
    """
    example_sample, sample = (to_float(thinned(p, 1 << 20)) for p in (example, wanted))
    span = max(example_sample.max(), sample.max()) - min(example_sample.min(), sample.min())
    span = max(span, 1 / 255)
    present, _ = _common_colors(example_sample.reshape(-1, example.shape[2]), span, 1)
    labels, _ = _common_colors(_flat_pixels(example_sample, span), span, _LEAST_AREA)
    labels = labels if len(labels) else present
    colors, areas = _common_colors(_flat_pixels(sample, span), span, _LEAST_AREA)
    missing: list[MissingLabel] = []
    for color in colors[np.argsort(-areas, kind="stable")]:
        seen = np.array([*present, *(label.color for label in missing)]) if missing else present
        if _gaps(seen, color).min() > _FOREIGN * span and len(missing) < _MOST_REPORTED:
            nearest = labels[((labels - color) ** 2).sum(1).argmin()]
            wanted = to_float(wanted)
            region = _gaps(wanted, color) < _FOREIGN * span * 0.75
            wanted = np.where(region[..., None], nearest, wanted)
            missing.append(MissingLabel(color, nearest, float(region.mean())))
    return wanted, missing


def _gaps(colors: Floats, color: Floats) -> Floats:
    gaps: Floats = np.abs(colors - color).max(-1)
    return gaps


def _flat_pixels(pixels: Floats, span: float) -> Floats:
    spread = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    flat = np.logical_and.reduce(np.moveaxis(np.atleast_3d(spread) < _FLAT * span, 2, 0))
    return pixels.reshape(-1, pixels.shape[2]).compress(flat.ravel(), 0)


def _common_colors(colors: Floats, span: float, least: int) -> tuple[Floats, Floats]:
    """The mean and the count of each bin of colour that holds at least `least` pixels."""
    keys = np.zeros(len(colors), np.int32)
    for channel in colors.T:
        keys = keys * (_BINS + 1) + ((channel - channel.min(initial=1)) * (_BINS / span)).astype(
            np.int32
        ).clip(0, _BINS)
    counts = np.bincount(keys, minlength=1)
    kept = counts >= least
    sums = np.stack([np.bincount(keys, channel, len(counts))[kept] for channel in colors.T], 1)
    return (sums / counts[kept, None]).astype(np.float32), counts[kept].astype(np.float32)
