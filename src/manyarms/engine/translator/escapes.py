"""Calls that go back to Python for one expression, while the rest stays compiled.

A failed check repeats some steps, so such a call must do nothing but give its result, change arrays
that it was given, or draw random numbers. The kinds of its result are found by trying it on made-up
arguments. If a run shows another kind, that goes into its `Lesson` and the job is translated again.
"""

import contextlib
import itertools
import logging
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from manyarms.engine import generators
from manyarms.engine.errors import AlreadyRefused, Unsupported
from manyarms.engine.ir.nodes import EVERYWHERE, INT, NULL, POINTER, Fence, Word
from manyarms.engine.model import kinds as k
from manyarms.engine.model import layout, objects
from manyarms.engine.model.facts import simple_kind
from manyarms.engine.model.kinds import MISSING, Cell, Kind, Shape
from manyarms.engine.model.program import Escape, Lesson, Root
from manyarms.engine.native import routines
from manyarms.engine.translator import memory
from manyarms.engine.translator.context import Translation
from manyarms.engine.translator.values import VOID, Record, Value, singleton

_TRUSTED = ("numpy", "scipy", "math", "statistics", "random", "_random", "_operator")
_BUILT_IN = (float, int, str, repr, format, round, pow)
# Their names give away the functions that read or write files, or change settings.
_UNSAFE = re.compile("save|load|fromfile|fromtxt|tofile|dump|memmap|spawn|^set(?!diff|xor)|^resize")
_LOGGING = ("debug", "info", "warning", "error", "critical", "log")
_EFFECTS = [
    print,
    warnings.warn,
    *(getattr(home, name) for home in (logging, logging.Logger) for name in _LOGGING),
]
_MAX_TRIALS = 16
_HANDLES: dict[type, Any] = {str: ""}  # one that was seen of each class


def package_of(function: Any) -> str:
    owner = getattr(function, "__objclass__", None) or getattr(function, "__self__", None)
    if isinstance(owner, ModuleType):
        return owner.__name__.partition(".")[0]
    module = getattr(function, "__module__", None) or getattr(owner, "__module__", None)
    return str(module or type(function).__module__).partition(".")[0]


def is_effect(function: Any) -> bool:
    return any(function is each for each in _EFFECTS)


def can_ask(function: Any) -> bool:
    if _UNSAFE.search(name_of(function)):
        return False
    of_a_scalar = getattr(function, "__objclass__", None) in (str, int, float)
    return of_a_scalar or package_of(function) in _TRUSTED or any(function is f for f in _BUILT_IN)


def name_of(function: Any) -> str:
    return f"{getattr(function, '__name__', type(function).__name__)}()"


def ask(t: Translation, function: Any, /, *arguments: Value, **keywords: Value) -> Value:
    """Have Python make this call."""
    if _is_muted(t, function, arguments):
        return VOID
    given = [*arguments, *keywords.values()]
    knowns = list(map(_known, given))
    values = [memory.concrete(t, value) for value in given]
    reached = [kind for value in values for kind in _reach(value)]
    for kind in reached:
        _check_passable(function, kind)

    def call(function: Any, values: list[Any]) -> Any:
        count = len(arguments)
        return function(*values[:count], **dict(zip(keywords, values[count:], strict=True)))

    groups = [tuple(kind.group for kind in _reach(value)) for value in values]
    key = t.where(), function, repr(knowns), *keywords, *groups
    if key not in t.lessons:
        t.lessons[key] = (
            Lesson() if is_effect(function) else _try_out(call, function, values, knowns)
        )
    lesson = t.lessons[key]
    is_constant = lesson.silent and not lesson.draws and all(each is not MISSING for each in knowns)
    if is_constant and lesson.results and (folded := _folded(t, lesson.results[0])):
        return folded  # such as `np.finfo(float).eps`

    result = t.site("answer", key).cell
    lent = any(isinstance(kind, k.Array) or getattr(kind, "fleeting", 0) for kind in reached)
    for example in (examples := list(lesson.results)):
        with contextlib.suppress(Unsupported):  # which hands back, should a run ever give it
            t.facts.absorb(result, [_kind_of_answer(t, example, lent)])
    if lesson.draws:
        values.append(outside(t, generators.numpy_global()))
    for kind in (kind for value in values for kind in _reach(value)):
        if isinstance(kind, Shape) and objects.generator_size(kind.cls):
            t.facts.learn(kind, "written", t.where())
    escape = Escape(
        function=function,
        call=_from_this_line(t),
        cells=[Cell(value.kinds) for value in values],
        count=len(arguments),
        keywords=list(keywords),
        result=result,
        lesson=lesson,
        examples=len(examples),
        draws=lesson.draws,
        may_draw=lesson.draws or "scipy" in map(package_of, [function, *(v.cls for v in values)]),
        repeatable=not (is_effect(function) or lesson.draws) and _are_plain(reached, result),
        effect=is_effect(function),
    )
    slots = _emit(t, escape, values, any(isinstance(kind, Shape) for kind in reached))
    return VOID if escape.effect else memory.load(t, result, slots, layout.SLOT * len(values))


def _is_muted(t: Translation, function: Any, arguments: tuple[Value, ...]) -> bool:
    """Whether it logs at a level that is switched off."""
    level = is_effect(function) and logging.getLevelNamesMapping().get(function.__name__.upper())
    if not level or function is warnings.warn:
        return False
    logger = arguments[0].known if "." in function.__qualname__ else logging.root
    return isinstance(logger, logging.Logger) and not t.look_up(
        logging.Logger.isEnabledFor, logger, level
    )


def _kind_of_answer(t: Translation, example: Any, lent: bool) -> Kind:
    has_no_dims = objects.is_array(example) and not example.ndim
    kind = k.Handle(type(example)) if has_no_dims else t.facts.observe(example)
    if not isinstance(kind, k.Handle) or kind == k.TEXT:
        return kind
    _HANDLES[kind.cls] = example
    return k.Handle(kind.cls, fleeting=lent or has_no_dims)


def _emit(t: Translation, escape: Escape, values: list[Value], has_objects: bool) -> Word:
    code, size = t.code, layout.SLOT * (len(values) + 1)
    slots = code.load(POINTER, t.heap, layout.SLOTS, "roots", field=True)
    code.add(Fence())  # the last call used the same slots, as other regions
    code.clear(slots, Word(INT, size))
    for place, (cell, value) in enumerate(zip(escape.cells, values, strict=True)):
        memory.put(t, cell, slots, layout.SLOT * place, value, fresh=True)
    memo = t.root(escape, Root(room=routines.memo_size(len(values)))) if escape.repeatable else NULL
    operands = t.heap, Word(INT, len(t.escapes)), slots, Word(INT, 2 * len(values)), memo
    t.escapes.append(escape)
    t.effects.allocations += not _are_plain([], escape.result)
    t.effects.array_writes += not escape.repeatable
    outcome = code.call(routines.ASK, INT, *operands, writes=EVERYWHERE if has_objects else None)
    t.check(outcome.differs(routines.NO_ANSWER), f"{name_of(escape.function)} did not succeed")
    return slots


def outside(t: Translation, value: Any) -> Value:
    """An object or an array from outside the job."""
    cell = Cell((t.facts.observe(value),))
    return Value(cell.kinds, t.root(id(value), Root(value, cell)))


def _folded(t: Translation, result: Any) -> Value | None:
    kind = None if objects.is_array(result) else simple_kind(result)
    if isinstance(kind, k.Number) or kind == k.TEXT:
        return memory.literal(t, result)
    return singleton(result) if isinstance(kind, k.Singleton | k.Handle) else None


def _are_plain(arguments: list[Kind], result: Cell) -> bool:
    """Whether their bits say all that there is to them."""
    kinds = *arguments, *result.kinds
    return not any(kind.type is POINTER or getattr(kind, "fleeting", False) for kind in kinds)


def _reach(value: Value) -> list[Kind]:
    shapes = (kind.reachable() if isinstance(kind, Shape) else [kind] for kind in value.kinds)
    return [kind for reached in shapes for kind in reached]


def _check_passable(function: Any, kind: Kind) -> None:
    if kind == k.UNKNOWN:
        raise AlreadyRefused
    if isinstance(kind, Shape):
        fine = kind.items or objects.form_of(kind.cls) or objects.generator_size(kind.cls)
    else:
        code = getattr(kind, "value", None)
        fine = not isinstance(code, FunctionType) or can_ask(code)
    if not fine:
        raise Unsupported(f"passing {kind.description} to {name_of(function)}")


def _known(value: Value) -> Any:
    if isinstance(value, Record) and value.form in (tuple, slice):
        parts = list(map(_known, value.items))
        if all(part is not MISSING for part in parts):
            return tuple(parts) if value.form is tuple else slice(*parts)
    return value.known


def _from_this_line(t: Translation) -> Callable[..., Any]:
    """A way to call a function so that its warnings name the user's line, under their errstate."""
    frame, errstate = t.blamed(), dict(t.frame.errstate)
    here = lambda function, arguments, keywords: function(*arguments, **keywords)  # noqa: E731
    file, line = frame.function.__code__.co_filename, getattr(frame.node, "lineno", 1)
    code = here.__code__.replace(co_filename=file, co_firstlineno=line)
    call = FunctionType(code, frame.function.__globals__)
    return sys.modules["numpy"].errstate(**errstate)(call) if errstate else call


def _try_out(call: Any, function: Any, values: list[Value], knowns: list[Any]) -> Lesson:
    lesson = Lesson()
    for size in (2, 1):
        choices = [
            [known] if known is not MISSING else [_sample(kind, size) for kind in value.kinds]
            for value, known in zip(values, knowns, strict=True)
        ]
        for arguments in itertools.islice(itertools.product(*choices), _MAX_TRIALS):
            with _without_trace(lesson), contextlib.suppress(Exception):
                lesson.results.append(call(function, list(arguments)))
        if lesson.results:
            break
    return lesson


@contextlib.contextmanager
def _without_trace(lesson: Lesson) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        warned = stack.enter_context(warnings.catch_warnings(record=True, action="always"))
        if "numpy" in sys.modules:
            stack.enter_context(sys.modules["numpy"].errstate(all="warn"))
        stack.enter_context(generators.numpy_global_kept())
        before = generators.numpy_global_mark()
        yield
        lesson.silent &= not warned
        lesson.draws |= generators.numpy_global_mark() != before


def _sample(kind: Any, size: int) -> Any:
    """A value of a kind that most functions accept: as a probability, an index or a covariance."""
    numpy = sys.modules.get("numpy")
    if isinstance(kind, k.Number):
        return kind.cls(1 / size if kind.family == "f" else 1)
    if isinstance(kind, k.Array):
        assert numpy
        made = numpy.full((size,) * kind.ndim, _sample(kind.item, size))
        return (made + numpy.eye(size)).astype(made.dtype) if kind.ndim > 1 else made
    if isinstance(kind, k.Handle):
        return _HANDLES.get(kind.cls)
    if isinstance(kind, k.Singleton):
        return kind.value
    if kind.items:
        return kind.cls(_sample(each, size) for each in kind.items.kinds[-1:] * size)
    if form := objects.form_of(kind.cls):
        parts = {name: _sample(cell.kinds[-1], size) for name, cell in kind.fields.items()}
        return form.build(kind.cls, kind.variant, parts)
    return generators.blank(kind.cls)
