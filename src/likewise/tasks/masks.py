"""Masks as people make them."""

import numpy as np

from likewise.arrays import Mask, white
from likewise.image.picture import Picture
from likewise.options import check_same_size

_FAINTEST, _JPEG_RINGING = 0.02, 0.25


def marked(mask: Picture, picture: Picture) -> Mask:
    """What is light on dark, or painted on a transparent layer.

    A soft edge counts to its faint end, since what is to go still shows there.
    """
    check_same_size(picture, mask)
    values = np.maximum.reduce(np.moveaxis(mask.color, 2, 0))
    if mask.alpha is not None:
        clear = mask.alpha[..., 0] < mask.alpha.max() / 2
        values = (
            mask.alpha[..., 0] if clear.mean() > 0.02 or not mask.alpha.any() else values * ~clear
        )
    if values.dtype.kind == "u" and values.max() == 1:  # ones and zeros
        return np.asarray(values > 0)
    full, floor = white(values.dtype), values.min() if values.min() < values.max() / 2 else 0
    return np.asarray(values > floor + full * (_JPEG_RINGING if mask.lossy else _FAINTEST))
