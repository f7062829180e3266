"""Masks as people make them."""

import numpy as np

from likewise.arrays import Mask, white
from likewise.image.alpha import is_opaque
from likewise.image.picture import Picture
from likewise.options import check_same_size


def marked(mask: Picture, picture: Picture) -> Mask:
    """What is light on dark, or painted on a transparent layer, by at least half."""
    check_same_size(picture, mask)
    if mask.alpha is not None and not is_opaque(mask):
        values = mask.alpha[..., 0]
    else:
        values = np.maximum.reduce(np.moveaxis(mask.color, 2, 0))
    # Half of its own brightest, so that ones and zeros serve. A flat dark grey marks nothing.
    top = values.max() if values.min() < values.max() / 2 else white(values.dtype)
    return np.asarray(values > top / 2)
