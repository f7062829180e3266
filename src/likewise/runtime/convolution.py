"""The convolution that the small shipped networks are made of."""

from typing import Any

import numpy as np

from likewise.arrays import Floats, plain
from likewise.runtime.kernels.jit import helper, kernel
from likewise.runtime.kernels.lanes import filled, fuse_scaled, read_lanes, write_lanes
from likewise.runtime.kernels.signature import LANES, Floats1

_OUTPUTS, _PIXELS = 3 * LANES, 4  # at a time: twelve registers of sums


def convolve(inputs: Floats, weights: Floats) -> Floats:
    """Without padding. `weights` is (side, side, inputs, outputs), the last a multiple of 24."""
    (height, width, channels), side, count = inputs.shape, len(weights), weights.shape[3]
    if width - side + 1 < _PIXELS:
        return convolve(np.pad(inputs, ((0, 0), (0, _PIXELS), (0, 0))), weights)[:, :-_PIXELS]
    outputs = np.empty((height - side + 1, width - side + 1, count), np.float32)
    _convolve(
        plain(inputs).ravel(),
        height,
        width,
        channels,
        weights.ravel(),
        side,
        count,
        outputs.ravel(),
    )
    return outputs


@helper
def _added(sums: tuple[Any, ...], taps: tuple[Any, ...], value: np.float32) -> tuple[Any, Any, Any]:
    return (
        fuse_scaled(sums[0], taps[0], value),
        fuse_scaled(sums[1], taps[1], value),
        fuse_scaled(sums[2], taps[2], value),
    )


@kernel
def _convolve(
    inputs: Floats1,
    height: int,
    width: int,
    channels: int,
    weights: Floats1,
    side: int,
    count: int,
    outputs: Floats1,
) -> None:
    run, across, step = side * channels, width - side + 1, np.uint64(channels)
    for y in range(height - side + 1):
        for block in range(0, across, _PIXELS):
            x = min(block, across - _PIXELS)
            for first in range(0, count, _OUTPUTS):
                a = b = c = d = filled(0), filled(0), filled(0)
                for row in range(side):
                    for n in range(run):
                        at = (row * run + n) * count + first
                        taps = (
                            read_lanes(weights, at),
                            read_lanes(weights, at + LANES),
                            read_lanes(weights, at + 2 * LANES),
                        )
                        sample = np.uint64(((y + row) * width + x) * channels + n)
                        a = _added(a, taps, inputs[sample])
                        b = _added(b, taps, inputs[sample + step])
                        c = _added(c, taps, inputs[sample + step + step])
                        d = _added(d, taps, inputs[sample + step + step + step])
                at = (y * across + x) * count + first
                for sums in (a, b, c, d):
                    write_lanes(outputs, at, sums[0])
                    write_lanes(outputs, at + LANES, sums[1])
                    write_lanes(outputs, at + 2 * LANES, sums[2])
                    at += count
