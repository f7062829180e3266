"""From the layers of a source or a target to a plane of bytes.

Each channel is scaled by the root of its weight, so the weighted distance between patches is a
plain one. The bytes serve for matching only: the result is gathered from the layers themselves.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from likewise.arrays import Floats, Pixels, Shape, shape_of, white
from likewise.engine.distance import WHOLE_WEIGHT
from likewise.engine.plane import Plane
from likewise.engine.problem import Guide
from likewise.runtime.job import Job, even_cuts
from likewise.runtime.kernels.jit import kernel
from likewise.runtime.kernels.lanes import (
    add_scaled,
    as_bytes,
    clipped,
    filled,
    read_samples,
    write_samples,
)
from likewise.runtime.kernels.signature import LANES, Bytes1


class Packing(NamedTuple):
    """For the style and then each guide: its channels, and how its values become bytes."""

    counts: tuple[int, ...]
    scales: tuple[float, ...]
    guides: tuple[Guide, ...]
    unit: float
    """The packed distance that one unit of ebsynth's patch error comes to."""

    @classmethod
    def of(cls, guides: Sequence[Guide], counts: Sequence[int]) -> Self:
        """One gain for all, such that the widest layer just fills a byte."""
        weights, lows, highs = np.array(guides, float).T
        roots = np.sqrt(weights / counts)
        gain = 255 / max(((highs - lows) * roots).max(), 1e-6)
        return cls(tuple(counts), tuple(gain * roots), tuple(guides), float(gain / 255) ** 2)

    def pack(self, layers: Sequence[Pixels | None], plane: Plane, top: int, job: Job) -> None:
        """Write the style and the guides into `plane`, from the row `top` down."""
        calls = [
            (
                as_bytes(pixels),
                pixels.itemsize,
                *pixels.shape[1:],
                np.float32(scale / white(pixels.dtype)),
                np.float32(-guide.low * scale),
                np.float32((guide.high - guide.low) * scale),
                plane.flat,
                top * plane.stride + sum(self.counts[:number]),
                plane.stride,
                plane.channels,
            )
            for number, (pixels, scale, guide) in enumerate(
                zip(layers, self.scales, self.guides, strict=True)
            )
            if pixels is not None
        ]

        def band(first: int, end: int) -> None:
            for arguments in calls:
                _pack_rows(first, end, *arguments)  # type: ignore[arg-type]

        if present := [layer for layer in layers if layer is not None]:
            job.spread(band, even_cuts(*shape_of(present[0])))
        plane.wrap_around()

    def pack_weights(self, shares: Sequence[Floats | None], shape: Shape, margin: Shape) -> Plane:
        """Each guide's weight by pixel, laid out as a target is."""
        plane = Plane.blank(shape, sum(self.counts), margin)
        plane.flat.fill(WHOLE_WEIGHT)
        for share, end, count in zip(
            shares, np.cumsum(self.counts)[1:], self.counts[1:], strict=True
        ):
            if share is not None:
                roots = (np.sqrt(share.clip(0, 1)) * WHOLE_WEIGHT + 0.5).astype(np.uint8)
                plane.pixels[: shape[0], : shape[1], end - count : end] = roots
        plane.wrap_around()
        return plane


@kernel
def _pack_rows(
    first: int,
    end: int,
    layer: Bytes1,
    sample_size: int,
    width: int,
    count: int,
    scale: np.float32,
    offset: np.float32,
    most: np.float32,
    plane: Bytes1,
    start: int,
    stride: int,
    channels: int,
) -> None:
    for y in range(first, end):
        for lane in range(0, count, LANES):
            for x in range(width):
                samples = read_samples(layer, (y * width + x) * count + lane, sample_size)
                scaled = clipped(add_scaled(filled(offset), samples, scale), 0, most)
                at = start + y * stride + x * channels + lane
                write_samples(plane, at, 1, scaled, min(count - lane, LANES))
