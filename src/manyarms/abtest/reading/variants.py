"""The names of variants."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING

from manyarms.stats import Floats

if TYPE_CHECKING:  # `plan` needs names, but with no table it need not load DuckDB
    from manyarms.tables import Source

MAX_VARIANTS = 500


def variant_name(cell: str) -> str:
    """The name in a cell, less the apostrophe that keeps a spreadsheet from running a formula."""
    return re.sub(r"^'(?=\s*[-=+@])", "", unicodedata.normalize("NFC", cell).strip("\0\t\r\n "))


def in_order(names: Iterable[str]) -> list[str]:
    """The distinct names, sorted, so that the order of a table's variants changes nothing.

    >>> in_order(["Ad 10", "ad 2", "Ad 10"])
    ['ad 2', 'Ad 10']
    """

    def padded(name: str) -> tuple[str, str]:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name

    return sorted(set(names), key=padded)


def place_of(names: list[str], wanted: object, option: str) -> int:
    """Where the variant is that an `option` names, exactly or else in another spelling."""
    if str(wanted) in names:
        return names.index(str(wanted))
    alike = [arm for arm, name in enumerate(names) if unspelled(name) == unspelled(wanted)]
    if len(alike) != 1:
        known = ", ".join(map(repr, names[:10])) + (", ..." if len(names) > 10 else "")
        raise ValueError(f"{option} names {str(wanted)!r}, but the variants are {known}")
    return alike[0]


def unspelled(name: object) -> str:
    """What is left of a name without its letter case and spacing, and with 1.0 as 1."""
    words = unicodedata.normalize("NFKC", str(name)).casefold().split()
    return re.sub(r"(?<=\d)\.0$|\.+$", "", " ".join(words))


def refuse_too_many(source: "Source", variants: int) -> None:
    if variants > MAX_VARIANTS:
        raise source.error(f"there are over {MAX_VARIANTS} variants: is --arm the right column?")


def refuse_totals(source: "Source", names: list[str], rows: Floats, rewards: Floats) -> None:
    """Among visitors, a "variant" of one row that holds all the others' rewards is their total."""
    for name, n, reward in zip(names, rows, rewards, strict=True):
        adds_up = reward > 2 and math.isclose(2 * reward, rewards.sum(), rel_tol=1e-4)
        if n == 1 and len(names) > 2 and (adds_up or re.fullmatch("(?i)sum|mean|average", name)):
            raise source.error(
                f"the row of {name!r} sums up the others, and is no visitor: delete it"
            )


def refuse_respellings(source: "Source", names: Iterable[str]) -> None:
    """Two spellings of one variant would split its visitors, and joining them would be a guess."""
    spellings: dict[str, str] = {}
    for name in () if source.exact_names else names:
        if (other := spellings.setdefault(unspelled(name), name)) != name:
            raise source.error(
                f"the variants {other!r} and {name!r} differ only in letter case or "
                "spelling: write them the same, or give them clearly different names"
            )
