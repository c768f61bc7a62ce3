"""Checks on the parameters that several environments share."""

from typing import TYPE_CHECKING, Any

from manyarms.core import MAX_ARMS, number, whole
from manyarms.engine import constant

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Far beyond any real reward, and low enough that sums of squared rewards stay finite.
LARGEST = 1e100

amount = number(-LARGEST, LARGEST)
size = number(0, LARGEST)
positive_size = number(0, LARGEST, strict=True)
arm_count = whole(1, MAX_ARMS)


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
