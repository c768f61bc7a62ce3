"""Translates a job again and again, until a pass learns nothing new."""

from collections.abc import Callable
from typing import Any

import attrs

from manyarms.engine import layout
from manyarms.engine.errors import NotCompilable, Unsupported
from manyarms.engine.kinds import Kinds, blurs_numpy
from manyarms.engine.shapes import Cell, Facts
from manyarms.engine.translator.objects import Guard
from manyarms.engine.translator.primitives import primitive
from manyarms.engine.translator.statements import Translator
from manyarms.engine.translator.values import Frame, Site, Value

_MAX_PASSES = 200


@attrs.frozen(eq=False)
class Program:
    source: str  # of `kernel(heap, budget)`
    checks: list[str]  # the line and the reason behind each check
    roots: list[tuple[Any, Cell]]  # the job's place, then the constants from outside it
    strings: dict[str, int]
    callbacks: list[tuple[Callable[..., Any], int, Kinds]]  # function, arguments, result
    guards: list[Guard]
    # Whether the interpreter can go on from memory that is read back. That may blur NumPy's scalars
    # with Python's, and shares or duplicates the objects that no translated code changes.
    exact: bool

    def is_current(self) -> bool:
        """Whether every function, global and class attribute is still what was translated."""
        return all(lookup(*arguments) is found for lookup, arguments, found in self.guards)


def _entry(job: Any, budget: int) -> Any:
    return 2 * job.work(budget) + job.done


def translate(job: object) -> Program:
    facts, site = Facts(), Site()
    try:
        place = Cell(*facts.observe(job))
        for _ in range(_MAX_PASSES):
            facts.changed = False
            translator = _one_pass(facts, site, place)
            if not facts.changed:
                return _finish(translator)
        raise Unsupported("code whose types do not settle")
    except Unsupported as problem:
        raise NotCompilable(f"{problem} cannot be compiled") from None
    except NotCompilable:
        raise
    except Exception as error:  # whatever the translator trips over, the interpreter can run
        raise NotCompilable(f"this code could not be translated: {error!r}") from error


def _one_pass(facts: Facts, site: Site, place: Cell) -> Translator:
    t = Translator(facts, primitive)
    t.roots[0] = None, place

    def body() -> None:
        with t.entering(Frame(_entry, None, site, {})):
            t.emit(f"top = {t.read('heap', layout.TOP, 'top')}")
            t.emit(f"oldest = limit = {t.read('heap', layout.LIMIT, 'roots')}")
            job = Value(t.read("heap", layout.ROOTS, "roots"), target=place.shape)
            result = t.to_int(t.apply(_entry, job, Value("budget", frozenset({"int"}))))
            t.write("heap", layout.TOP, "top", "top")
            t.emit(f"return {result}")

    t.reaches_end(t.block, body)
    return t


def _finish(t: Translator) -> Program:
    if t.refusal:
        raise NotCompilable(t.refusal)
    roots = list(t.roots.values())
    reached = [list(cell.shape.reachable()) if cell.shape else [] for _, cell in roots]
    for shape in (shape for outside in reached[1:] for shape in outside):
        if shape.written:
            problem = f"changing a {shape.name} that lives outside the run"
            raise NotCompilable(f"{shape.written}: {problem} cannot be compiled")
    cells = [cell for shape in reached[0] for cell in (shape.items, *shape.fields.values())]
    t.facts.forget_instances()
    return Program(
        source="\n".join(["def kernel(heap, budget):", *t.prologue.render(" ")]),
        checks=t.checks,
        roots=roots,
        strings=t.strings,
        callbacks=t.callbacks,
        guards=list(t.guards.values()),
        exact=not t.unseen_code and not any(blurs_numpy(cell.kinds) for cell in cells),
    )
