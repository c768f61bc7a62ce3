"""Large tables that every copy of an object shares."""

from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


def constant(values: Any, dtype: type = float) -> "NDArray[Any]":
    """A read-only NumPy copy of `values`, which no run or replication copies again.

    Args:
        values: An array, or nested lists of numbers.
        dtype: The type of its elements.
    """
    import numpy as np

    table = np.array(values, dtype=dtype, order="C").view(constant_class())
    table.flags.writeable = False
    return table


@cache
def constant_class() -> "type[NDArray[Any]]":
    import numpy as np

    class Constant(np.ndarray[Any, Any]):
        def __deepcopy__(self, memo: Any) -> Any:
            return self.copy() if self.flags.writeable else self

        def __reduce_ex__(self, protocol: Any) -> Any:
            return constant, (np.asarray(self), self.dtype)

        def __array_wrap__(self, array: Any, context: Any = None, scalar: bool = False) -> Any:
            return array[()] if scalar else np.asarray(array)

    return Constant
