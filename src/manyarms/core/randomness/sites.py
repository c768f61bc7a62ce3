"""The places where a plug-in's code builds or seeds a generator, and the seeds that it gives."""

import dis
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

import attrs

_BIT_GENERATORS = {"MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64", "SeedSequence"}
_SEEDED = {"Random", "RandomState", "default_rng", "seed", *_BIT_GENERATORS}
_UNSEEDABLE = {"SystemRandom", "urandom", "secrets"}
_VARIABLES = ("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL", "LOAD_NAME", "STORE_FAST_LOAD_FAST")
_MEMBERS = ("LOAD_ATTR", "LOAD_METHOD")
_UNKNOWN = object()


@attrs.frozen(eq=False)
class Site:
    """A call such as `default_rng(self.seed)`, with the instructions for its arguments."""

    code: CodeType
    name: str
    offset: int  # of the instruction that looks the function up
    line: int | None
    arguments: list[dis.Instruction]

    @property
    def has_no_seed(self) -> bool:
        return not self.arguments and self.name not in _UNSEEDABLE

    def __str__(self) -> str:
        file = Path(self.code.co_filename).name
        return f"{self.name} in {self.code.co_name} ({file}:{self.line})"

    def seeds(self, frame: FrameType) -> list[Any]:
        """The constants, variables and attributes that the arguments are made from."""
        values: list[Any] = []
        variables = {**frame.f_globals, **frame.f_locals}
        for step in self.arguments:
            if step.opname.startswith(_VARIABLES):
                names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
                values += [variables.get(name, _UNKNOWN) for name in names]
            elif step.opname in _MEMBERS and values:
                is_computed = isinstance(getattr(type(values[-1]), step.argval, None), property)
                values[-1] = _UNKNOWN if is_computed else getattr(values[-1], step.argval, _UNKNOWN)
            else:
                values.append(step.argval)
        return values


@attrs.frozen
class Seeding:
    """A site as it ran, and the names of the functions that it ran within."""

    site: Site
    seeds: list[Any]
    callers: set[str]

    @property
    def is_unseedable(self) -> bool:
        return self.site.name in _UNSEEDABLE

    @property
    def is_unseeded(self) -> bool:
        return self.is_unseedable or all(seed is None for seed in self.seeds)


@lru_cache(maxsize=4096)
def sites_in(code: CodeType) -> list[Site]:
    """Those of a function, and of the functions defined within it."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    found = [site for each in inner for site in sites_in(each)]
    if (_SEEDED | _UNSEEDABLE).isdisjoint((*code.co_names, *code.co_freevars)):
        return found
    steps = list(dis.get_instructions(code))
    for at, step in enumerate(steps):
        if not _names_a_source(step, steps[at - 1]):
            continue
        # A call starts where its function does. Without one, this is an attribute called `seed`.
        for end, call in enumerate(steps[at:], at):
            if call.opname in ("CALL", "CALL_KW") and _start(call) == _start(step):
                arguments = _arguments(steps[at + 1 : end], call)
                found.append(Site(code, step.argval, step.offset, _start(step)[0], arguments))
                break
    return found


def _names_a_source(step: dis.Instruction, before: dis.Instruction) -> bool:
    if step.opname in _MEMBERS and step.argval == "Random":  # libraries have a policy of this name
        return bool(before.argval == "random")
    is_name = step.opname in (*_MEMBERS, "LOAD_GLOBAL", "LOAD_DEREF")
    return is_name and (step.argval in _SEEDED or step.argval in _UNSEEDABLE)


def _start(step: dis.Instruction) -> tuple[int | None, int | None]:
    positions = step.positions or dis.Positions()
    return positions.lineno, positions.col_offset


def _arguments(steps: list[dis.Instruction], call: dis.Instruction) -> list[dis.Instruction]:
    values = steps[:-1] if call.opname == "CALL_KW" else steps  # the last has the keywords' names
    return [step for step in values if "LOAD_" in step.opname]


@contextmanager
def watching(sites: Iterable[Site]) -> Iterator[list[Seeding]]:
    """Gather each seeding at these sites. Only a trace can tell which branches are taken."""
    seen: list[Seeding] = []
    by_place = {(site.code, site.offset): site for site in sites}
    watched = {code for code, _ in by_place}

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code not in watched:
            return None
        frame.f_trace, frame.f_trace_opcodes = trace, True
        if event == "opcode" and (site := by_place.get((frame.f_code, frame.f_lasti))):
            seen.append(Seeding(site, site.seeds(frame), set(_callers(frame))))
        return trace

    debugger = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 wants this before the trace is set
    sys.settrace(trace)
    try:
        yield seen
    finally:
        sys.settrace(debugger)


def _callers(frame: FrameType | None) -> Iterator[str]:
    while frame is not None and frame.f_code.co_name != "play":
        yield frame.f_code.co_name
        frame = frame.f_back
