"""Numba turns a function of two integers into an object file."""

from typing import Any

import numba
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import PassManager

from manyarms.engine.native import twister
from manyarms.engine.native.intrinsics import NAMESPACE

_SIGNATURE = numba.int64(numba.int64, numba.int64)


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Generated source is flat and each variable has one type, so most passes have no work."""

    def define_pipelines(self) -> list[Any]:
        manager = PassManager("kernel")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            untyped_passes.IRProcessing,
            typed_passes.NopythonTypeInference,
            typed_passes.IRLegalization,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            manager.add_pass(step)
        manager.finalize()
        return [manager]


def build(source: str | None) -> tuple[str, bytes]:
    """The entry symbol and object code of a kernel, or for None those of `twister.refill`."""
    options: dict[str, Any] = {"error_model": "numpy", "boundscheck": False, "_nrt": False}
    # Wrappers would tie the object file to Numba's own library.
    options |= {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    function = twister.refill
    if source is not None:
        namespace = {"__name__": "manyarms", **NAMESPACE}
        exec(compile(source, "<kernel>", "exec"), namespace)
        function, options["pipeline_class"] = namespace["kernel"], _Pipeline
    with global_compiler_lock:
        # Vectorising unrolled code is a process-wide switch, and off by default.
        before, numba.config.SLP_VECTORIZE = numba.config.SLP_VECTORIZE, 1
        try:
            (compiled,) = numba.njit(_SIGNATURE, **options)(function).overloads.values()
        finally:
            numba.config.SLP_VECTORIZE = before
    return compiled.fndesc.llvm_func_name, compiled.library._get_compiled_object()
