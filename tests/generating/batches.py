"""Runs many cases on both engines. One kernel holds a whole batch, which saves compiling."""

import ast
import linecache
import math
import re
import textwrap
import warnings
from collections import Counter, deque
from contextlib import closing
from itertools import combinations
from random import Random

import attrs
import numpy as np
from exactness import exactly

from generating.inputs import NAMES, Sort, Trial
from generating.programs import HELPERS
from manyarms.engine import Loan, NotCompilable
from manyarms.engine.native.kernels import kernel
from manyarms.engine.runtime.image import Misfit
from manyarms.engine.runtime.machine import Machine
from manyarms.engine.translator.program import translate

_ERRSTATES = ["all='ignore'", "all='raise'", "all='warn'", "divide='ignore', invalid='raise'"]
_CAUGHT = ["Exception", "ValueError", "ArithmeticError", "(LookupError, TypeError)"]
_MAX_TRANSLATIONS = 3


@attrs.define(eq=False)
class Case:
    form: str
    body: str
    sorts: dict
    seed: int
    ordinary: bool
    endings: Counter = attrs.Factory(Counter)  # how each trial went
    faults: list = attrs.Factory(list)

    def inputs(self, number):
        trial = Trial(self.seed + number, self.ordinary)
        return tuple(sort(trial) for sort in self.sorts.values())


def case_of(form, rng, ordinary=False):
    """A form is some statements, or an expression, or both. Its free names are the inputs."""
    *statements, last = ast.parse(form).body
    statements.append(ast.Return(last.value) if isinstance(last, ast.Expr) else last)
    tree = ast.Module(statements, [])
    used = sorted({node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} & set(NAMES))
    sorts, body = {name: NAMES[name](rng, ordinary) for name in used}, ast.unparse(tree)
    if not ordinary:
        for name in used:
            is_number = name in "ijkst" or (isinstance(sorts[name], Sort) and not sorts[name].ndim)
            if is_number and rng.random() < 0.2:  # the compiler works constants out beforehand
                body = f"{name} = {sorts.pop(name)(Trial(rng.random(), False))!r}\n{body}"
        if rng.random() < 0.15:
            body = f"with np.errstate({rng.choice(_ERRSTATES)}):\n{_indented(body)}"
        if rng.random() < 0.15:
            body = f"try:\n{_indented(body)}\nexcept {rng.choice(_CAUGHT)}:\n    return 'caught'"
    return Case(form, body, sorts, rng.getrandbits(48), ordinary)


def _indented(text):
    return textwrap.indent(text, "    ")


def define(source, **names):
    """Run source so that the compiler can find it again."""
    file = f"<generated {hash(source)}>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    names |= {"np": np, "math": math, "deque": deque, "inf": math.inf, "nan": math.nan}
    exec(compile(source, file, "exec"), names := names | {"__name__": "generated"})
    return names


class _Batch:
    def __init__(self, cases):
        self.cases, self.owners, lines = cases, {}, []
        work = ["class Job:", "    def work(self, budget):", "        self.done = True"]
        for at, case in enumerate(cases):
            names = ", ".join(case.sorts)
            own = f"def case_{at}({names}):\n{_indented(case.body)}".splitlines()
            self.owners |= dict.fromkeys(range(len(lines) + 1, len(lines) + len(own) + 1), case)
            lines += own
            work.append(f"        for [{names}] in self.given_{at}:")
            work.append(f"            self.got_{at}.append(case_{at}({names}))")
        self._cls = define("\n".join([*lines, *work, "        return 1", HELPERS]))["Job"]

    def job(self, trials):
        """A job that will make these calls."""
        job = self._cls()
        job.done = False
        for at, case in enumerate(self.cases):
            setattr(job, f"given_{at}", [case.inputs(n) for each, n in trials if each is case])
            setattr(job, f"got_{at}", [])
        return job

    def record(self, job, case):
        at = self.cases.index(case)
        (given,), got = getattr(job, f"given_{at}"), getattr(job, f"got_{at}")
        results = got[0] if got and type(got[0]) is tuple else got
        arrays = [each for each in (*given, *results) if isinstance(each, np.ndarray)]
        filled = [array for array in arrays if array.size]
        return {
            "result": exactly(got),
            "inputs afterwards": exactly(given),
            "layout": [_layout(each) for each in arrays],
            "sharing": [(a is b, np.shares_memory(a, b)) for a, b in combinations(filled, 2)],
        }


def _layout(array):
    """What decides the order of later sums, and whether later writes succeed."""
    steps = [step for step, size in zip(array.strides, array.shape, strict=True) if size > 1]
    return steps if array.size else [], array.flags.writeable


def _watched(run):
    """What a call gives or raises, and its warnings."""
    with warnings.catch_warnings(record=True, action="always") as seen:
        try:
            result = run()
        except Exception as error:
            result = error
    return result, sorted(f"{each.category.__name__}: {each.message}" for each in seen)


def _run_kernel(program, job):
    with closing(Machine(program, job, Loan([]))) as machine:
        return machine.run(lambda units: None, math.inf)


def _try(batch, program, case, number, asked):
    """One call on both engines. Gives how it ended."""
    ours, theirs = batch.job([(case, number)]), batch.job([(case, number)])
    before = batch.record(theirs, case)
    error, their_warnings = _watched(lambda: theirs.work(1))
    asked.clear()
    given_up, our_warnings = _watched(lambda: _run_kernel(program, ours))
    if isinstance(given_up, Misfit):
        return "did not fit"
    found, raised = batch.record(ours, case), isinstance(error, Exception)
    if given_up is None:
        found["warnings"], found["exception"] = our_warnings, None
        wanted = batch.record(theirs, case) | {"warnings": their_warnings}
        wanted["exception"] = repr(error) if raised else None
        ending = f"asked for {min(asked)}" if asked else "native"
    elif isinstance(given_up, Exception):
        found, wanted, ending = {"crash": repr(given_up)}, {"crash": None}, "crashed"
    else:  # the interpreter will make the whole call again
        wanted, reason = before, given_up.reason.partition(": ")[2]
        ending = "learned" if given_up.learned else "raised" if raised else f"handed back: {reason}"
    for what in [what for what in found if found[what] != wanted[what]][-1:]:
        inputs = dict(zip(case.sorts, case.inputs(number), strict=True))
        layouts = [each.strides for each in inputs.values() if isinstance(each, np.ndarray)]
        case.faults.append(
            f"{case.body}\n  with {inputs}, strides {layouts}\n"
            f"  {what}: compiled {found[what]}\n  {what}: in Python {wanted[what]}"
        )
    return ending


def _noting(escape, asked):
    def call(function, *arguments):
        name = getattr(function, "__name__", "")
        asked.extend([name] * (name != "warn"))
        return escape.call(function, *arguments)

    return attrs.evolve(escape, call=call)


def run(cases, trials, lessons=None, translations=_MAX_TRANSLATIONS):
    """Fill in each case's `endings` and `faults`."""
    if not cases:
        return
    batch, asked, again = _Batch(cases), [], []
    calls, lessons = [(case, number) for case in cases for number in range(trials)], lessons or {}
    for attempt in range(translations):
        try:
            program = translate(batch.job(calls), lessons)
            kernel(program.source)
        except NotCompilable as refusal:
            return _without_the_refused(batch, str(refusal), trials)
        program.escapes[:] = [_noting(escape, asked) for escape in program.escapes]
        waiting, again = again or calls, []
        for case, number in waiting:
            ending = _try(batch, program, case, number, asked)
            if ending == "learned" and attempt + 1 < translations:
                again.append((case, number))
            else:
                case.endings[ending] += 1
        if not again:
            return
        calls = [call for call in calls if call[0] in dict(again)]


def _without_the_refused(batch, refusal, trials):
    blamed = re.findall(r"^<generated .*?>:(\d+): (.*?) cannot be compiled", refusal, re.MULTILINE)
    refused = {batch.owners.get(int(line)): why for line, why in blamed}
    cases = batch.cases
    if refused and None not in refused and "this much code" not in refusal:
        for case, why in refused.items():
            case.endings[f"refused: {why}"] += trials
        run([case for case in cases if case not in refused], trials)
    elif len(cases) > 1:
        run(cases[: len(cases) // 2], trials)
        run(cases[len(cases) // 2 :], trials)
    elif blamed:
        cases[0].endings[f"refused: {blamed[0][1]}"] += trials
    else:  # the translator tripped, or wrote what LLVM does not take
        cases[0].faults.append(f"{cases[0].body}\n  with {cases[0].sorts}\n  {refusal}")


def run_forms(forms, seed, ordinary=False, trials=24, per_kernel=12):
    rng = Random(seed)
    cases = [case_of(form, rng, ordinary) for form in forms]
    for start in range(0, len(cases), per_kernel):
        run(cases[start : start + per_kernel], trials)
    return cases
