"""What generated source can call: memory access, checked arithmetic and the generator.

Each is a few LLVM instructions. A failed check returns minus its number from the kernel.
"""

import math
from functools import partial
from typing import Any

from manyarms.engine import layout
from manyarms.engine.native.code import (
    BIT,
    BYTE,
    FLOAT,
    GENERATOR,
    HALF,
    INT,
    NAMESPACE,
    Code,
    define,
    defines,
)
from manyarms.engine.translator.primitives import LIBM

__all__ = ["NAMESPACE"]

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
    used = c.get(rng, layout.POSITION, GENERATOR)
    with c.if_then(c.icmp_signed(">", used, INT(624 - count)), likely=False):
        c.call_header(heap, layout.REFILL, HALF, heap, INT(0), rng, INT(count))
    used = c.get(rng, layout.POSITION, GENERATOR)
    c.put(rng, layout.POSITION, c.add(used, INT(count)), GENERATOR)
    return used


@defines("ii>i")
def draw_word(c: Code, heap: Any, rng: Any) -> Any:
    place = c.add(_take(c, heap, rng, 1), INT(2 * layout.READY))
    return c.zext(c.get(rng, place, GENERATOR, HALF), INT)


@defines("ii>f")
def draw_float(c: Code, heap: Any, rng: Any) -> Any:
    return c.get(rng, c.add(_take(c, heap, rng, 2), INT(layout.FLOATS)), GENERATOR, FLOAT)


@defines("iiii>v")
def seed(c: Code, rng: Any, *key: Any) -> None:
    c.put(rng, layout.POSITION, INT(624), GENERATOR)
    for word, value in enumerate((INT(layout.SEED_PENDING), *key), layout.PENDING):
        c.put(rng, word, value, GENERATOR)
