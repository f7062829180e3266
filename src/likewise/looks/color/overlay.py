"""Where the reference shows the very same things: its colours, laid over the photo.

Two guesses at the geometry, none and a homography from keypoints, are each refined by optical
flow. A pixel is trusted as far as its surroundings then look the same and the flow agrees with
its own reverse. For two different scenes that is nowhere.
"""

import cv2
import numpy as np

from likewise.arrays import Array, Floats, to_depth
from likewise.image.resample import blur
from likewise.looks.color.view import View
from likewise.runtime.job import Job
from likewise.vision.flow import destinations, flow, inconsistency, sample
from likewise.vision.homography import homographies

_WINDOW = 3.0


def overlay(photo: View, reference: View, job: Job) -> tuple[Floats, Floats] | None:
    """The reference's chroma in the photo's frame and the trust in it, 0 to 1, if one scene."""
    grey, other = (to_depth(view.stretched(), np.dtype(np.uint8)) for view in (photo, reference))
    planes = list(homographies(grey, other, job))
    if not planes:
        return None
    planes.append(np.diag([*np.divide(reference.shape, photo.shape)[::-1], 1]))
    layers = np.concatenate([reference.lightness, reference.chroma, reference.opacity], 2)
    chromas, trusts = zip(
        *job.map(lambda plane: _follow(photo, grey, other, layers, plane), planes), strict=True
    )
    weights = np.array(trusts) ** 4 + 1e-12
    return (np.array(chromas) * weights).sum(0) / weights.sum(0), np.max(trusts, 0)


def _follow(
    photo: View, grey: Array, other: Array, layers: Floats, plane: Array
) -> tuple[Floats, Floats]:
    height, width = photo.shape
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(
        other, plane, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    forward = flow(grey, warped)
    astray = inconsistency(forward, flow(warped, grey))
    laid = sample(
        layers, cv2.perspectiveTransform(destinations(forward), plane), cv2.BORDER_CONSTANT
    )
    inside = cv2.erode(laid[..., 3], np.ones((3, 3), np.uint8))[..., None]

    ours, theirs = blur(photo.lightness, 0.8), blur(laid[..., :1].copy(), 0.8)
    our_mean, their_mean = blur(ours, _WINDOW), blur(theirs, _WINDOW)
    spreads = blur(ours**2, _WINDOW) - our_mean**2, blur(theirs**2, _WINDOW) - their_mean**2
    shared = blur(ours * theirs, _WINDOW) - our_mean * their_mean
    # Flat in both counts for something, though less than the same detail in both.
    likeness = (shared + 0.8) / (np.sqrt(np.abs(spreads[0] * spreads[1])) + 1.0)
    trust = ((likeness - 0.5) / 0.4).clip(0, 1) * inside / (1 + astray / 4)

    # Where the exposure differs, so does chroma; what then still differs is another object.
    levels = (their_mean[::3, ::3] / 5).clip(0, 20).astype(int).ravel()
    weights = trust[::3, ::3].ravel() ** 2 + 1e-6
    shifts = np.bincount(levels, weights * (our_mean - their_mean)[::3, ::3].ravel(), 21) / (
        np.bincount(levels, weights, 21) + 1e-9
    )
    expected = theirs + np.interp(theirs, np.arange(21) * 5 + 2.5, shifts).astype(np.float32)
    trust /= 1 + blur((ours - expected) ** 2, 1.5) / 8**2
    gain = ((our_mean + 16) / (their_mean + 16)).clip(0.5, 2) ** 0.7
    return laid[..., 1:3] * gain, trust * np.sqrt(blur(trust, 4 * _WINDOW))
