"""The user's own code, which may change at any time, as opposed to installed libraries."""

import io
import linecache
import marshal
import site
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import CodeType
from typing import Any


def is_own(module: str | None) -> bool:
    """Whether a module's name stands for a script, a notebook or a file that was not installed."""
    if module == "__main__" or module not in sys.modules:
        return True
    return is_own_file(getattr(sys.modules[module], "__file__", None))


@cache
def is_own_file(file: str | None) -> bool:
    installed = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    libraries = [*(Path(one).resolve() for one in installed), Path(__file__).resolve().parents[1]]
    path = Path(file or "").resolve()
    library = "site-packages" in path.parts or any(map(path.is_relative_to, libraries))
    return path.suffix == ".py" and not library


def ship(value: Any) -> bytes:
    """A pickle for workers that holds the user's classes, helpers and globals as they are now.

    A worker that imported them might not find them, or find another version.
    """
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, CodeType):  # a worker can compile it only with its source
                return _with_source, (marshal.dumps(part), linecache.getlines(part.co_filename))
            return super().reducer_override(part)

    already = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if name not in already and is_own(name) and getattr(module, "__name__", None) == name
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        Pickler(parcel := io.BytesIO()).dump(value)
        return parcel.getvalue()
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _with_source(marshalled: bytes, lines: list[str]) -> CodeType:
    code: CodeType = marshal.loads(marshalled)
    file = code.co_filename
    if lines and linecache.getlines(file) != lines:
        linecache.cache[file] = (len("".join(lines)), None, lines, file)
    return code
