"""Writing files that others will open."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


@contextmanager
def replacing(path: Path, draft_name: str = "draft.tmp") -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` whole, or not at all.

    Args:
        path: The file to write.
        draft_name: The name that it has until it is complete, in the same folder.
    """
    draft = path.with_name(draft_name)
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def inert(cell: Any) -> Any:
    """The cell, with a leading apostrophe if a spreadsheet would run it as a formula.

    Args:
        cell: Text, or any other value.
    """
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if formula else cell
