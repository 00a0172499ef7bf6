"""Numba decorators whose disk cache never goes stale, and is rebuilt if it is damaged."""

import hashlib
import inspect
import io
import logging
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import caching, event

log = logging.getLogger(__name__)
Function = TypeVar("Function", bound=Callable[..., Any])

# Casts for compiled code. To the type checker, their results behave like Python numbers.
int64: Callable[[Any], Any] = np.int64
uint32: Callable[[Any], Any] = np.uint32
float32: Callable[[Any], Any] = np.float32


def kernel(function: Function, **options: Any) -> Function:
    """Compiles a function that Python calls. The function cannot allocate, so callers pass in every array.

    Without allocation numba can drop reference counting, which costs more than the work itself in small functions.
    """
    # Numba notices edits only in the kernel's file, so the folder's name is a hash of all the code that it may call.
    source = Path(inspect.getfile(function))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or _cache_folder(source.parent))
    previous = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(root / f"{source.stem}-{_digest(function.__module__)}")
    try:
        compiled: Any = _compile(function, nogil=True, **options)
        compiled._cache = _CheckedCache(function)
        return compiled
    finally:
        numba.config.CACHE_DIR = previous


class _CheckedCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Cache files that end with a checksum. A file with a wrong checksum counts as missing.

    Catching errors is not enough, since damaged machine code may load, and then crash or give wrong answers.
    """

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        yield (buffer := io.BytesIO())
        with super()._open_for_write(path) as file:
            file.write(buffer.getvalue() + _checksum(buffer.getvalue()))

    def _load_index(self) -> dict[Any, str]:
        return super()._load_index() if _is_whole(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_whole(self._data_path(name)) else None


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content, 1).to_bytes(4)  # Starting at 1 keeps four zero bytes from passing as a file.


def _is_whole(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return content[-4:] == _checksum(content[:-4])


def _cache_folder(package: Path) -> Path:
    """The package's `__pycache__`, or the user's cache folder if the installation is read-only."""
    beside = package / "__pycache__"
    if os.access(beside if beside.exists() else package, os.W_OK):
        return beside
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tspsel")


def step(function: Function, forceinline: bool = False) -> Function:
    """Compiles a function that only other compiled functions call."""
    return _compile(function, no_cpython_wrapper=True, forceinline=forceinline)


def inline(function: Function) -> Function:
    """Like `step`, for a function so small that it should be inlined into its callers."""
    return step(function, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    return numba.njit(function, _nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)


@cache
def _digest(module_name: str) -> str:
    """A hash of a module's source, and of every module of the same package that it imports from."""
    module = sys.modules[module_name]
    package = module_name.partition(".")[0] + "."
    origins = {
        value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        for value in vars(module).values()
    }
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    for name in sorted(name for name in origins if name and name.startswith(package) and name != module_name):
        digest.update(_digest(name).encode())
    return digest.hexdigest()[:12]


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells the user once that code is being compiled. Numba sends this event only after a cache miss."""

    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            log.warning("compiling to machine code; this happens once, and the result is cached.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
