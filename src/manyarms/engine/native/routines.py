"""What every kernel may call. It is compiled once, and kept in the cache like any kernel."""

from functools import cache

from manyarms.engine.ir import llvm
from manyarms.engine.ir.builder import Builder
from manyarms.engine.ir.nodes import BIT, FLOAT, INT, ONE, POINTER, ZERO, Jump, Symbol, Type, Word
from manyarms.engine.model import layout
from manyarms.engine.native import bits

# NumPy's codes for floating-point errors.
DIVIDE, OVER, UNDER, INVALID = 1, 2, 4, 8
FAILED = 16  # a loop raised an exception

ASK = Symbol("manyarms_ask")
RUN_LOOP = Symbol("manyarms_run_loop")
CLASSIFY = Symbol("manyarms_classify", "nounwind cold willreturn memory(none)")
DESCRIBE_TWISTER, DESCRIBE_PCG = Symbol("manyarms_twister"), Symbol("manyarms_pcg")
_OWN = ASK, RUN_LOOP, CLASSIFY, DESCRIBE_TWISTER, DESCRIBE_PCG, bits.REFILL, bits.SEED_PCG
NAMES = tuple(symbol.name for symbol in _OWN)

# What Python says of its answer to `ASK`.
NO_ANSWER, ANSWERED, REPEATABLE = 0, 1, 2


def memo_size(slots: int) -> int:
    """A row holds a mark that it is in use, the arguments, and then the answer."""
    return layout.MEMO_ROWS * (layout.WORD + layout.SLOT * (slots + 1))


def _define_ask(code: Builder) -> None:
    """Have Python fill the slot after some arguments, unless it has answered the same before."""
    with code.defining(ASK, POINTER, INT, POINTER, INT, POINTER) as function:
        heap, number, slots, words, memo = function.parameters
        mixed, outcome = code.variable(INT, ZERO), code.variable(INT, Word(INT, ANSWERED))
        with code.counting(words, compact=True) as index:
            word = mixed.get() ^ code.load(INT, slots + index * 8, 0, None)
            word = code.op("mul", INT, word, Word(INT, 0x9E3779B97F4A7C15))
            mixed.set(word ^ code.op("lshr", INT, word, Word(INT, 32)))
        place = code.op("lshr", INT, mixed.get(), Word(INT, 56))
        row, size = memo + place * (words + 3) * 8, words * 8
        with code.scope() as answered:
            with code.when(code.to_int(memo).differs(0)), code.scope() as absent:
                with code.when(code.load(INT, row, 0, None).equals(0)):
                    code.add(Jump(absent))
                with code.counting(words, compact=True) as index:
                    asked = code.load(INT, slots + index * 8, 0, None)
                    with code.when(asked.differs(code.load(INT, row + index * 8, 8, None))):
                        code.add(Jump(absent))
                code.move(slots + size, row + 8 + size, Word(INT, layout.SLOT))
                code.add(Jump(answered))
            outcome.set(code.call(code.load(POINTER, heap, layout.CALLBACK, None), INT, number))
            with code.when(outcome.get().equals(REPEATABLE)):
                code.store(ONE, row, 0, None)
                code.move(row + 8, slots, size + layout.SLOT)
        function.result = outcome.get()


def _define_run_loop(code: Builder) -> None:
    """Call a ufunc's loop and, given the means to take them, give its floating-point errors."""
    with code.defining(RUN_LOOP, *[POINTER] * 5) as function:
        info, arrays, dims, strides, take_errors = function.parameters
        loop, context, extra = (code.load(POINTER, info, at, None) for at in (0, 8, 16))
        watch = code.to_int(take_errors)
        with code.when(watch.differs(0)):
            code.call(take_errors, Type.HALF)
        status = code.call(loop, Type.HALF, context, arrays, dims, strides, extra)
        errors = code.variable(INT, code.select(status < 0, Word(INT, FAILED), 0))
        with code.when(watch.differs(0)):
            errors.set(errors.get() | code.to_int(code.call(take_errors, Type.HALF)))
        function.result = errors.get()


def _define_classify(code: Builder) -> None:
    """The error, if any, by which one operation came to a result that is not finite."""
    with code.defining(CLASSIFY, FLOAT, FLOAT, FLOAT, INT) as function:
        a, b, result, at_zero = function.parameters
        from_numbers = a.equals(a) & b.equals(b)
        from_finite = code.is_finite(a) & code.is_finite(b)
        pole = code.op("trunc", BIT, at_zero) & (a.equals(0.0) | b.equals(0.0))
        infinite = code.select(from_finite, code.select(pole, Word(INT, DIVIDE), OVER), 0)
        undefined = code.select(from_numbers, Word(INT, INVALID), 0)
        function.result = code.select(result.differs(result), undefined, infinite)


def _define_describe(code: Builder, symbol: Symbol, sources: list[str]) -> None:
    """Fill in the `bitgen_t` through which NumPy's samplers draw from one of our generators."""
    with code.defining(symbol, POINTER, POINTER) as function:
        record, generator = function.parameters
        for place, word in enumerate([generator, *(Word(POINTER, name) for name in sources)]):
            code.store(word, record, place * layout.WORD, None)


@cache
def source() -> str:
    code = Builder()
    bits.define(code)
    _define_ask(code)
    _define_run_loop(code)
    _define_classify(code)
    _define_describe(code, DESCRIBE_TWISTER, list(bits.TWISTER_SOURCES))
    _define_describe(code, DESCRIBE_PCG, list(bits.PCG_SOURCES))
    return llvm.render(code.functions)
