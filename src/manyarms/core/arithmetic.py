"""Arithmetic that gives the same bits on every Python version."""

from collections.abc import Iterable


def total(values: Iterable[float]) -> float:
    """The sum, left to right. Built-in `sum` rounds differently from Python 3.12 on."""
    result = 0.0
    for value in values:
        result += value
    return result
