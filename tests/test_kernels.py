"""Each kernel against a slow and obvious version."""

import numpy as np
import pytest
from helpers import noise

from likewise.classic import kdtree
from likewise.engine.distance import patch_distance
from likewise.engine.index import (
    Tree,
    blank_columns,
    build_tree,
    describe,
    feature_count,
    find_leaves,
    sample_corners,
    sum_columns,
)
from likewise.engine.lattice import Lattice
from likewise.engine.matches import ROW
from likewise.engine.packing import Packing
from likewise.engine.plane import Plane, halve
from likewise.engine.problem import Guide
from likewise.engine.pyramid import Level, whole_patches
from likewise.engine.vote import vote
from likewise.fit import regression, spatial_fit
from likewise.fit.color_map import GRID, ColorMap
from likewise.fit.samples import CORE, REACH
from likewise.fit.spatial import SIDE
from likewise.fit.terms import TERMS
from likewise.runtime.kernels.cache import BOUNDS_CHECKED
from likewise.runtime.kernels.jit import kernel
from likewise.runtime.kernels.lanes import exponential
from likewise.runtime.kernels.signature import Bytes1, Floats1, Floats2, Unsigned1

pytestmark = pytest.mark.kernels


def plane_of(pixels):
    plane = Plane.blank(pixels.shape[:2], pixels.shape[2])
    plane.pixels[...] = pixels
    return plane


@kernel
def distance(
    source: Bytes1,
    at: int,
    stride: int,
    target: Bytes1,
    target_at: int,
    target_stride: int,
    rows: int,
    row_bytes: int,
    weights: Bytes1,
) -> int:
    return patch_distance(
        source, at, stride, target, target_at, target_stride, rows, row_bytes, weights
    )


@kernel
def leaves_of_row(
    tree: Tree,
    flat: Bytes1,
    stride: int,
    channels: int,
    columns: Floats1,
    features: Floats2,
    flat_features: Floats1,
    leaves: Unsigned1,
):
    sum_columns(flat, 0, stride, stride, 5, columns)
    for x in range(len(leaves)):
        describe(columns, x * channels, channels, 5, features[x], 0)
    find_leaves(tree, flat_features, features.shape[1], len(leaves), leaves)


@pytest.mark.parametrize("size", [3, 5, 9, 31])
@pytest.mark.parametrize("channels", [1, 2, 3, 7, 16, 40])
def test_distance(size, channels):
    source, target = plane_of(noise(40, 37, channels)), plane_of(noise(33, 35, channels, seed=1))
    if size == 31:  # the largest sums there can be
        source.pixels[...], target.pixels[...] = 255, 0
    y, x = 40 - size, 37 - size
    gaps = source.pixels[y:, x:].astype(int) - target.pixels[1 : 1 + size, 2 : 2 + size]
    places = source.flat, y * source.stride + x * channels, source.stride
    places += target.flat, target.stride + 2 * channels, target.stride, size, size * channels
    assert distance(*places, target.flat[:0]) == (gaps**2).sum()
    weights = plane_of(noise(33, 35, channels, seed=2) % 129)
    scaled = np.floor(abs(gaps) * weights.pixels[1 : 1 + size, 2 : 2 + size] / 128 + 0.5)
    assert distance(*places, weights.flat) == (scaled**2).sum()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize(
    ("size", "step", "channels"), [(5, 2, 3), (5, 1, 1), (3, 2, 11), (7, 2, 4)]
)
@pytest.mark.parametrize("wrap", [(False, False), (True, True), (False, True)])
def test_vote(job, dtype, size, step, channels, wrap):
    source, shape = noise(15, 14, channels, dtype=dtype), (13, 18)
    lattice = Lattice.over(shape, size, step, wrap)
    rng = np.random.default_rng(1)
    tops, lefts = (rng.integers(0, length - size + 1, lattice.shape) for length in (15, 14))
    window = np.outer(lattice.rows.window, lattice.rows.window)[..., None]
    sums, weights = np.zeros((*shape, channels)), np.zeros((*shape, 1))
    for i, j in np.ndindex(lattice.shape):
        rows = (lattice.rows.corners[i] + np.arange(size)) % shape[0]
        place = np.ix_(rows, (lattice.columns.corners[j] + np.arange(size)) % shape[1])
        sums[place] += window * source[tops[i, j] :, lefts[i, j] :][:size, :size]
        weights[place] += window
    made = np.empty((*shape, channels), dtype)
    vote(lattice, (tops * ROW + lefts).astype(np.uint32), source, made, None, job)
    assert np.abs(made - sums / weights).max() < (1e-5 if dtype == np.float32 else 0.52)


def test_halving(job):
    pixels = noise(11, 9, 10)
    padded = np.pad(pixels, ((0, 1), (0, 1), (0, 0)), "edge")
    means = padded.reshape(6, 2, 5, 2, 10).mean((1, 3))
    assert np.array_equal(halve(plane_of(pixels), job).pixels, np.floor(means + 0.5))


def test_packed_distance_is_the_weighted_distance(job):
    style, guide = noise(20, 20, 3), noise(20, 20, 2, dtype=np.uint16, seed=1)
    packing, plane = Packing.of([Guide(1), Guide(3, 0.25, 0.5)], [3, 2]), Plane.blank((20, 20), 5)
    packing.pack([style, guide], plane, 0, job)
    packed, guide = plane.pixels.astype(float), guide.clip(0.25 * 65535, 0.5 * 65535)
    expected = (np.diff(style.astype(float), axis=0) ** 2).sum() / 3
    expected += (np.diff(guide / 257, axis=0) ** 2).sum() * 3 / 2
    assert (np.diff(packed, axis=0) ** 2).sum() / packing.unit == pytest.approx(expected, rel=0.003)


def test_whole_patches():
    mask = noise(12, 14) > 12
    expected = np.zeros_like(mask)
    for y, x in np.ndindex(10, 12):
        expected[y, x] = mask[y : y + 3, x : x + 3].all()
    assert np.array_equal(whole_patches(mask, 3), expected)


@pytest.mark.parametrize("channels", [2, 10])
def test_every_patch_falls_in_its_own_small_leaf(job, channels):
    level = Level(plane := plane_of(noise(30, 30, channels)), None, plane)
    tree = build_tree(level, 5, sample_corners(level, 5, 10_000, np.random.default_rng(0)))
    features, leaves = np.empty((26, feature_count(channels)), np.float32), np.empty(26, np.uint32)
    scratch = blank_columns(30, channels), features, features.ravel(), leaves
    for y, x in np.ndindex(26, 26):
        leaves_of_row(tree, plane.flat[y * plane.stride :], plane.stride, channels, *scratch)
        low, high = tree.bounds[leaves[x]]
        assert y * ROW + x in tree.members[low:high]
        assert high - low < 40


@pytest.mark.parametrize("dimensions", [1, 9, 20])
def test_exact_search(job, dimensions):
    points = (noise(3000, dimensions) // 16).astype(np.float32)  # coarse, so that some repeat
    queries = (noise(300, dimensions, seed=1) // 12).astype(np.float32)
    distances = ((queries[:, None] - points) ** 2).sum(2)
    found = kdtree.nearest_points(kdtree.build(points, 20), queries, job)
    assert np.array_equal(distances[np.arange(300), found], distances.min(1))


def test_color_map():
    inner, outer = noise(3, 3, 9, dtype=np.float32) / 3, noise(3, 256, dtype=np.float32)
    correction = noise(GRID, GRID, GRID, 3, dtype=np.float32)
    colors = noise(50, 3, dtype=np.float32, seed=2)
    knots = np.linspace(0, 1, GRID)
    for color, mapped in zip(
        colors, ColorMap(inner, outer, correction)(colors, clip=False), strict=True
    ):
        weights = [(1 - np.abs(knots - value) * (GRID - 1)).clip(0) for value in color]
        expected = np.einsum("r,g,b,rgbc->c", *weights, correction)
        for c in range(3):
            mixed = sum(np.interp(color[k], np.linspace(0, 1, 9), inner[c, k]) for k in range(3))
            expected[c] += np.interp(mixed, np.linspace(0, 1, 256), outer[c])
        assert mapped == pytest.approx(expected, abs=1e-4)


@kernel
def exponentials(powers: Floats1, made: Floats1) -> int:
    for n in range(len(powers)):
        made[n] = exponential(powers[n])
    return len(powers)


def test_exponential():
    powers = np.linspace(-80, 80, 9999, dtype=np.float32)
    assert exponentials(powers, made := np.empty_like(powers)) == 9999
    assert made == pytest.approx(np.exp(powers.astype(float)), rel=1e-5, abs=0)


@pytest.mark.parametrize(
    "given",
    [
        [np.zeros(4)],
        [np.zeros(4, np.int32)],
        [np.zeros(4, ">f4")],
        [np.zeros((2, 2), "f4")],
        [np.zeros(8, "f4")[::2]],
        [[0.0] * 4],
        [],
        [np.zeros(4, "f4")] * 2,
    ],
)
def test_a_kernel_refuses_what_does_not_fit_its_signature(given):
    with pytest.raises((TypeError, ValueError)):
        exponentials(*given, made := np.zeros(8, "f4"))
    assert not made.any()


@pytest.mark.skipif(not BOUNDS_CHECKED, reason="needs NUMBA_BOUNDSCHECK=1")
def test_checked_kernels_notice_an_overrun():
    with pytest.raises(IndexError, match="exponentials"):
        exponentials(np.zeros(9, "f4"), np.zeros(16, "f4")[:8])


def test_curves():
    curve, values = noise(9, dtype=np.float32), noise(500, seed=1, dtype=np.float32)
    heights = np.interp(values, np.linspace(0, 1, 9), curve)
    assert regression.evaluate(curve, values) == pytest.approx(heights, abs=1e-6)
    weights = noise(500, seed=2, dtype=np.float32)
    assert regression.fit_curve(values, heights, weights, 9, 1e-9) == pytest.approx(curve, abs=1e-3)


def test_taps_and_their_features_agree_with_slices():
    planes, taps = (
        noise(2, 3, *[CORE + 2 * REACH] * 2, dtype=np.float32),
        noise(SIDE, SIDE, dtype=np.float32),
    )
    windows = np.lib.stride_tricks.sliding_window_view(planes, (SIDE, SIDE), (2, 3))
    gaps = windows - windows[..., REACH, REACH, None, None]
    gaps = gaps.swapaxes(0, 1).reshape(3, -1, SIDE * SIDE)
    change = np.zeros(gaps.shape[:2], np.float32)
    spatial_fit._add_taps(planes, taps, change)
    assert change == pytest.approx(gaps @ taps.ravel(), abs=1e-3)
    others, chosen = noise(*change.shape, 4, dtype=np.float32), np.arange(0, change.shape[1], 7)
    slopes = noise(len(chosen), 3, dtype=np.float32)
    features = np.zeros((len(chosen), SIDE * SIDE + 4), np.float32)
    spatial_fit._fill_features(planes, others, chosen, slopes, features)
    expected = np.einsum("pnf,np->nf", np.dstack([gaps, others])[:, chosen], slopes)
    assert features == pytest.approx(expected, abs=1e-5)


def test_no_term_looks_past_its_reach():
    planes = noise(41, 41, 3, dtype=np.float32) / 4
    for term, reach in TERMS:
        near = planes[20 - reach : 21 + reach, 20 - reach : 21 + reach].copy()
        assert term(near)[reach, reach] == pytest.approx(term(planes)[20, 20], abs=1e-4)
