"""How the engine says that code stays with the interpreter."""


class NotCompilable(ValueError):
    """Code is not known to behave the same when compiled. The message names each such line."""


class InterpretedWarning(UserWarning):
    """A long run stayed interpreted. The message names the lines that kept it there."""


class Unsupported(Exception):
    """Inside the engine: a phrase for what cannot be compiled, still without its line."""


class AlreadyRefused(Unsupported):
    """Inside the engine: code that only uses the result of what was refused."""
