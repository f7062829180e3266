"""Two views of one scene, related plane by plane through keypoints (SIFT and RANSAC)."""

from collections.abc import Iterator

import cv2
import numpy as np

from likewise.arrays import Array
from likewise.runtime.job import Job

_KEYPOINTS, _LEAST_CONTRAST = 2000, 0.02
_RATIO = 0.8  # Lowe's test: how much nearer than the second the best match must be
_LEAST_MATCHES, _MOST_PLANES = 14, 3
_TOLERANCE = 4.0  # pixels


def homographies(grey: Array, other: Array, job: Job) -> Iterator[Array]:
    """From the first grey picture to the other, for each surface that enough keypoints agree on."""
    (points, features), (other_points, other_features) = job.map(
        lambda image: cv2.SIFT.create(
            _KEYPOINTS, contrastThreshold=_LEAST_CONTRAST
        ).detectAndCompute(image, None),
        (grey, other),
    )
    if min(len(points), len(other_points)) < _LEAST_MATCHES:
        return
    pairs = np.array(
        [
            (points[best.queryIdx].pt, other_points[best.trainIdx].pt)
            for best, second in cv2.BFMatcher().knnMatch(features, other_features, 2)
            if best.distance < _RATIO * second.distance
        ]
    )
    if len(pairs):  # one keypoint must not vouch for many
        pairs = pairs[np.unique(pairs[:, 1].round(), axis=0, return_index=True)[1]]
    for _ in range(_MOST_PLANES):
        if len(pairs) < _LEAST_MATCHES:
            return
        plane, agree = cv2.findHomography(pairs[:, 0], pairs[:, 1], cv2.RANSAC, _TOLERANCE)
        if plane is None or agree.sum() < _LEAST_MATCHES:
            return
        yield plane
        pairs = pairs[agree[:, 0] == 0]
