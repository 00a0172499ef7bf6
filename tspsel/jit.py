"""Numba decorators with a disk cache that cannot go stale, and that is made again if it is damaged."""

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

# Casts for compiled code, typed as the Python numbers that they stand for.
int64: Callable[[Any], Any] = np.int64
uint32: Callable[[Any], Any] = np.uint32
float32: Callable[[Any], Any] = np.float32


def kernel(function: Function, **options: Any) -> Function:
    """Compiles a function that Python calls. It cannot allocate: callers pass in every array.

    That lets numba drop reference counting, which costs more than the work itself in small steps.
    """
    # Numba checks only the kernel's own file for edits, so the folder is named after all that it may call.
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
    """Each file ends with a checksum, and counts as missing if that is wrong.

    Catching errors would not do, since damaged machine code may load, and then crash or give wrong answers.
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
    return zlib.crc32(content, 1).to_bytes(4)  # From 1, so that four zeros are not the checksum of nothing.


def _is_whole(path: str) -> bool:
    try:
        content = Path(path).read_bytes()
    except OSError:
        return False
    return content[-4:] == _checksum(content[:-4])


def _cache_folder(package: Path) -> Path:
    """The user's own, if the installation is read-only."""
    beside = package / "__pycache__"
    if os.access(beside if beside.exists() else package, os.W_OK):
        return beside
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "tspsel")


def step(function: Function, forceinline: bool = False) -> Function:
    """Compiles a function that only other compiled functions call."""
    return _compile(function, no_cpython_wrapper=True, forceinline=forceinline)


def inline(function: Function) -> Function:
    """A step so small that it belongs inside its callers."""
    return step(function, forceinline=True)


def _compile(function: Function, **options: Any) -> Function:
    return numba.njit(function, _nrt=False, error_model="numpy", no_cfunc_wrapper=True, **options)


@cache
def _digest(module_name: str) -> str:
    """A hash of a module's source and of the modules of its package that it takes names from."""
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
    """Numba sends this event only when its cache has missed."""

    told = False

    def on_start(self, _: Any) -> None:
        if not self.told:
            self.told = True
            log.warning("compiling to machine code; this happens once, and the result is cached.")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
