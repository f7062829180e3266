"""Least squares, and piecewise-linear curves."""

import numpy as np

from likewise.arrays import Array

NEAR_CLIP = 2.5 / 255


def moments(features: Array, targets: Array, weights: Array | None = None) -> tuple[Array, Array]:
    """The two sides of the normal equations, for (samples, features) and (samples, ...)."""
    if weights is not None:
        roots = np.sqrt(weights).astype(features.dtype)
        features, targets = features * roots[:, None], (targets.T * roots).T
    return (features.T @ features).astype(float), (
        features.T @ targets.astype(features.dtype)
    ).astype(float)


def ridge(gram: Array, right: Array, penalty: Array | float) -> Array:
    """Solve the normal equations with `penalty`, a number, a diagonal or a matrix, added."""
    if np.ndim(penalty) < 2:
        penalty = np.eye(gram.shape[-1]) * penalty
    return np.linalg.solve(gram + penalty, right)


def robust_weights(predicted: Array, target: Array) -> Array:
    """A weight for each sample, given a first prediction that has not been clipped.

    A clipped target only says "at least this much", so it has no weight where the prediction
    agrees. Outliers, such as a retouched spot or a caption, have little.
    """
    agreed = ((predicted > 1) & (target > 1 - NEAR_CLIP)) | ((predicted < 0) & (target < NEAR_CLIP))
    misses = np.abs(predicted - target)
    usual = np.quantile(misses[~agreed][::7], 0.8) if not agreed.all() else 0
    weights: Array = ~agreed / (1 + (misses / np.float32(4 * usual + 2 / 255)) ** 2)
    return weights


def unclipped(target: Array) -> Array:
    """Weights for a first fit. Clipped samples keep a little, in case there are no others."""
    return np.where(
        (target > NEAR_CLIP) & (target < 1 - NEAR_CLIP), np.float32(1), np.float32(1e-3)
    )


def locate(values: Array, knots: int) -> tuple[Array, Array]:
    """The segment of each value among even knots on 0 to 1, and how far along it lies."""
    position = values * (knots - 1)
    segment = position.clip(0, knots - 2).astype(np.intp)
    return segment, position - segment.astype(position.dtype)


def evaluate(curve: Array, values: Array) -> Array:
    """A curve at `values`. Past its ends it goes straight on."""
    segment, along = locate(values, len(curve))
    heights: Array = curve[segment] + along * np.diff(curve)[segment]
    return heights


def tent_basis(values: Array, knots: int) -> Array:
    """(samples, knots): the basis whose weights are a curve's heights."""
    segment, along = locate(values, knots)
    basis = np.zeros((len(values), knots), np.float32)
    rows = np.arange(len(values))
    basis[rows, segment], basis[rows, segment + 1] = 1 - along, along
    return basis


def bending(knots: int, order: int = 2) -> Array:
    """The penalty matrix on a curve's second differences, or those of another order."""
    differences = np.diff(np.eye(knots), order, axis=0)
    return differences.T @ differences


def fit_curve(values: Array, target: Array, weights: Array, knots: int, stiffness: float) -> Array:
    """The curve through the samples, straight where there are none."""
    segment, along = locate(values, knots)
    low, high = weights * (1 - along), weights * along

    def total(at: Array, amounts: Array) -> Array:
        return np.bincount(at, amounts, knots)

    shared = total(segment, low * along)[:-1]
    gram = np.diag(total(segment, low * (1 - along)) + total(segment + 1, high * along))
    gram += np.diag(shared, 1) + np.diag(shared, -1)
    right = total(segment, low * target) + total(segment + 1, high * target)
    faint = 1e-7  # toward the identity, which decides only when the samples are all one value
    penalty = stiffness * bending(knots) + faint * np.eye(knots)
    return ridge(gram, right + faint * np.linspace(0, 1, knots), penalty)


def polynomial(colors: Array) -> Array:
    """Terms to the second degree, and cubes, of (samples, 3) colours."""
    centred = colors - np.float32(0.5)
    squares = centred * centred
    products = centred * np.roll(centred, 1, 1)
    return np.concatenate(
        [np.ones_like(colors[:, :1]), centred, squares, products, squares * centred], 1
    )
