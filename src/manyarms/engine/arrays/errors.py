"""NumPy's floating-point errors, which are ignored, warned of or raised as `np.errstate` says."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from manyarms.engine.ir.builder import RARELY
from manyarms.engine.ir.nodes import INT, ZERO, Word
from manyarms.engine.model.kinds import Number
from manyarms.engine.native import routines
from manyarms.engine.translator import escapes, memory, registry
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import integer

_ERRORS = {
    "divide": (routines.DIVIDE, "divide by zero"),
    "over": (routines.OVER, "overflow"),
    "under": (routines.UNDER, "underflow"),
    "invalid": (routines.INVALID, "invalid value"),
}


def _modes() -> frozenset[tuple[str, Any]]:
    return frozenset(np.geterr().items())


def warn(errors: int, operation: str) -> None:
    for flag, text in _ERRORS.values():
        if errors & flag:
            warnings.warn(f"{text} encountered in {operation}", RuntimeWarning, stacklevel=2)


class Errors:
    """Collects the errors of one operation, over all its items, and then reports them.

    One in a step of a stand-in is left to the interpreter, unless the step is `as_in_numpy`.
    """

    def __init__(self, t: Translation, operation: str, as_in_numpy: bool = False) -> None:
        modes = dict(t.look_up(_modes)) | dict(t.frame.errstate)
        self._t, self._operation, self._noted = t, operation, False
        self._warned = sum(_ERRORS[name][0] for name, mode in modes.items() if mode == "warn")
        if registry.is_library(t.frame.function) and not as_in_numpy:
            self._warned = 0
        self.watched = sum(_ERRORS[name][0] for name, mode in modes.items() if mode != "ignore")
        self._flags = t.code.variable(INT, ZERO)

    def add(self, flags: Word) -> None:
        self._noted = True
        self._flags.set(self._flags.get() | flags)

    def note(self, result: Word, a: Word, b: Word, pole: bool) -> None:
        """Look at a result that may not be finite. At a `pole`, zero gives infinity."""
        code = self._t.code
        if self.watched:
            with code.when(~code.is_finite(result), RARELY):
                self.add(code.call(routines.CLASSIFY, INT, a, b, result, Word(INT, int(pole))))

    def note_if_tiny(self, item: Number, result: Word, flags: Callable[[], Word]) -> None:
        """Only the processor's `flags` tell whether a tiny result has underflowed."""
        if self.watched & routines.UNDER:
            size, least = self._t.code.intrinsic("fabs", result), float(np.finfo(item.cls).tiny)
            with self._t.code.when(size <= least, RARELY):
                self.add(flags() & routines.UNDER)

    def report(self) -> None:
        t = self._t
        if not self._noted:
            return
        flags = self._flags.get() & (self.watched | routines.FAILED)
        with t.code.when(flags.differs(0), RARELY):
            t.check((flags & ~self._warned).equals(0), f"{self._operation} raised an error")
            if self._warned:
                escapes.ask(t, warn, integer(flags), memory.literal(t, self._operation))
