"""From the problem's layers to two planes of bytes.

Each channel is scaled by the root of its weight, so the weighted distance between patches is a
plain one. The bytes serve for matching only: the result is gathered from the layers themselves.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from likewise.arrays import Array, Bytes, Pixels, Shape, shape_of, white
from likewise.engine.plane import Plane
from likewise.engine.problem import Problem, Source, Target
from likewise.runtime.jit import kernel
from likewise.runtime.job import Job, even_cuts
from likewise.runtime.lanes import LANES, add_scaled, as_bytes, filled, read_samples, write_samples


class _Layer(NamedTuple):
    pixels: Pixels
    number: int
    """0 for the style, then the guides."""
    plane: Plane
    top: int


def pack(
    problem: Problem, origins: Sequence[int], atlas_shape: Shape, margin: Shape, job: Job
) -> tuple[Plane, Plane, float]:
    """The source and target planes, and the packed size of one unit of ebsynth's error."""
    sources, target = problem.sources, problem.target
    counts = [layer.shape[2] for layer in (sources[0].style, *sources[0].guides)]
    source_plane = Plane.blank(atlas_shape, sum(counts))
    target_plane = Plane.blank(target.shape, sum(counts), margin)
    pictures: list[Source | Target] = [*sources, target]
    planes = [*[source_plane] * len(sources), target_plane]
    groups = [
        [
            _Layer(pixels, number, plane, top)
            for number, pixels in enumerate((picture.style, *picture.guides))
            if pixels is not None
        ]
        for picture, plane, top in zip(pictures, planes, (*origins, 0), strict=True)
    ]

    layers = [layer for group in groups for layer in group]
    low, high = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    for layer, (least, most) in zip(layers, job.map(_extremes, layers), strict=True):
        low[layer.number] = min(low[layer.number], least)
        high[layer.number] = max(high[layer.number], most)
    roots = np.sqrt(np.array([1, *problem.weights]) / counts)
    gain = 255 / max(((high - low) * roots).max(), 1e-6)  # the widest layer just fills a byte
    for group in filter(None, groups):
        _pack_picture(group, gain * roots, low, np.cumsum([0, *counts]).tolist(), job)
    target_plane.wrap_around()
    return source_plane, target_plane, float(gain / 255) ** 2


def _extremes(layer: _Layer) -> tuple[float, float]:
    full = white(layer.pixels.dtype)
    return float(layer.pixels.min()) / full, float(layer.pixels.max()) / full


def _pack_picture(
    layers: list[_Layer], scales: Array, lows: Array, firsts: list[int], job: Job
) -> None:
    calls = [
        (
            as_bytes(pixels),
            pixels.itemsize,
            pixels.shape[1],
            pixels.shape[2],
            np.float32(scales[number] / white(pixels.dtype)),
            np.float32(-lows[number] * scales[number]),
            plane.flat,
            top * plane.stride + firsts[number],
            plane.stride,
            plane.channels,
        )
        for pixels, number, plane, top in layers
    ]

    def band(first: int, end: int) -> None:
        for arguments in calls:
            _pack_rows(first, end, *arguments)

    job.spread(band, even_cuts(*shape_of(layers[0].pixels)))


@kernel
def _pack_rows(
    first: int,
    end: int,
    layer: Bytes,
    sample_size: int,
    width: int,
    count: int,
    scale: np.float32,
    offset: np.float32,
    plane: Bytes,
    start: int,
    stride: int,
    channels: int,
) -> None:
    for y in range(first, end):
        for lane in range(0, count, LANES):
            for x in range(width):
                samples = read_samples(layer, (y * width + x) * count + lane, sample_size)
                scaled = add_scaled(filled(offset), samples, scale)
                at = start + y * stride + x * channels + lane
                write_samples(plane, at, 1, scaled, min(count - lane, LANES))
