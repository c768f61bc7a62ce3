"""Which column of a table holds what."""

import re
import unicodedata
from typing import TypedDict

import attrs

from manyarms.tables import Row, Source
from manyarms.tables.cells import Clock, clock, is_yes_or_no


class Columns(TypedDict, total=False):
    """The names of columns, for a table that does not use the usual ones."""

    arm: str | None
    reward: str | None
    visitors: str | None
    time: str | None
    probability: str | None


_DAYS = "day|date|day (number|index)|(visit|event|exposure) (date|day)"
_ROUNDS = "t|round|step|trial"
# For each role, the usual names. A name of the second pattern counts only if none has the first.
_USUAL = {
    "arm": (
        "(arm|variante?|variation|version|headline|treatment|action)( (name|id|key|label))?"
        "|(test|experiment|ab|a b) group|(chosen|selected) arm",
        "group|bucket|condition|recipe|item( id)?|ad( id)?|creative|option|page|design|cell|name",
    ),
    "visitors": (
        "((total|unique|n|num|number of) )?(visitors|users|impressions|sessions|trials|exposures"
        "|pulls|visits|participants|recipients|views|page ?views|samples)|sample size",
        "n|total|sent|count|traffic|shown",
    ),
    "reward": (
        "((total|unique|n|num|number of|is|has|did) )?(rewards?|conversions?|convert(ed)?"
        "|success(es)?|click(s|ed)?|sign ?ups?|signed ?up|purchase[sd]?|orders|wins|outcome"
        "|key events)",
        "y|result|response|revenue|value|goals?|opens|leads|sales|bought",
    ),
    "probability": (
        "((logging|action|arm|assignment) )?(probability|propensity( score)?|prob|pscore)",
    ),
    "time": (_DAYS, "time|timestamp|time stamp|date ?time|ts|created at|event time", _ROUNDS),
}
_PERSON = "(user|visitor|session|customer)( ?id)?"
_IDENTIFIER = re.compile(rf"|index|row|unnamed \d+|id|{_PERSON}")
_RATE = re.compile(r"\b(rate|ctr|cvr|percent)\b|%")
_EXPERIMENT = re.compile("(experiment|metric)( (id|name|key))?|test (id|name)")


@attrs.frozen
class Layout:
    """Positions of columns. Without `arm`, each of `rewards` is the column of one arm."""

    arm: int | None
    rewards: list[int]
    visitors: int | None  # None when each row is one visitor
    probability: int | None
    clocks: list[Clock]  # coarsest first
    tallied: bool = False  # all of a row's visitors have its reward, of 0 or 1


def known_names(columns: Columns, row: Row) -> int:
    """For how many roles a row has a name."""
    names = [_plain(cell) for cell in row if cell]
    given = [_plain(str(name)) for name in columns.values() if name is not None]
    usual = [any(re.fullmatch("|".join(role), name) for name in names) for role in _USUAL.values()]
    return sum(usual) + sum(name in names for name in given)


def find_layout(source: Source, columns: Columns) -> Layout:
    """Recognise the columns, or say which could be meant."""
    if unknown := columns.keys() - _USUAL.keys():
        raise TypeError(f"{min(unknown)!r} is no option; columns are {', '.join(_USUAL)}")
    if source.separator and set(source.header) <= {"0", "1", ""}:
        raise source.error("there is no header: the first row must name the columns")
    given = {
        role: position(source, str(name)) for role, name in columns.items() if name is not None
    }
    if len(set(given.values())) < len(given):
        raise source.error(f"{' and '.join(given)} must each name a column of their own")
    free = {
        place: _plain(name)
        for place, name in enumerate(source.header)
        if place not in given.values() and source.column(place)
    }
    _refuse_several_experiments(source, free)
    clocks = _clocks(source, given.get("time"), free)
    for each in clocks:
        free.pop(each.position, None)

    def find(role: str) -> int | None:
        for pattern in () if role in given else _USUAL[role]:
            found = [place for place, name in free.items() if re.fullmatch(pattern, name)]
            if len(found) > 1:
                raise _ambiguous(source, role, found)
            if found:
                del free[found[0]]
                return found[0]
        return given.get(role)

    others = [place for place, name in free.items() if not _IDENTIFIER.fullmatch(name)]
    binary = [place for place in others if _mostly_yes_or_no(source.column(place))]
    names = [free[place] for place in others]
    if given.keys() <= {"time"} and len(binary) == len(others) > 1 and _are_variants(names):
        for place in binary:
            position(source, source.header[place])  # no two may share a name
        source.notes.append("Read each row as a visitor, with one reward column for each variant.")
        return Layout(None, binary, None, None, clocks)

    arm, reward, visitors, probability = map(find, ("arm", "reward", "visitors", "probability"))
    others, binary = ([place for place in each if place in free] for each in (others, binary))
    words = [p for p in free if not any(re.fullmatch(r"[-\d.,\s%]+", c) for c in source.column(p))]
    if arm is None:
        likely = [place for place in words if place not in binary]
        if len(likely) != 1 or reward is None or visitors is None:
            raise _ambiguous(source, "arm", likely or list(free))
        arm = likely[0]  # the only words beside visitors and conversions
    if reward is None:
        likely = binary if visitors is None else [p for p in others if p not in (arm, *words)]
        rates = [place for place in likely if _RATE.search(free[place])]
        if visitors is not None and rates and rates == likely:
            raise source.error(
                f"a rate such as {_list(source, rates[:1])} may be rounded too far to judge by: "
                "add a column with the number of conversions"
            )
        raise _ambiguous(source, "reward", likely or others)
    if "visitors" not in given and any(re.fullmatch(_PERSON, name) for name in free.values()):
        visitors = None  # one person's "sessions" or "views" are not a number of visitors
    tallied = False
    if visitors is not None:
        keys = [arm, *(each.position for each in clocks)]
        tallied = _is_tallied(source, keys, reward, visitors, sure="visitors" in given)
        probability = None  # in a summary it is a day's split, or the chance of being best
    roles = {"variant": arm, "visitors": visitors, "reward": reward, "probability": probability}
    said = [f"{role} from {source.header[p]!r}" for role, p in roles.items() if p is not None]
    said += [f"time from {source.header[each.position]!r}" for each in clocks]
    source.notes.append(f"Read {', '.join(said)}.")
    return Layout(arm, [reward], visitors, probability, clocks, tallied)


def position(source: Source, name: str) -> int:
    """The column with this very name, or else with this name in any case, or "column 3"."""
    for form in (str.strip, _plain):
        found = [place for place, each in enumerate(source.header) if form(each) == form(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise source.error(f"{len(found)} columns are called {name!r}")
    if name in (unnamed := [f"column {place + 1}" for place in range(len(source.header))]):
        return unnamed.index(name)
    every = [place for place, each in enumerate(source.header) if each]
    raise source.error(f"no column is called {name!r}; the columns are {_list(source, every)}")


def _plain(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|ID$)", " ", unicodedata.normalize("NFKC", name))
    return " ".join(re.findall(r"[^\W_]+|%", spaced.casefold()))


def _are_variants(names: list[str]) -> bool:
    """Columns of 0 and 1 may be variants ("control", "treatment"), or say who got a treatment."""

    def any_is(pattern: str) -> bool:
        return any(re.fullmatch(pattern, name) for name in names)

    flagged = any_is("|".join([*_USUAL["arm"], "treated", "exposed"]))
    return not any_is(_USUAL["reward"][0]) and (any_is("control|original|baseline") or not flagged)


def _mostly_yes_or_no(cells: list[str]) -> bool:
    return sum(map(is_yes_or_no, cells)) >= max(0.9 * len(cells) - 1, len(cells) / 2)


def _is_tallied(source: Source, keys: list[int], reward: int, visitors: int, sure: bool) -> bool:
    """Whether rows count the visitors with one outcome, as `A, True, 41` and `A, False, 1163` do.

    `keys` are the columns of the variant and the time; `sure` means that the user named `visitors`.
    """
    rows = [row for row in source.sample if is_yes_or_no(row[reward] or "")]
    worded = any(str(row[reward]).isalpha() for row in rows)
    counted = [row[keys[0]] for row in source.sample if not is_yes_or_no(row[reward] or "0")]
    if not worded and any(arm and "total" not in arm.casefold() for arm in counted):
        return False
    if worded and sure:
        return True
    groups = {tuple(row[place] for place in keys) for row in rows}
    outcomes = {tuple(row[place] for place in (*keys, reward)) for row in rows}
    filled = sum(bool(source.column(place)) for place in range(len(source.header)))
    if len(groups) < len(outcomes) == len(rows) and filled == len(keys) + 2:
        return True
    if not sure and (worded or len(groups) < len(rows) or len(rows) > 200):
        raise source.error(
            f"is each row one visitor, or as many as {source.header[visitors]!r} says? If one, "
            "remove or rename that column; if many, name it with --visitors (in Python, visitors=)"
        )
    return False


def _clocks(source: Source, given: int | None, free: dict[int, str]) -> list[Clock]:
    if given is not None:
        if found := clock(source, given, counts_days=True):
            return [found]
        raise source.error(f"{source.header[given]!r} holds neither dates, times nor day numbers")
    clocks = []
    for pattern in _USUAL["time"]:
        for place in [place for place, name in free.items() if re.fullmatch(pattern, name)]:
            if not (found := clock(source, place, counts_days=pattern == _DAYS)):
                source.notes.append(f"Ignored {source.header[place]!r}, which holds no dates.")
            else:
                clocks.append(attrs.evolve(found, day=None) if pattern == _ROUNDS else found)
    return clocks


def _refuse_several_experiments(source: Source, free: dict[int, str]) -> None:
    names = free.values()
    if not any(re.fullmatch("|".join(_USUAL["arm"]), name) for name in names):
        return  # then "experiment" may well be the variant
    for place in [place for place, name in free.items() if _EXPERIMENT.fullmatch(name)]:
        kept = f"c{place} NOT ILIKE '%total%'"
        ((low, high),) = source.query(
            f"SELECT min(c{place}), max(c{place}) FROM cells WHERE {kept}"
        )
        if low != high:
            raise source.error(
                f"{source.header[place]!r} holds both {low!r} and {high!r}, which must not be "
                "added up: keep the rows of one"
            )


def _ambiguous(source: Source, role: str, places: list[int]) -> ValueError:
    what = {"arm": "variant", "reward": "conversions or rewards"}.get(role, role)
    if not places:
        every = _list(
            source, [place for place in range(len(source.header)) if source.column(place)]
        )
        return source.error(f"no column holds the {what}; the filled columns are {every}")
    return source.error(
        f"which column holds the {what}? It could be {_list(source, places, 'or')}: "
        f"name it with --{role} (in Python, {role}=)"
        + ". If variants lie side by side, give each a row of its own"
        * (role == "arm")
    )


def _list(source: Source, places: list[int], word: str = "and") -> str:
    names = [repr(source.header[place] or f"column {place + 1}") for place in places[:20]]
    *most, last = names + [f"{len(places) - 20} more"] * (len(places) > 20)
    return f"{', '.join(most)} {word} {last}" if most else last
