"""Copies and pickles of a plug-in keep all of its attributes."""

from typing import Any


class KeepsAttributes:
    """attrs saves only declared fields, which would drop what a plain subclass sets on `self`."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        saver = getattr(vars(cls).get("__getstate__"), "__code__", None)
        if saver and saver.co_name == "slots_getstate":
            delattr(cls, "__getstate__")
            delattr(cls, "__setstate__")

    def __setstate__(self, state: Any) -> None:
        # Past any validator, and into frozen instances too.
        for attributes in state if isinstance(state, tuple) else (state,):
            for name, value in (attributes or {}).items():
                object.__setattr__(self, name, value)
