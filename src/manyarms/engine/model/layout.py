"""Where things lie in a compiled job's memory, in bytes."""

WORD = 8

# The heap starts with room for `setjmp`, and then these words. The roots go on from there: the
# job, and the objects and native addresses from outside it.
RESULT, TOP, LIMIT, OLDEST, STOP, DEPTH, CALLBACK, SLOTS, ROOTS = range(1024, 1096, WORD)

# A cell takes one word, and a second one for a tag if it holds values of several kinds.
TAG = WORD
SLOT = 2 * WORD

# Every block starts with a pointer to its latest deep copy, so that copying keeps aliases.
COPY = 0
# An object then names the loaded object that it came from. Each field takes a slot.
ORIGIN, FIELDS = 8, 16
# A list, or a tuple of any length.
DATA, LENGTH, CAPACITY, SEQUENCE_SIZE = 8, 16, 24, 32
# An array has DATA too, and from DIMS on its dimensions and then its strides. BUFFER is the start
# of the memory that it shares with its views, and the word before that memory holds its size.
BUFFER, FLAGS, DIMS = 16, 24, 32
# An array that is LENT to every copy of a template is read-only for as long as that works.
WRITEABLE, CONSTANT, LENT = 1, 2, 4

# A Mersenne Twister has made its words up to MADE, and has given out those up to POSITION. While
# it is SEEDING, it makes them from KEY. SPARE is the second normal of a pair, if it HAS_SPARE.
POSITION, MADE, SEEDING, HAS_SPARE, SPARE, KEY = range(16, 64, WORD)
# Then 32-bit words that are ready to draw, the state that they came from, and the float that starts
# at each word. A draw may begin one place before READY or FLOATS.
STATE_WORDS = 624
READY = 96
STATE = READY + 4 * STATE_WORDS
FLOATS = STATE + 4 * STATE_WORDS + 32
TWISTER_SIZE = FLOATS + WORD * STATE_WORDS
# PCG64 has 128 bits of state and of increment, and may hold half a word, as its spare.
PCG_STATE, PCG_INCREMENT, PCG_SIZE = 64, 80, 96

# The answers to a call into Python are remembered in a table of this many rows.
MEMO_ROWS = 256

# The status of a kernel that did not finish: one of these, or the number of the check that failed.
OUT_OF_MEMORY, STOPPED, FIRST_CHECK = 1, 2, 3
