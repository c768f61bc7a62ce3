"""Numba turns a function of two integers into an object file."""

from typing import Any

import numba
from numba.core import compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import PassManager

from manyarms.engine.errors import NotCompilable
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
        try:
            exec(compile(source, "<kernel>", "exec"), namespace)
        except SyntaxError as error:
            raise NotCompilable(
                f"loops nested this deeply cannot be compiled ({error.msg})"
            ) from None
        function, options["pipeline_class"] = namespace["kernel"], _Pipeline
    (compiled,) = numba.njit(_SIGNATURE, **options)(function).overloads.values()
    return compiled.fndesc.llvm_func_name, compiled.library._get_compiled_object()
