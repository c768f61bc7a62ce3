"""What generated source can call: memory access, checked arithmetic and the generator.

Each is a few LLVM instructions. A failed check returns minus its number from the kernel.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from manyarms.engine import layout
from manyarms.engine.translator.primitives import LIBM

BIT, BYTE, HALF, INT, FLOAT = *map(ir.IntType, (1, 8, 32, 64)), ir.DoubleType()
_TYPES = {"i": types.int64, "f": types.float64, "b": types.boolean, "v": types.none}
_GENERATOR = 0  # the memory region of all generators
NAMESPACE: dict[str, Any] = {"inf": math.inf, "nan": math.nan}


class Code:
    """An LLVM builder, with the idioms that the intrinsics share."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def require(self, holds: Any, number: Any) -> None:
        with self.if_then(self.not_(holds), likely=False):
            # Opaque, or LLVM would prepare the number on the hot path.
            hide = ir.FunctionType(INT, [INT])
            status = self.asm(hide, "", "=r,0", [self.neg(number)], side_effect=False)
            set.add(status.attributes, "readnone")
            self.context.call_conv.return_value(self.builder, status)

    def invoke(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = self.module.globals.get(name) or ir.Function(self.module, signature, name)
        return self.call(function, arguments)

    def in_region(self, access: Any, region: int) -> Any:
        """Tell LLVM that accesses to different regions never overlap."""
        node = self.module.add_metadata([str(region), self.module.add_metadata(["heap"]), INT(0)])
        access.set_metadata("tbaa", self.module.add_metadata([node, node, INT(0)]))
        return access

    def at(self, base: Any, index: Any, item: Any = INT) -> Any:
        index = INT(index) if isinstance(index, int) else index
        return self.gep(self.inttoptr(base, item.as_pointer()), [index], inbounds=True)

    def get(self, base: Any, index: Any, region: int, item: Any = INT) -> Any:
        return self.in_region(self.load(self.at(base, index, item)), region)

    def put(self, base: Any, index: Any, value: Any, region: int) -> None:
        self.in_region(self.store(value, self.at(base, index, value.type)), region)

    def call_header(self, heap: Any, word: int, result: Any, *arguments: Any) -> Any:
        """Call a function whose address is in the heap's header. It changes only generators."""
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = self.inttoptr(self.get(heap, word, -1), signature.as_pointer())
        return self.in_region(self.call(function, arguments, attrs=("nounwind",)), _GENERATOR)


def define(name: str, signature: str, emit: Callable[..., Any]) -> None:
    """Signatures read "if>b". An "r" is a region: a literal, passed on as a Python int."""
    inputs, output = signature.split(">")

    def typer(*given: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            pairs = zip(inputs, given, values, strict=True)
            arguments = [its.literal_value if kind == "r" else value for kind, its, value in pairs]
            result = emit(Code(context, builder), *arguments)
            return context.get_dummy_value() if output == "v" else result

        taken = [
            its if kind == "r" else _TYPES[kind] for kind, its in zip(inputs, given, strict=True)
        ]
        return _TYPES[output](*taken), lower

    # Numba reads an intrinsic's arity from its parameters.
    typers = {
        1: lambda _, a: typer(a),
        2: lambda _, a, b: typer(a, b),
        3: lambda _, a, b, c: typer(a, b, c),
        4: lambda _, a, b, c, d: typer(a, b, c, d),
    }
    NAMESPACE[name] = intrinsic(prefer_literal=True)(typers[len(inputs)])


def defines(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(emit: Callable[..., Any]) -> Callable[..., Any]:
        define(emit.__name__, signature, emit)
        return emit

    return register


define("load_int", "iir>i", Code.get)
define("load_float", "iir>f", partial(Code.get, item=FLOAT))
define("store_int", "iiir>v", Code.put)
define("store_float", "iifr>v", Code.put)
define("check", "bi>v", Code.require)
define("below", "ii>b", lambda c, value, limit: c.icmp_unsigned("<", value, limit))
define("to_int", "i>i", lambda c, value: value)
define("to_float", "i>f", lambda c, value: c.sitofp(value, FLOAT))
define("truncate", "f>i", lambda c, value: c.fptosi(value, INT))
define("bits", "f>i", lambda c, value: c.bitcast(value, INT))
define("copysign", "ff>f", lambda c, a, b: c.invoke("llvm.copysign.f64", FLOAT, a, b))


def _exact_function(name: str, c: Code, x: Any) -> Any:
    return c.invoke(f"llvm.{name}.f64", FLOAT, x)


def _checked(operation: str, c: Code, a: Any, b: Any, number: Any) -> Any:
    result = getattr(c, f"{operation}_with_overflow")(a, b)
    c.require(c.not_(c.extract_value(result, 1)), number)
    return c.extract_value(result, 0)


def _libm(name: str, c: Code, *arguments: Any) -> Any:
    call = c.invoke(name, FLOAT, *arguments)
    # Pure, so it can leave a loop; `nobuiltin`, so that pow(x, 2) is not turned into x * x.
    for attribute in ("nobuiltin", "nounwind", "readnone", "speculatable", "willreturn"):
        set.add(call.callee.attributes, attribute)
    return call


def _expect(chance: float, c: Code, test: Any) -> Any:
    return c.invoke("llvm.expect.with.probability.i1", BIT, test, BIT(1), FLOAT(chance))


for _name, _chance in {"rarely": 0.001, "seldom": 0.03, "often": 0.97}.items():
    define(_name, "b>b", partial(_expect, _chance))
for _name in ("sqrt", "floor", "ceil", "rint"):
    define(_name, "f>f", partial(_exact_function, _name))
for _name, _operation in {"add": "sadd", "subtract": "ssub", "multiply": "smul"}.items():
    define(_name, "iii>i", partial(_checked, _operation))
for _name in (*LIBM, "pow"):
    define(f"libm_{_name}", "ff>f" if _name == "pow" else "f>f", partial(_libm, _name))


@defines("f>b")
def finite(c: Code, x: Any) -> Any:
    return c.fcmp_ordered("<", _exact_function("fabs", c, x), FLOAT(math.inf))


def _fits(c: Code, value: Any, bits: int) -> Any:
    return c.icmp_unsigned("<", c.add(value, INT(1 << bits)), INT(2 << bits))


@defines("ii>f")
def exact_float(c: Code, value: Any, number: Any) -> Any:
    c.require(_fits(c, value, 53), number)
    return c.sitofp(value, FLOAT)


@defines("i>i")
def bit_length(c: Code, value: Any) -> Any:
    return c.sub(INT(64), c.ctlz(c.invoke("llvm.abs.i64", INT, value, BIT(0)), BIT(0)))


@defines("iii>f")
def box(c: Code, its_tag: Any, value: Any, number: Any) -> Any:
    c.require(_fits(c, value, layout.PAYLOAD_BITS - 1), number)
    low = c.and_(value, INT((1 << layout.PAYLOAD_BITS) - 1))
    return c.bitcast(c.or_(c.shl(its_tag, INT(layout.PAYLOAD_BITS)), low), FLOAT)


@defines("f>i")
def tag(c: Code, boxed: Any) -> Any:
    return c.lshr(c.bitcast(boxed, INT), INT(layout.PAYLOAD_BITS))


@defines("f>i")
def payload(c: Code, boxed: Any) -> Any:
    spare = INT(64 - layout.PAYLOAD_BITS)
    return c.ashr(c.shl(c.bitcast(boxed, INT), spare), spare)


def _tag_between(c: Code, boxed: Any, first: int, last: int) -> Any:
    return c.icmp_unsigned("<=", c.sub(tag(c, boxed), INT(first)), INT(last - first))


@defines("fi>f")
def unbox_float(c: Code, boxed: Any, number: Any) -> Any:
    plain = c.block
    with c.if_then(c.fcmp_unordered("uno", boxed, boxed), likely=False):
        c.require(c.not_(_tag_between(c, boxed, layout.NONE_TAG, layout.STR_TAG)), number)
        whole = _tag_between(c, boxed, layout.INT_TAG, layout.BOOL_TAG)
        opened, tagged = c.select(whole, c.sitofp(payload(c, boxed), FLOAT), boxed), c.block
    result = c.phi(FLOAT)
    result.add_incoming(boxed, plain)
    result.add_incoming(opened, tagged)
    return result


@defines("f>b")
def boxed_truth(c: Code, boxed: Any) -> Any:
    return c.select(
        _tag_between(c, boxed, layout.INT_TAG, layout.STR_TAG),
        c.icmp_signed("!=", payload(c, boxed), INT(0)),
        c.fcmp_unordered("!=", boxed, FLOAT(0)),
    )


@defines("iii>i")
def position(c: Code, index: Any, length: Any, number: Any) -> Any:
    inside = c.block
    with c.if_then(c.icmp_unsigned(">=", index, length), likely=False):
        from_end = c.add(index, length)
        c.require(c.icmp_unsigned("<", from_end, length), number)
        negative = c.block
    result = c.phi(INT)
    result.add_incoming(index, inside)
    result.add_incoming(from_end, negative)
    return result


def _load_early(item: Any, c: Code, base: Any, word: Any, region: int) -> Any:
    """A load ahead of the check that `base` is not None."""
    absent = c.block
    with c.if_then(c.icmp_signed("!=", base, INT(0)), likely=True):
        loaded, present = c.get(base, word, region, item), c.block
    result = c.phi(item)
    result.add_incoming(item(0), absent)
    result.add_incoming(loaded, present)
    return result


define("early_load_int", "iir>i", partial(_load_early, INT))
define("early_load_float", "iir>f", partial(_load_early, FLOAT))


@defines("iii>i")
def claim(c: Code, top: Any, words: Any, limit: Any) -> Any:
    room = c.lshr(c.sub(limit, top), INT(3))
    c.require(c.icmp_unsigned("<=", words, room), INT(layout.OUT_OF_MEMORY))
    return c.add(top, c.mul(words, INT(layout.WORD)))


@defines("i>i")
def release(c: Code, mark: Any) -> Any:
    # Freed memory is reused by other regions, so no access may move across this point.
    c.fence("seq_cst", "singlethread")
    return mark


@defines("ii>v")
def clear(c: Code, start: Any, words: Any) -> None:
    size = c.mul(words, INT(layout.WORD))
    memset = c.module.declare_intrinsic("llvm.memset", [BYTE.as_pointer(), INT])
    c.call(memset, [c.at(start, 0, BYTE), BYTE(0), size, BIT(0)])


@defines("iii>v")
def move(c: Code, target: Any, source: Any, words: Any) -> None:
    size = c.mul(words, INT(layout.WORD))
    memcpy = c.module.declare_intrinsic("llvm.memcpy", [BYTE.as_pointer(), BYTE.as_pointer(), INT])
    c.call(memcpy, [c.at(target, 0, BYTE), c.at(source, 0, BYTE), size, BIT(0)])


@defines("i>v")
def poll(c: Code, heap: Any) -> None:
    stop = c.in_region(c.load_atomic(c.at(heap, layout.STOP), "monotonic", layout.WORD), -1)
    c.require(c.icmp_signed("==", stop, INT(0)), INT(layout.STOPPED))


@defines("iiff>f")
def ask_python(c: Code, heap: Any, function: Any, a: Any, b: Any) -> Any:
    return c.call_header(heap, layout.CALLBACK, FLOAT, function, a, b)


def _take(c: Code, heap: Any, rng: Any, count: int) -> Any:
    """The position of the generator's next words. Once in 624, `twister.refill` makes more."""
    used = c.get(rng, layout.POSITION, _GENERATOR)
    with c.if_then(c.icmp_signed(">", used, INT(624 - count)), likely=False):
        c.call_header(heap, layout.REFILL, HALF, heap, INT(0), rng, INT(count))
    used = c.get(rng, layout.POSITION, _GENERATOR)
    c.put(rng, layout.POSITION, c.add(used, INT(count)), _GENERATOR)
    return used


@defines("ii>i")
def draw_word(c: Code, heap: Any, rng: Any) -> Any:
    place = c.add(_take(c, heap, rng, 1), INT(2 * layout.READY))
    return c.zext(c.get(rng, place, _GENERATOR, HALF), INT)


@defines("ii>f")
def draw_float(c: Code, heap: Any, rng: Any) -> Any:
    return c.get(rng, c.add(_take(c, heap, rng, 2), INT(layout.FLOATS)), _GENERATOR, FLOAT)


@defines("iiii>v")
def seed(c: Code, rng: Any, *key: Any) -> None:
    c.put(rng, layout.POSITION, INT(624), _GENERATOR)
    for word, value in enumerate((INT(layout.SEED_PENDING), *key), layout.PENDING):
        c.put(rng, word, value, _GENERATOR)
