"""Machine code for generated source: from this process, from the disk cache, or from Numba.

A cache file is named after all that went into it, so it is never stale. Loading one does not
import Numba.
"""

import ctypes
import hashlib
import os
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from manyarms.engine.errors import NotCompilable

# Numba's calling convention: where to put the result and an exception, then the two arguments.
Kernel = Callable[[int, int, int, int], int]

_MAX_FILES = 2000
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_int64] * 4)
_loaded: dict[str | None, tuple[Kernel, Any]] = {}
_lock = threading.Lock()


def is_built(source: str) -> bool:
    return source in _loaded or os.path.exists(_path(source))


def kernel(source: str | None) -> Kernel:
    """The compiled form of a program's source, or for None of the generator's refill."""
    with _lock:
        if source not in _loaded:
            _loaded[source] = _link(*(_read(_path(source)) or _build(source)))
        return _loaded[source][0]


def _path(source: str | None) -> Path:
    import platformdirs

    folder = os.environ.get("MANYARMS_CACHE") or platformdirs.user_cache_dir("manyarms")
    name = hashlib.sha256(_toolchain() + str(source).encode()).hexdigest()
    return Path(folder, f"{name}.kernel")


@cache
def _toolchain() -> bytes:
    import llvmlite
    from llvmlite import binding

    here = Path(__file__).parent
    files = [*sorted(here.glob("native/*.py")), here / "layout.py", here / "seeding.py"]
    machine = [binding.get_process_triple(), binding.get_host_cpu_features().flatten()]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    parts = [llvmlite.__version__, machine, settings, [file.read_bytes() for file in files]]
    return hashlib.sha256(repr(parts).encode()).digest()


def _checksum(path: Path, body: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + body).digest()


def _read(path: Path) -> tuple[str, bytes] | None:
    with suppress(OSError):
        content = path.read_bytes()
        if content[:32] == _checksum(path, content[32:]):
            symbol, code = content[32:].split(b"\n", 1)
            return symbol.decode(), code
    return None


def _build(source: str | None) -> tuple[str, bytes]:
    from manyarms.engine.native.compiler import build

    try:
        symbol, code = build(source)
    except Exception as error:  # such as loops nested more deeply than Python allows
        raise NotCompilable(f"Numba could not compile this code: {error!r:.200}") from error
    path, body = _path(source), symbol.encode() + b"\n" + code
    with suppress(OSError):  # a cache that cannot be written costs only time
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, suffix=".kernel", delete=False) as file:
            file.write(_checksum(path, body) + body)
        os.replace(file.name, path)
        for oldest in sorted(path.parent.glob("*.kernel"), key=os.path.getmtime)[:-_MAX_FILES]:
            oldest.unlink()
    return symbol, code


def _link(symbol: str, code: bytes) -> tuple[Kernel, Any]:
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine()
    linker = binding.create_mcjit_compiler(binding.parse_assembly(""), machine)
    linker.add_object_file(binding.ObjectFileRef.from_data(code))
    linker.finalize_object()
    return _PROTOTYPE(linker.get_function_address(symbol)), linker
