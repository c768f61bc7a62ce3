"""Checks on the parameters that several environments share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from manyarms.core import MAX_ARMS, Check, number, per_arm, whole
from manyarms.engine import constant

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Far beyond any real reward, and low enough that sums of squared rewards stay finite.
LARGEST = 1e100

amount = number(-LARGEST, LARGEST)
size = number(0, LARGEST)
positive_size = number(0, LARGEST, strict=True)
arm_count = whole(1, MAX_ARMS)


def one_or_per_arm(check: Check[float]) -> Check[float | list[float]]:
    """One number for all arms, or a list with one for each."""

    def either(name: str, value: Any) -> float | list[float]:
        listed = isinstance(value, Iterable) and not isinstance(value, str)
        return per_arm(check)(name, value) if listed else check(name, value)

    return either


def check_arm_count(name: str, value: float | list[float], n_arms: int) -> None:
    if isinstance(value, list) and len(value) != n_arms:
        raise ValueError(f"{name} must be one number or {n_arms}, one per arm, not {len(value)}")


def of_arm(value: float | list[float], arm: int) -> float:
    """An arm's number, from what `one_or_per_arm` gave."""
    return value[arm] if isinstance(value, list) else value


def matrix(name: str, rows: Any) -> "NDArray[Any]":
    """Equally long rows of finite numbers, from nested lists, an array or a data frame."""
    import numpy as np

    try:
        table = constant(rows)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be equally long rows of numbers: {error}") from None
    if table.ndim != 2 or not table.size:
        raise ValueError(f"{name} must have rows and columns, not the shape {table.shape}")
    allowed = (table >= -LARGEST) & (table <= LARGEST)
    if not allowed.all():
        row, column = np.unravel_index(allowed.argmin(), table.shape)
        amount(f"{name}[{row}][{column}]", table[row, column])
    return table
