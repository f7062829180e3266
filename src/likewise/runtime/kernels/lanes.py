"""Eight floats in one register, for kernels that treat a pixel's channels all at once.

Pixels reach these functions as flat bytes plus the size of a sample (1: uint8, 2: uint16,
4: float32), so one compiled kernel serves every depth. The vectors are LLVM's own, which it
lowers to whatever the processor has.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir

from likewise.arrays import Bytes, Pixels, plain
from likewise.runtime.kernels.cache import BOUNDS_CHECKED
from likewise.runtime.kernels.jit import instruction
from likewise.runtime.kernels.signature import LANES, Bytes1, Floats1, Lanes

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_SAMPLE_TYPES = {1: I8, 2: I16, 4: ir.FloatType()}


def as_bytes(pixels: Pixels) -> Bytes:
    """The flat, writable bytes of an array: the one form in which kernels take pixels."""
    return plain(pixels).reshape(-1).view(np.uint8)


def pointer(context: Any, builder: Any, array: Any, at: Any, items: Any, kind: Any) -> Any:
    """A `kind` pointer to `array[at]`, of which `items` elements will be touched."""
    if BOUNDS_CHECKED:  # Numba's own checks do not see inside an intrinsic
        for index in at, builder.add(at, builder.sub(items, I64(1))):
            outside = builder.icmp_unsigned(">=", index, array.nitems)
            with builder.if_then(outside, likely=False):
                context.call_conv.return_user_exc(builder, IndexError, ("vector out of bounds",))
    return builder.bitcast(builder.gep(array.data, [at]), kind.as_pointer())


def splat(builder: Any, value: Any, count: int) -> Any:
    vector = ir.VectorType(value.type, count)(ir.Undefined)
    first = builder.insert_element(vector, value, I32(0))
    return builder.shuffle_vector(first, vector, ir.VectorType(I32, count)([0] * count))


def _by_sample_size(builder: Any, size: Any, emit: Callable[[Any], object]) -> None:
    with builder.if_else(builder.icmp_signed("==", size, I64(1)), likely=True) as (narrow, wide):
        with narrow:
            emit(_SAMPLE_TYPES[1])
        with wide, builder.if_else(builder.icmp_signed("==", size, I64(2))) as (short, real):
            with short:
                emit(_SAMPLE_TYPES[2])
            with real:
                emit(_SAMPLE_TYPES[4])


@instruction(Lanes, np.float32)
def filled(_context: Any, builder: Any, value: Any) -> Any:
    return splat(builder, value, LANES)


@instruction(Lanes, Lanes, Lanes, np.float32)
def add_scaled(_context: Any, builder: Any, total: Any, lanes: Any, factor: Any) -> Any:
    """`total + lanes * factor`."""
    return builder.fadd(total, builder.fmul(lanes, splat(builder, factor, LANES)))


@instruction(Lanes, Lanes, Lanes, np.float32)
def fuse_scaled(_context: Any, builder: Any, total: Any, lanes: Any, factor: Any) -> Any:
    """The same in one step where the processor can, so its rounding depends on the processor."""
    product = builder.fmul(lanes, splat(builder, factor, LANES), flags=["contract"])
    return builder.fadd(total, product, flags=["contract"])


@instruction(Lanes, Lanes, np.float32)
def scaled(_context: Any, builder: Any, lanes: Any, factor: Any) -> Any:
    return builder.fmul(lanes, splat(builder, factor, LANES))


@instruction(Lanes, Bytes1, int)
def read_bytes(context: Any, builder: Any, array: Any, at: Any) -> Any:
    """Eight bytes, which must all be there."""
    address = pointer(context, builder, array, at, I64(LANES), ir.VectorType(I8, LANES))
    return builder.uitofp(builder.load(address, align=1), _FLOATS)


@instruction(Lanes, Bytes1, int, int)
def read_samples(context: Any, builder: Any, pixels: Any, sample: Any, size: Any) -> Any:
    """Eight samples from number `sample` on. Those past the array's end are zero."""
    from numba.core import cgutils

    at = builder.mul(sample, size)
    address = cgutils.alloca_once(builder, I8.as_pointer())
    builder.store(pointer(context, builder, pixels, at, size, I8), address)
    left = builder.sub(pixels.nitems, at)
    with builder.if_then(builder.icmp_signed("<", left, I64(4 * LANES)), likely=False):
        tail = builder.bitcast(cgutils.alloca_once(builder, _FLOATS, zfill=True), I8.as_pointer())
        cgutils.raw_memcpy(builder, tail, builder.load(address), left, 1)
        builder.store(tail, address)
    lanes = cgutils.alloca_once(builder, _FLOATS)

    def convert(sample_type: Any) -> None:
        vector = ir.VectorType(sample_type, LANES)
        loaded = builder.load(builder.bitcast(builder.load(address), vector.as_pointer()), align=1)
        builder.store(loaded if vector == _FLOATS else builder.uitofp(loaded, _FLOATS), lanes)

    _by_sample_size(builder, size, convert)
    return builder.load(lanes)


@instruction(None, Bytes1, int, int, Lanes, int)
def write_samples(
    context: Any, builder: Any, pixels: Any, sample: Any, size: Any, lanes: Any, count: Any
) -> None:
    """Store the first `count` lanes, which must be in range. Integers are rounded."""
    at, length = builder.mul(sample, size), builder.mul(count, size)

    def store(sample_type: Any) -> None:
        values = lanes
        if isinstance(sample_type, ir.IntType):
            # Just over a half, so that float error does not decide how a tie is rounded.
            raised = builder.fadd(lanes, _FLOATS([0.5 + 2**-9] * LANES))
            whole = builder.fptosi(raised, ir.VectorType(I32, LANES))
            values = builder.trunc(whole, ir.VectorType(sample_type, LANES))
        first = pointer(context, builder, pixels, at, length, sample_type)
        done = builder.append_basic_block("stored")
        for lane in range(LANES):
            value = builder.extract_element(values, I32(lane))
            builder.store(value, builder.gep(first, [I32(lane)]), align=1)
            more = builder.append_basic_block("lane")
            builder.cbranch(builder.icmp_signed(">", count, I64(lane + 1)), more, done)
            builder.position_at_end(more)
        builder.branch(done)
        builder.position_at_end(done)

    _by_sample_size(builder, size, store)


@instruction(Lanes, Floats1, int)
def read_lanes(context: Any, builder: Any, array: Any, at: Any) -> Any:
    return builder.load(pointer(context, builder, array, at, I64(LANES), _FLOATS), align=4)


@instruction(None, Floats1, int, Lanes)
def write_lanes(context: Any, builder: Any, array: Any, at: Any, lanes: Any) -> None:
    builder.store(lanes, pointer(context, builder, array, at, I64(LANES), _FLOATS), align=4)


@instruction(Lanes, Lanes, Lanes, Lanes)
def add_product(_context: Any, builder: Any, total: Any, first: Any, second: Any) -> Any:
    """`total + first * second`, lane by lane."""
    return builder.fadd(total, builder.fmul(first, second))


@instruction(np.float32, Lanes)
def least_lane(_context: Any, builder: Any, lanes: Any) -> Any:
    for half in 4, 2, 1:
        order = ir.VectorType(I32, LANES)([(lane + half) % LANES for lane in range(LANES)])
        others = builder.shuffle_vector(lanes, lanes, order)
        lanes = builder.select(builder.fcmp_ordered("<", lanes, others), lanes, others)
    return builder.extract_element(lanes, I32(0))


@instruction(Lanes, Lanes, np.float32, np.float32)
def clipped(_context: Any, builder: Any, lanes: Any, low: Any, high: Any) -> Any:
    for comparison, bound in (">", splat(builder, low, LANES)), ("<", splat(builder, high, LANES)):
        lanes = builder.select(builder.fcmp_ordered(comparison, lanes, bound), lanes, bound)
    return lanes


@instruction(np.float32, np.float32)
def exponential(_context: Any, builder: Any, value: Any) -> Any:
    """e to a power from -80 to 80, to five digits, in steps that LLVM can vectorise."""
    real = ir.FloatType()
    rounder = real(1.5 * 2**23)  # adding it leaves the nearest whole number in the low bits
    shifted = builder.fadd(builder.fmul(value, real(1 / math.log(2))), rounder)
    rest = builder.fsub(value, builder.fmul(builder.fsub(shifted, rounder), real(math.log(2))))
    series = real(1 / math.factorial(6))
    for power in reversed(range(6)):
        product = builder.fmul(series, rest, flags=["contract"])
        series = builder.fadd(product, real(1 / math.factorial(power)), flags=["contract"])
    exponent = builder.shl(builder.bitcast(shifted, I32), I32(23))
    return builder.bitcast(builder.add(builder.bitcast(series, I32), exponent), real)
