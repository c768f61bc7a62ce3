"""Local variables, and calls, all of which are inlined."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from types import FunctionType
from typing import Any

from manyarms.engine import library
from manyarms.engine.errors import Unsupported
from manyarms.engine.kinds import Kinds
from manyarms.engine.shapes import MISSING, Facts
from manyarms.engine.translator.emitter import Block, Exit, Unreached
from manyarms.engine.translator.instances import Instances
from manyarms.engine.translator.sources import Definition, definition, local_names, positional_names
from manyarms.engine.translator.values import (
    VOID,
    Closure,
    Frame,
    Local,
    Method,
    Record,
    Site,
    Value,
)

_IN_VARIABLE = Value()
_MAX_NESTED_CALLS = 4  # of one function, as when `max` is used inside the key of a `max`


class Calls(Instances):
    def __init__(self, facts: Facts, primitive: Callable[[Any], Callable[..., Value] | None]):
        super().__init__(facts)
        self._primitive = primitive
        self._inlining: list[Definition] = []
        self.callbacks: list[tuple[Any, int, Kinds]] = []

    @abstractmethod
    def run_body(self, node: Definition) -> Value:
        """Translate a function's body, and give what it returns at its end."""

    def new_frame(
        self, function: FunctionType, outer: Frame | None, site: Site, names: Iterable[str]
    ) -> Frame:
        prefix = self.name("f")
        frame = Frame(function, outer, site, {})
        for number, name in enumerate(sorted(names)):
            frame.locals[name] = local = Local(f"{prefix}_{number}", site.at(name).cell)
            if local.cell.optional:
                zero = "0.0" if local.cell.form.is_float else "0"
                self.emit(f"{local.name} = {zero}; {local.name}_set = False")
        return frame

    @contextmanager
    def entering(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        try:
            with self.blaming():
                yield
        finally:
            self.frames.pop()

    @contextmanager
    def blaming(self) -> Iterator[None]:
        """Note what cannot be compiled, and go on: it may be gone once more facts are in."""
        try:
            yield
        except Unsupported as problem:
            where, function = self.where(), self.frames[-1].function
            in_sight = library.owns(function) or where.startswith(function.__code__.co_filename)
            inside = "" if in_sight else f" (inside {function.__qualname__})"
            self.refusal = self.refusal or f"{where}: {problem}{inside} cannot be compiled"
            raise Unreached from None

    def set_name(self, name: str, value: Value) -> None:
        """A name stands for its value where it can. Only a changing one becomes a variable."""
        local = self.frames[-1].locals[name]
        if any(local in (loop.entry or {}) for loop in self.loops()[-1:]):
            self.facts.learn(local.cell, "written")
        if not local.cell.written:
            self.bound[local] = value
            return
        self.emit(f"{local.name} = {self.fit(value, local.cell)}")
        if local.cell.optional:
            self.emit(f"{local.name}_set = True")
        self.bound[local] = _IN_VARIABLE

    def get_name(self, name: str) -> Value:
        frame: Frame | None = self.frames[-1]
        while frame and name not in frame.locals:
            frame = frame.outer
        if frame is None:
            return self._outer_name(self.frames[-1].function, name)
        local = frame.locals[name]
        cell, value = local.cell, self.bound.get(local)
        if value is not None and value is not _IN_VARIABLE:
            return value
        if value is None:
            self.facts.learn(cell, "optional" if cell.written else "written")
            self.check(f"{local.name}_set", f"{name} was read before it was set")
        if not cell.kinds and not cell.target:
            self.bail(f"{name} was read before it was set")
        return self.let(local.name, cell.kinds, cell.shape)

    def _outer_name(self, function: FunctionType, name: str) -> Value:
        if (found := self.look_up(_resolve, function, name)) is MISSING:
            raise Unsupported(f"the undefined name {name}")
        try:
            return self.constant(found)
        except Unsupported as problem:
            raise Unsupported(f"{problem} ({name})") from None

    def apply(self, function: Any, *arguments: Value, **keywords: Value) -> Value:
        callee = function if isinstance(function, Value) else Value(known=function)
        return self.call(callee, list(arguments), keywords)

    def call(self, callee: Value, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(callee, Method):
            return self.call(callee.function, [callee.receiver, *arguments], keywords)
        if isinstance(callee, Closure):
            return self._inline(callee, arguments, keywords)
        if callee.is_scalar:
            self.mistyped(callee)
        if callee.shape and callee.shape.function:
            self.present(callee)
            callee = Value(known=callee.shape.function)
        if callee.known is MISSING:
            return self.call(self.get_attribute(callee, "__call__"), arguments, keywords)
        function = library.stand_in(callee.known)
        name = f"{getattr(callee.known, '__qualname__', callee.known)}()"
        if primitive := self._primitive(function):
            try:
                inspect.signature(primitive).bind(self, *arguments, **keywords)
            except TypeError:
                raise Unsupported(f"{name} with these arguments") from None
            return primitive(self, *arguments, **keywords)
        package = str(getattr(function, "__module__", "")).partition(".")[0]
        if isinstance(function, type) and package not in ("builtins", "numpy"):
            return self.construct(function, arguments, keywords)
        if not isinstance(function, FunctionType) or package in ("numpy", "scipy", "sklearn"):
            raise Unsupported(name)
        return self._inline(self._closure(function, name), arguments, keywords)

    def _closure(self, function: FunctionType, title: str) -> Closure:
        code = self.look_up(getattr, function, "__code__")
        if code.co_flags & (inspect.CO_GENERATOR | inspect.CO_COROUTINE):
            raise Unsupported(f"the generator function {code.co_name}()")
        node = definition(code)
        values = self.look_up(getattr, function, "__defaults__") or ()
        named = self.look_up(getattr, function, "__kwdefaults__") or {}
        given = dict(zip(reversed(positional_names(node)), reversed(values), strict=False)) | named
        defaults: dict[str, Callable[[], Value]] = {
            name: partial(self.constant, value) for name, value in given.items()
        }
        return Closure(title=title, node=node, function=function, outer=None, defaults=defaults)

    def _bind_arguments(
        self, callee: Closure, arguments: list[Value], keywords: dict[str, Value]
    ) -> dict[str, Value]:
        spec, names = callee.node.args, positional_names(callee.node)
        bound, extra = dict(zip(names, arguments, strict=False)), arguments[len(names) :]
        by_name = {argument.arg for argument in (*spec.args, *spec.kwonlyargs)} - bound.keys()
        missing = [
            name
            for name in (*names, *(argument.arg for argument in spec.kwonlyargs))
            if name not in bound and name not in keywords
        ]
        wrong = keywords.keys() - by_name or missing - callee.defaults.keys()
        if spec.kwarg or wrong or (extra and not spec.vararg):
            raise Unsupported(f"{callee.title} with these arguments")
        if spec.vararg:
            site = self.site("rest")
            bound[spec.vararg.arg] = Record(cls=tuple, parts=dict(enumerate(extra)), site=site)
        return bound | keywords | {name: callee.defaults[name]() for name in missing}

    def _inline(self, callee: Closure, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        if self._inlining.count(callee.node) >= _MAX_NESTED_CALLS:
            raise Unsupported("recursion")
        bound = self._bind_arguments(callee, arguments, keywords)
        site = self.site(callee.node, *(argument.container for argument in arguments))
        arrivals: list[tuple[Block, Value]] = []

        def body(end: Exit) -> None:
            frame.returns = end, arrivals
            for name, value in bound.items():
                self.set_name(name, value)
            value = self.run_body(callee.node)
            arrivals.append((self.reserve(), value))

        with self.temporaries() as free:
            frame = self.new_frame(callee.function, callee.outer, site, local_names(callee.node))
            frame.line, frame.receiver = callee.node.lineno, next(iter(arguments), None)
            self._inlining.append(callee.node)
            try:
                with self.entering(frame):
                    self.enclose(body, repeat=False)
                    result = self.join(arrivals)
            finally:
                self._inlining.pop()
            if _is_numbers(result):
                free()
        if type(result) is Value:  # nothing can refer to the frame any more
            for local in frame.locals.values():
                self.bound.pop(local, VOID)
        return result


def _is_numbers(value: Value) -> bool:
    return (
        all(map(_is_numbers, value.parts.values()))
        if isinstance(value, Record)
        else value.is_scalar
    )


def _resolve(function: FunctionType, name: str) -> Any:
    if name in function.__code__.co_freevars and function.__closure__:
        try:
            return function.__closure__[function.__code__.co_freevars.index(name)].cell_contents
        except ValueError:
            return MISSING
    built_ins = getattr(function, "__builtins__")  # noqa: B009 (mypy's cache loses this attribute)
    return function.__globals__.get(name, built_ins.get(name, MISSING))
