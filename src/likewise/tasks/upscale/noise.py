"""How much of a picture's finest detail is noise, or JPEG's doing, and must not be sharpened."""

from itertools import product

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from likewise.arrays import Array, Floats

_CROP, _BLOCK = 384, 8
_HARMLESS = 1.2 / 255


def noise_level(grey: Floats) -> float:
    """The root mean square of the errors in a plane, or 0 if they are too slight to matter."""
    if min(grey.shape) < 4 * _BLOCK:
        return 0.0
    level = max(_jpeg_error(grey), _white_noise(grey))
    return float(np.sqrt(level**2 - _HARMLESS**2)) if level > _HARMLESS else 0.0


def _jpeg_error(grey: Floats) -> float:
    """Saving a JPEG again changes it little, unless it is first moved off its grid of blocks."""

    def error(pixels: Array, quality: int) -> float:
        saved = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
        return float(
            np.sqrt(np.mean((np.asarray(cv2.imdecode(saved, 0), np.float32) - pixels) ** 2))
        )

    top, left = (max(length - _CROP, 0) // 2 // _BLOCK * _BLOCK for length in grey.shape)
    crop = (grey[top : top + _CROP, left : left + _CROP].clip(0, 1) * 255 + 0.5).astype(np.uint8)
    grids = set(product(*((0, length % _BLOCK) for length in grey.shape)))  # if turned upright
    findings = []
    for quality in range(20, 96, 5):
        moved = error(crop[3:, 5:], quality) + 0.3
        findings += [((error(crop[y:, x:], quality) + 0.3) / moved, moved) for y, x in grids]
    ratio, moved = min(findings)
    return 1.1 * moved / 255 if ratio < 0.75 else 0.0


def _white_noise(grey: Floats) -> float:
    """Noise gives plain patches as much variance in every direction; detail does not."""
    step = max(1, int((grey.size / 20_000) ** 0.5))
    patches = sliding_window_view(grey, (6, 6))[::step, ::step].reshape(-1, 36)
    patches = patches[(patches.min(1) > 0.01) & (patches.max(1) < 0.99)]
    if len(patches) < 500:
        return 0.0
    spreads = patches.var(1)
    variances = np.linalg.eigvalsh(np.cov(patches[spreads <= np.median(spreads)].T))
    return float(np.sqrt(max(variances[6], 0))) if variances[18] < 1.5 * variances[3] else 0.0
