"""Translates a job again and again, until a pass learns nothing new.

A pass runs the job's `work` method in the abstract: each expression gives a `Value` that says what
kinds it may have and which registers hold it, and emits the instructions that compute it. What a
field, a list or a loop's variable may hold is known only once all the code has been seen, so each
pass starts from the `Facts` of the one before. Only the last pass's instructions are kept.
"""

import gc
from contextlib import suppress
from typing import Any

from manyarms.engine.errors import AlreadyRefused, NotCompilable, Unsupported
from manyarms.engine.ir import hoisting, llvm
from manyarms.engine.ir.nodes import INT, POINTER
from manyarms.engine.library import load_stand_ins
from manyarms.engine.model import layout, objects
from manyarms.engine.model.facts import Facts
from manyarms.engine.model.kinds import Shape
from manyarms.engine.model.program import Lessons, Program
from manyarms.engine.recursion import room_for
from manyarms.engine.translator import calls, escapes, scalars
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import Frame, Site, integer

_MAX_PASSES = 200
_STACK = 20_000  # Python frames: each call that is inlined takes a few dozen


def _entry(job: Any, budget: int) -> Any:
    return 2 * job.work(budget) + job.done


@room_for(_STACK)
def translate(job: object, lessons: Lessons) -> Program:
    load_stand_ins()
    collecting = gc.isenabled()
    gc.disable()  # it would take a third of the time, and find almost nothing
    try:
        state: Any = Facts(), lessons, calls.call, set()
        site = Site()
        t = _settle(job, site, state, surveying=False)
        if t.blockers:
            blockers = t.blockers | _settle(job, site, state, surveying=True).blockers
            raise NotCompilable("\n".join(_one_for_each_line(blockers)))
        return _finish(t)
    except Unsupported as problem:
        raise NotCompilable(f"{problem} cannot be compiled") from None
    except NotCompilable:
        raise
    except Exception as error:  # whatever the translator trips over, the interpreter can run
        raise NotCompilable(f"this code could not be translated: {error!r}") from error
    finally:
        if collecting:
            gc.enable()


def _settle(job: object, site: Site, state: Any, surveying: bool) -> Translation:
    for _ in range(_MAX_PASSES):
        t = Translation(*state)
        t.surveying = surveying
        t.facts.changed = False
        frame = Frame(_entry, None, site, frozenset())
        with (
            t.code.defining("work", POINTER, INT) as function,
            t.entering(frame),
            suppress(AlreadyRefused),
        ):
            result = t.apply(_entry, escapes.outside(t, job), integer(function.parameters[1]))
            t.code.store(scalars.index(t, result), t.heap, layout.RESULT, "result")
        if not t.facts.changed:
            _refuse_outside_changes(t)
            return t
    raise Unsupported("code whose types do not settle")


def _refuse_outside_changes(t: Translation) -> None:
    for root in list(t.roots.values())[1:]:
        kinds = root.cell.kinds if root.cell else ()
        for shape in (
            each for kind in kinds if isinstance(kind, Shape) for each in kind.reachable()
        ):
            if isinstance(shape, Shape) and shape.written and not objects.generator_size(shape.cls):
                problem = f"changing {shape.description} that lives outside the run"
                t.blockers[f"{shape.written}: {problem} cannot be compiled"] = None


def _one_for_each_line(blockers: dict[str, None]) -> list[str]:
    first = {message.partition(": ")[0]: message for message in reversed(blockers)}
    return [message for message in blockers if message in first.values()]


def _finish(t: Translation) -> Program:
    t.facts.forget_instances()
    for function in t.code.functions:
        hoisting.hoist(function)
    job, *others = t.roots.values()
    return Program(
        source=llvm.render(t.code.functions, entry=t.code.functions[0]),
        size=t.code.size,
        tags=t.facts.tags,
        kinds={tag: kind for kind, tag in t.facts.tags.items()},
        finds_generators=t.finds_generators,
        checks=t.checks,
        roots=[type(job)(cell=job.cell), *others],
        texts=list(t.texts),
        escapes=t.escapes,
        lessons=t.lessons,
        guards=list(t.guards.values()),
    )
