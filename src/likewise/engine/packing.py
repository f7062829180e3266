"""From the problem's layers to two planes of bytes.

Each channel is scaled by the root of its weight, so the weighted distance between patches is a
plain one. The bytes serve for matching only: the result is gathered from the layers themselves.
"""

from typing import NamedTuple

import numpy as np

from likewise.arrays import Bytes, Pixels, shape_of, white
from likewise.engine.plane import Plane
from likewise.engine.problem import Problem, Source, Target
from likewise.runtime.jit import kernel
from likewise.runtime.job import Job, even_cuts
from likewise.runtime.lanes import LANES, add_scaled, as_bytes, filled, read_samples, write_samples


class Packing(NamedTuple):
    """For the style and then each guide: its channels, and how its values become bytes."""

    counts: tuple[int, ...]
    scales: tuple[float, ...]
    lows: tuple[float, ...]
    unit: float
    """The packed distance that one unit of ebsynth's patch error comes to."""


def packing_for(problem: Problem, job: Job) -> Packing:
    """One gain for all, such that the widest layer just fills a byte."""
    first = problem.sources[0]
    counts = tuple(layer.shape[2] for layer in (first.style, *first.guides))
    layers = [layer for picture in problem.sources for layer in _layers(picture)] + _layers(
        problem.target
    )
    low, high = np.full(len(counts), np.inf), np.full(len(counts), -np.inf)
    extremes = job.map(lambda layer: (float(layer[1].min()), float(layer[1].max())), layers)
    for (number, pixels), (least, most) in zip(layers, extremes, strict=True):
        low[number] = min(low[number], least / white(pixels.dtype))
        high[number] = max(high[number], most / white(pixels.dtype))
    roots = np.sqrt(np.array([1, *problem.weights]) / counts)
    gain = 255 / max(((high - low) * roots).max(), 1e-6)
    return Packing(counts, tuple(gain * roots), tuple(low), float(gain / 255) ** 2)


def _layers(picture: Source | Target) -> list[tuple[int, Pixels]]:
    return [
        (n, layer) for n, layer in enumerate((picture.style, *picture.guides)) if layer is not None
    ]


def pack(picture: Source | Target, packing: Packing, plane: Plane, top: int, job: Job) -> None:
    """Write a picture's layers into `plane`, from the row `top` down."""
    layers = _layers(picture)
    calls = [
        (
            as_bytes(pixels),
            pixels.itemsize,
            pixels.shape[1],
            pixels.shape[2],
            np.float32(packing.scales[number] / white(pixels.dtype)),
            np.float32(-packing.lows[number] * packing.scales[number]),
            plane.flat,
            top * plane.stride + sum(packing.counts[:number]),
            plane.stride,
            plane.channels,
        )
        for number, pixels in layers
    ]

    def band(first: int, end: int) -> None:
        for arguments in calls:
            _pack_rows(first, end, *arguments)

    if layers:
        job.spread(band, even_cuts(*shape_of(layers[0][1])))
    plane.wrap_around()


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
