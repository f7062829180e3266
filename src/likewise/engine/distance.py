"""The squared distance between two patches of interleaved bytes, 32 bytes at a time."""

from typing import Any

from llvmlite import ir

from likewise.runtime.kernels.jit import instruction
from likewise.runtime.kernels.lanes import I8, I16, I32, I64, pointer, splat
from likewise.runtime.kernels.signature import Bytes1

CHUNK = 32
"""A patch row is read in whole chunks, so arrays need this many spare bytes at their end."""

WHOLE_WEIGHT = 128
"""A weight by pixel is stored as its root, times this."""

_SHORTS = ir.VectorType(I16, CHUNK // 2)
_UNROLLED_ROWS = 5  # the default patch size


def _pick(builder: Any, vector: Any, lanes: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(I32, len(lanes))(list(lanes)))


def _paired_squares(builder: Any, shorts: Any) -> Any:
    """Squares, summed in pairs: the shape that LLVM knows as pmaddwd."""
    wide = builder.sext(shorts, ir.VectorType(I32, CHUNK // 2))
    squares = builder.mul(wide, wide)
    return builder.add(*(_pick(builder, squares, range(start, CHUNK // 2, 2)) for start in (0, 1)))


def _halves(builder: Any, chunk: Any) -> tuple[Any, Any]:
    """The even bytes and the odd ones, widened where they lie, which needs no shuffle."""
    pairs = builder.bitcast(chunk, _SHORTS)
    return builder.and_(pairs, _SHORTS(0xFF)), builder.lshr(pairs, _SHORTS(8))


def _squared_gaps(builder: Any, first: Any, second: Any, keep: Any, weight: Any = None) -> Any:
    above = builder.icmp_unsigned(">", first, second)
    gap = builder.sub(builder.select(above, first, second), builder.select(above, second, first))
    gaps = list(_halves(builder, builder.and_(gap, keep)))
    for half, share in enumerate(() if weight is None else _halves(builder, weight)):
        rounded = builder.add(builder.mul(gaps[half], share), _SHORTS(WHOLE_WEIGHT // 2))
        gaps[half] = builder.lshr(rounded, _SHORTS(WHOLE_WEIGHT.bit_length() - 1))
    return builder.add(*(_paired_squares(builder, half) for half in gaps))


@instruction(int, Bytes1, *[int] * 2, Bytes1, *[int] * 4, Bytes1)
def patch_distance(
    context: Any,
    builder: Any,
    source: Any,
    source_at: Any,
    source_stride: Any,
    target: Any,
    target_at: Any,
    target_stride: Any,
    rows: Any,
    row_bytes: Any,
    weights: Any,
) -> Any:
    """Sum of squared differences over `rows` rows of `row_bytes`, from the two offsets.

    `weights` is laid out as the target is, or empty.
    """
    from numba.core import cgutils

    chunk_type = ir.VectorType(I8, CHUNK)
    total = cgutils.alloca_once_value(builder, ir.VectorType(I32, CHUNK // 4)(0))

    planes = [(source, source_at, source_stride), (target, target_at, target_stride)]

    def add_row(row: Any, column: Any, keep: Any, weighted: bool) -> None:
        chunks = []
        for array, at, stride in planes + [(weights, target_at, target_stride)] * weighted:
            start = builder.add(builder.add(at, column), builder.mul(row, stride))
            address = pointer(context, builder, array, start, I64(CHUNK), chunk_type)
            chunks.append(builder.load(address, align=1))
        squares = _squared_gaps(builder, chunks[0], chunks[1], keep, *chunks[2:])
        builder.store(builder.add(builder.load(total), squares), total)

    unweighted = builder.icmp_signed("==", weights.nitems, I64(0))
    with cgutils.for_range_slice(builder, I64(0), row_bytes, I64(CHUNK)) as (column, _):
        left = builder.sub(row_bytes, column)
        left = builder.select(builder.icmp_signed("<", left, I64(CHUNK)), left, I64(CHUNK))
        places, last = chunk_type(list(range(CHUNK))), builder.trunc(left, I8)
        keep = builder.sext(
            builder.icmp_signed("<", places, splat(builder, last, CHUNK)), chunk_type
        )
        usual = builder.and_(builder.icmp_signed("==", rows, I64(_UNROLLED_ROWS)), unweighted)
        with builder.if_else(usual, likely=True) as (unrolled, looped):
            with unrolled:
                for row in range(_UNROLLED_ROWS):
                    add_row(I64(row), column, keep, False)
            with looped, builder.if_else(unweighted) as branches:
                for branch, weighted in zip(branches, (False, True), strict=True):
                    with branch, cgutils.for_range(builder, rows) as loop:
                        add_row(loop.index, column, keep, weighted)

    sums = builder.zext(builder.load(total), ir.VectorType(I64, CHUNK // 4))
    for half in 4, 2, 1:
        low, high = _pick(builder, sums, range(half)), _pick(builder, sums, range(half, 2 * half))
        sums = builder.add(low, high)
    return builder.extract_element(sums, I32(0))


@instruction(None, Bytes1, int)
def prefetch(_context: Any, builder: Any, array: Any, at: Any) -> None:
    """Ask for a byte's cache line. The offset need not be valid."""
    address = builder.gep(array.data, [at])
    kind = ir.FunctionType(ir.VoidType(), [address.type, I32, I32, I32])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", (), kind)
    builder.call(function, [address, I32(0), I32(3), I32(1)])  # to read, into every cache, as data
