"""Arithmetic that gives the same bits on every Python version."""

from collections.abc import Iterable, Sequence


def total(values: Iterable[float]) -> float:
    """The sum, left to right. Built-in `sum` rounds differently from Python 3.12 on.

    Args:
        values: The numbers to add.
    """
    result = 0.0
    for value in values:
        result += value
    return result


def dot(left: Sequence[float], right: Sequence[float], size: int) -> float:
    """The inner product. Two running sums take turns, so that neither waits for the other.

    Args:
        left: One vector.
        right: The other.
        size: Their length. The loop is unrolled where the engine knows it.
    """
    one = other = 0.0
    for i in range(size):
        one, other = other, one + left[i] * right[i]
    return one + other
