"""From a kernel's Python to an object file that needs nothing of Numba.

This module and `entry.py` hold our use of Numba's private interfaces, for which its version is
capped. Numba only types and lowers. Left to itself it would also optimise and assemble every
helper, and then again within each caller, which takes half of the time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, get_type_hints

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, register_model

from likewise.runtime.kernels.cache import BOUNDS_CHECKED
from likewise.runtime.kernels.entry import entry_module
from likewise.runtime.kernels.machine import ENTRY, target_machine
from likewise.runtime.kernels.signature import LANES, Lanes


class _LanesType(types.Type):  # type: ignore[misc]
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, ir.VectorType(ir.FloatType(), LANES))


class _Unoptimised(JITCodeLibrary):  # type: ignore[misc]
    """A function's IR, linked with that of its helpers, and no more."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


_PLAIN_TYPES = {
    None: types.void,
    int: types.int64,
    float: types.float64,
    bool: types.boolean,
    np.float32: types.float32,
    Lanes: _LanesType("Lanes"),
}
cpu_target.target_context.refresh()  # a third of a second, which an assistant should not owe later


def machine_code(function: Callable[..., Any]) -> bytes:
    hints = get_type_hints(function, include_extras=True)
    takes = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
    with global_compiler_lock:
        lowered = _lower(function, takes)
        lowered.library.add_ir_module(entry_module(lowered))
        lowered.library.finalize()
    module = lowered.library._final_module
    for value in *module.functions, *module.global_variables:
        if not value.is_declaration and value.name != ENTRY:
            value.linkage = "internal"
    machine, tuning = target_machine(), binding.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization = True
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    # LLVM would end the process over a symbol that it cannot find.
    if foreign := [f.name for f in module.functions if f.name.startswith(("numba_", "NRT_"))]:
        raise TypeError(f"{function.__name__} needs {foreign[0]} from Numba's run-time library")
    code: bytes = machine.emit_object(module)
    return code


def type_of_helper(function: Callable[..., Any]) -> Any:
    @cache
    def lowered_for(takes: tuple[Any, ...]) -> Any:
        return _lower(function, takes)

    def typer(_typing_context: Any, *given: Any) -> Any:
        lowered = lowered_for(tuple(map(types.unliteral, given)))

        def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            context.add_linking_libs([lowered.library])
            arguments = cgutils.unpack_tuple(builder, values[0])
            return context.call_internal(builder, lowered.fndesc, lowered.signature, arguments)

        takes = types.StarArgTuple.from_types(lowered.signature.args)
        return lowered.signature.return_type(takes), generate

    return _function_type(typer, function)


def type_of_instruction(emit: Callable[..., Any], returns: Any, *hints: Any) -> Any:
    takes = [_numba_type(hint) for hint in hints]

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(takes, cgutils.unpack_tuple(builder, values[0]), strict=True)
        ]
        outcome = emit(context, builder, *arguments)
        return context.get_dummy_value() if outcome is None else outcome

    def typer(_typing_context: Any, *_given: Any) -> Any:
        return _numba_type(returns)(types.StarArgTuple.from_types(takes)), generate

    return _function_type(typer, emit)


def _function_type(typer: Callable[..., Any], function: Callable[..., Any]) -> Any:
    typer.__name__ = function.__name__
    declared = intrinsic(typer)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(declared)


def _numba_type(hint: Any) -> Any:
    if hint in _PLAIN_TYPES:
        return _PLAIN_TYPES[hint]
    if hasattr(hint, "__metadata__"):
        dtype, dimensions = hint.__metadata__[0]
        return types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")
    members = get_type_hints(hint, include_extras=True).values()
    return types.NamedTuple([_numba_type(member) for member in members], hint)


def _lower(function: Callable[..., Any], takes: tuple[Any, ...]) -> Any:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = flags.forceinline = True
    flags.nrt, flags.error_model, flags.boundscheck = False, "numpy", BOUNDS_CHECKED
    context = cpu_target.target_context
    library = _Unoptimised(context.codegen(), function.__name__)
    return compiler.compile_extra(
        cpu_target.typing_context, context, function, takes, None, flags, {}, library
    )
