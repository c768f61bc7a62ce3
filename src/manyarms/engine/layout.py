"""Where things lie in a compiled job's memory, in 64-bit words, and how mixed values are boxed."""

import struct

WORD = 8

# The heap starts with these words. Pointers to the job and to module constants follow them.
RESULT, TOP, LIMIT, STOP, CALLBACK, REFILL, ROOTS = range(7)

# Every block starts with a pointer to its latest deep copy, so that copying keeps aliases.
COPY = 0
# An object then names the Python object that it came from, and holds its fields.
ORIGIN, FIELDS = 1, 2
# A list or tuple; an array has its dimensions from LENGTH on, in place of a capacity.
DATA, LENGTH, CAPACITY = 1, 2, 3
# A generator: 32-bit words that are ready to draw, the state they came from, the float that starts
# at each word, and then its fields. A draw may begin one place before READY or FLOATS.
POSITION, PENDING, KEY = 2, 3, 4
READY, STATE, FLOATS, GENERATOR_FIELDS = 8, 320, 640, 1264
# PENDING is work put off until the first draw: a seed to expand, or a position to resume from.
NOTHING_PENDING, SEED_PENDING = -1, -2

# A value of varying type is a float, or a NaN that carries one of these tags and 48 bits.
INT_TAG, BOOL_TAG, NONE_TAG, STR_TAG = range(0x7FF9, 0x7FFD)
PAYLOAD_BITS = 48

# A kernel returns minus one of these, or minus the number of the check that failed.
OUT_OF_MEMORY, STOPPED, FIRST_CHECK = 1, 2, 3


def box(tag: int, payload: int) -> float:
    if not -(1 << PAYLOAD_BITS - 1) <= payload < 1 << PAYLOAD_BITS - 1:
        raise OverflowError(payload)
    bits = tag << PAYLOAD_BITS | payload & (1 << PAYLOAD_BITS) - 1
    return float(struct.unpack("d", struct.pack("Q", bits))[0])


def unbox(boxed: float) -> tuple[int, int]:
    """The tag and payload. A plain float's tag is none of the four."""
    bits: int = struct.unpack("q", struct.pack("d", boxed))[0]
    half = 1 << PAYLOAD_BITS - 1
    return bits >> PAYLOAD_BITS, (bits + half) % (2 * half) - half
