"""Where the reference shows the very same things: its colours, laid over the photo.

Two guesses at the geometry, none and a homography from keypoints, are each refined by optical
flow. A pixel is trusted as far as its surroundings then look the same and the flow agrees with
its own reverse. For two different scenes that is nowhere.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from likewise.arrays import Array, Floats, to_depth
from likewise.image.resample import blur
from likewise.runtime.job import Job
from likewise.tasks.colorize.view import View

_LEAST_MATCHES = 14
_MOST_PLANES = 3
_WINDOW = 3.0


def overlay(photo: View, reference: View, job: Job) -> tuple[Floats, Floats] | None:
    """The reference's chroma in the photo's frame and the trust in it, 0 to 1, if one scene."""
    grey, other = (to_depth(view.stretched(), np.dtype(np.uint8)) for view in (photo, reference))
    planes = list(_homographies(grey, other, job))
    if not planes:
        return None
    planes.append(np.diag([*np.divide(reference.shape, photo.shape)[::-1], 1]))
    layers = np.concatenate([reference.lightness, reference.chroma, reference.opacity], 2)
    chromas, trusts = zip(
        *job.map(lambda plane: _follow(photo, grey, other, layers, plane), planes), strict=True
    )
    weights = np.array(trusts) ** 4 + 1e-12
    return (np.array(chromas) * weights).sum(0) / weights.sum(0), np.max(trusts, 0)


def _homographies(grey: Array, other: Array, job: Job) -> Iterator[Array]:
    """From the photo to the reference, for each surface that enough keypoints agree on."""
    (points, features), (other_points, other_features) = job.map(
        lambda image: cv2.SIFT.create(2000, contrastThreshold=0.02).detectAndCompute(image, None),
        (grey, other),
    )
    if min(len(points), len(other_points)) < _LEAST_MATCHES:
        return
    pairs = np.array(
        [
            (points[best.queryIdx].pt, other_points[best.trainIdx].pt)
            for best, second in cv2.BFMatcher().knnMatch(features, other_features, 2)
            if best.distance < 0.8 * second.distance
        ]
    )
    if len(pairs):  # one keypoint must not vouch for many
        pairs = pairs[np.unique(pairs[:, 1].round(), axis=0, return_index=True)[1]]
    for _ in range(_MOST_PLANES):
        if len(pairs) < _LEAST_MATCHES:
            return
        plane, agree = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, 4.0)
        if plane is None or agree.sum() < _LEAST_MATCHES:
            return
        yield plane
        pairs = pairs[agree[:, 0] == 0]


def _follow(
    photo: View, grey: Array, other: Array, layers: Floats, plane: Array
) -> tuple[Floats, Floats]:
    height, width = photo.shape
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    warped = cv2.warpPerspective(
        other, plane, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)
    search.setPatchStride(4)
    forward, backward = (
        search.calc(first, second, np.empty(0, np.float32))
        for first, second in ((grey, warped), (warped, grey))
    )
    places = np.indices((height, width), np.float32)[::-1].transpose(1, 2, 0) + forward
    astray = ((forward + cv2.remap(backward, places, None, cv2.INTER_LINEAR)) ** 2).sum(
        2, keepdims=True
    )
    laid = cv2.remap(layers, cv2.perspectiveTransform(places, plane), None, cv2.INTER_LINEAR)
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
