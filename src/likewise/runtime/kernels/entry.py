"""A kernel's entry: LLVM IR that checks and unpacks a tuple of Python objects, and calls it.

In Python the same work would hold the GIL for longer than a small band takes to compute.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from likewise.runtime.kernels.machine import ENTRY, OUT_OF_BOUNDS, WRONG_ARGUMENT

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_OBJECT, _SIZES = _I8.as_pointer(), _I64.as_pointer()
# Python's Py_buffer, and the places of the members that we read.
_BUFFER = ir.LiteralStructType(
    [_OBJECT, _OBJECT, _I64, _I64, _I32, _I32, _OBJECT, _SIZES, _SIZES, _SIZES, _OBJECT]
)
_DATA, _ITEM_SIZE, _DIMENSIONS, _FORMAT, _SHAPE = 0, 3, 5, 6, 7
_CONTIGUOUS_WITH_FORMAT = 0x3C  # PyBUF_C_CONTIGUOUS | PyBUF_FORMAT
_FORMATS = {"b": b"?", "i": b"bhilq", "u": b"BHILQ", "f": b"fd"}  # by NumPy's kind


def entry_module(lowered: Any) -> Any:
    """`lowered` is Numba's `CompileResult` for the kernel."""
    context, signature = lowered.target_context, lowered.signature
    module = context.create_module(ENTRY)
    function = ir.Function(module, ir.FunctionType(_I64, [_OBJECT]), ENTRY)
    builder = ir.IRBuilder(function.append_basic_block())
    writer = _Writer(context, builder)
    arguments = writer.members(signature.args, function.args[0])
    writer.require(cgutils.is_null(builder, writer.call(_OBJECT, "PyErr_Occurred")))
    state = writer.call(_OBJECT, "PyEval_SaveThread")
    status, count = context.call_internal_no_propagate(
        builder, lowered.fndesc, signature, arguments
    )
    writer.call(ir.VoidType(), "PyEval_RestoreThread", state)
    returns = signature.return_type
    count = _I64(0) if returns == types.void else context.cast(builder, count, returns, types.int64)
    builder.ret(builder.select(status.is_error, _I64(OUT_OF_BOUNDS), count))
    return module


class _Writer:
    def __init__(self, context: Any, builder: Any) -> None:
        self._context, self._builder = context, builder
        self._view = builder.alloca(_BUFFER)

    def call(self, returns: Any, name: str, *values: Any) -> Any:
        kind = ir.FunctionType(returns, [value.type for value in values])
        function = cgutils.get_or_insert_function(self._builder.module, kind, name)
        return self._builder.call(function, values)

    def require(self, condition: Any) -> None:
        with self._builder.if_then(self._builder.not_(condition), likely=False):
            self._builder.ret(_I64(WRONG_ARGUMENT))

    def members(self, kinds: Any, given: Any) -> list[Any]:
        self.require(self._equal(self.call(_I64, "PyTuple_Size", given), len(kinds)))
        return [
            self._value(kind, self.call(_OBJECT, "PyTuple_GetItem", given, _I64(place)))
            for place, kind in enumerate(kinds)
        ]

    def _value(self, kind: Any, given: Any) -> Any:
        if isinstance(kind, types.Array):
            return self._array(kind, given)
        if isinstance(kind, types.BaseTuple):
            return self._context.make_tuple(self._builder, kind, self.members(kind, given))
        if kind == types.boolean:
            return self._equal(self.call(_I32, "PyObject_IsTrue", given), 1)
        if kind == types.int64:
            return self.call(_I64, "PyLong_AsLongLong", given)
        number = self.call(ir.DoubleType(), "PyFloat_AsDouble", given)
        return self._context.cast(self._builder, number, types.float64, kind)

    def _array(self, kind: Any, given: Any) -> Any:
        builder, dtype = self._builder, np.dtype(str(kind.dtype))
        flags = _I32(_CONTIGUOUS_WITH_FORMAT)
        self.require(
            self._equal(self.call(_I32, "PyObject_GetBuffer", given, self._view, flags), 0)
        )
        letter, fits = builder.load(self._member(_FORMAT)), cgutils.false_bit
        for allowed in _FORMATS[dtype.kind]:
            fits = builder.or_(fits, self._equal(letter, allowed))
        for place, wanted in (_ITEM_SIZE, dtype.itemsize), (_DIMENSIONS, kind.ndim):
            fits = builder.and_(fits, self._equal(self._member(place), wanted))
        with builder.if_then(builder.not_(fits), likely=False):
            self.call(ir.VoidType(), "PyBuffer_Release", self._view)
            builder.ret(_I64(WRONG_ARGUMENT))
        lengths = self._member(_SHAPE)
        shape = [builder.load(builder.gep(lengths, [_I32(axis)])) for axis in range(kind.ndim)]
        strides = [_I64(dtype.itemsize)]
        for length in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], length))
        array = self._context.make_array(kind)(self._context, builder)
        data = builder.bitcast(self._member(_DATA), array.data.type)
        self._context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=dtype.itemsize, meminfo=None
        )
        # The caller's tuple keeps the array alive.
        self.call(ir.VoidType(), "PyBuffer_Release", self._view)
        return array._getvalue()

    def _member(self, place: int) -> Any:
        return self._builder.load(self._builder.gep(self._view, [_I32(0), _I32(place)]))

    def _equal(self, value: Any, number: int) -> Any:
        return self._builder.icmp_signed("==", value, value.type(number))
