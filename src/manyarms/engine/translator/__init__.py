"""Turns a job's methods into one flat function of numbers, for Numba to compile.

Every call is inlined, and every operation that could raise, overflow or round differently is
checked. A failed check hands the job back to the interpreter, which does what Python does.
"""

from manyarms.engine.translator.program import Program, translate

__all__ = ["Program", "translate"]
