"""Numba decorators with a disk cache that cannot go stale."""

import hashlib
import inspect
import logging
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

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
        return _compile(function, cache=True, nogil=True, **options)
    finally:
        numba.config.CACHE_DIR = previous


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
