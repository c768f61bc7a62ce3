"""The few operations that the library is built from. The translator supplies their bodies."""

from typing import Any, NoReturn


def refuse(reason: str) -> NoReturn:
    """Keep the program interpreted."""
    raise NotImplementedError


def operate(symbol: str, *operands: Any) -> Any:
    """Apply the operator with this symbol."""


def has(value: Any, trait: str) -> Any:
    """Whether a value is a "number", an "array", from "numpy", and so on."""


def rarely(test: Any) -> Any:
    """The truth of `test`, with a hint that it is seldom true."""


def resize(items: Any, length: int) -> None:
    """Set a list's length. New items must be written at once."""


def blank(dims: Any, dtype: Any) -> Any:
    """An array of zeros."""


def vector(items: Any) -> Any:
    """A one-dimensional array, of the dtype that the items have."""


def dtype_of(value: Any) -> Any:
    """`float`, `int` or `bool`, for a number or for the numbers in a sequence."""


def as_numpy(number: Any) -> Any:
    """The NumPy scalar of the same value."""


def dimensions(array: Any) -> Any:
    """An array's shape."""


def flat(array: Any) -> Any:
    """A view of all of an array's items."""


def window(array: Any, start: int, length: int) -> Any:
    """A view of some of an array's rows, which must exist."""


def bit_length(number: int) -> Any:
    """As `int.bit_length`."""


def random(rng: Any) -> Any:
    """As `Random.random`."""


def getrandbits(rng: Any, bits: int) -> Any:
    """As `Random.getrandbits`, up to 32 bits."""
