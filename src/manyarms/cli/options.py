"""Options that several commands share, and how their text is read."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from manyarms.cli import output
from manyarms.core import Delay
from manyarms.experiments import parse_value


def _number(text: str, example: str) -> float:
    value: float = parse_value(text)
    if type(value) not in (int, float) or not abs(value) < 1e100:
        raise typer.BadParameter(f"{text.strip()!r} is not a number such as {example}")
    return value


def read_count(text: str | int) -> int:
    """A whole number.

    >>> read_count("100,000"), read_count("1e6")
    (100000, 1000000)
    """
    grouped = re.fullmatch(r"\d{1,3}(,\d{3})+", str(text))
    value = _number(str(text).replace(",", "") if grouped else str(text), "2000 or 1e6")
    if value != int(value):
        raise typer.BadParameter(f"{text} is not a whole number")
    return int(value)


def read_counts(text: str | int) -> int | list[int]:
    """A whole number, or the alternatives of a sweep.

    >>> read_counts("1,000|1e4")
    [1000, 10000]
    """
    counts = [read_count(part.strip()) for part in str(text).split("|")]
    return counts if len(counts) > 1 else counts[0]


def read_share(text: str | float) -> float:
    """A number, or a percentage.

    >>> read_share("0.3"), read_share("1.1%")
    (0.3, 0.011)
    """
    return float(_number(str(text), "0.03 or 3%"))


def read_rates(text: str, option: str = "--rates") -> list[float]:
    """Rates separated by commas, or by spaces."""
    items = re.split(r"\s*,\s*|\s+(?![\s%])", text.strip("[] ,"))
    if items == [""]:
        raise ValueError(f"{option} needs at least one rate, such as 0.3,0.5 or 3%,5%")
    # "1,5%" may mean one and a half percent, and would otherwise be read as 100% and 5%.
    if "%" in text and any("%" not in item for item in items):
        raise ValueError(f"{option} needs % on every rate or on none, and decimal points: {text}")
    try:
        return [read_share(item) for item in items]
    except typer.BadParameter as error:
        raise ValueError(f"{option}: {error.message}") from None


def join_rates(arguments: list[str]) -> list[str]:
    """Put together rates that the shell has split.

    >>> join_rates(["--rates", "0.3,", "0.5", ".4", "--seed", "1"])
    ['--rates', '0.3, 0.5 .4', '--seed', '1']
    """
    joined: list[str] = []
    for word in arguments:
        if joined[-2:-1] == ["--rates"] and re.fullmatch(r"[\d.,%\]]+", word):
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


def read_seed(text: str | int) -> int | str:
    return int(text) if re.fullmatch(r"[-+]?\d+", str(text)) else text


def read_delay(text: str) -> Delay:
    if text.isdecimal():
        return int(text)
    from manyarms.experiments import parse_delay

    return parse_delay(text)


def count(help: str) -> Any:
    """An option that takes a whole number."""
    return typer.Option(parser=read_count, metavar="N", help=help)


def counts(help: str) -> Any:
    """An option that takes a whole number, or several to sweep."""
    return typer.Option(parser=read_counts, metavar="N[|N...]", help=help)


def spec(help: str) -> Any:
    """An option that names a policy, an environment or a delay."""
    return typer.Option(metavar="SPEC", help=help)


Policies = Annotated[
    list[str] | None, spec("A policy: see `manyarms list`. Repeat it for several.")
]
Rates = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="Each arm's chance of paying 1: 0.3,0.5,0.4 or 3%,5%."),
]
Epsilon = Annotated[
    float | None,
    typer.Option(
        parser=read_share, metavar="RATE", help="How often epsilon-greedy explores.  [default: 0.1]"
    ),
]
Seed = Annotated[
    Any, typer.Option(parser=read_seed, metavar="N", help="The same seed gives the same result.")
]
BATCH_HELP = "Deliver rewards only after every N rounds."
SLATE_HELP = "Different arms to choose in each round."
BATCH = count(BATCH_HELP)
DELAY = spec("Rounds until a reward arrives: 50, or geometric:mean=50.")
Engine = Annotated[
    str, typer.Option(metavar="NAME", help="auto, python or compiled. It changes only the speed.")
]
Workers = Annotated[int | None, count("Cores to use; by default, all. It changes only the speed.")]
Json = Annotated[
    bool,
    typer.Option(
        "--json", callback=output.reserve_for_json, help="Print one JSON object, for programs."
    ),
]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a self-contained web page.")
]
