"""`.npy` and `.npz` files of coordinates, a matrix, a stack of either, or a stack of job shops. Never unpickles."""

import io
import math
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from tspsel.errors import unknown
from tspsel.formats.binary_files import refusing_damage
from tspsel.formats.files import FormatError, check_bytes
from tspsel.formats.in_memory import from_array
from tspsel.formats.instance import Instance, LazyInstances, ReadOptions
from tspsel.problems import JobShop
from tspsel.problems.cities import check_size
from tspsel.problems.jobshop import check_operations
from tspsel.wording import option

_MAGIC = b"\x93NUMPY"
_USUAL_KEYS = {"coordinates", "coords", "locs", "loc", "points", "nodes", "xy", "matrix", "cost_matrix", "distances"}


def is_numpy(content: bytes, members: list[str]) -> bool:
    return content.startswith(_MAGIC) or any(name.endswith(".npy") for name in members)


def is_npy_file(path: Path) -> bool:
    if str(path) == "-" or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def parse_numpy(content: bytes | Path, options: ReadOptions) -> LazyInstances:
    """Reads a file's content, or memory-maps an `.npy` path so that a large matrix is not held in memory twice."""
    with refusing_damage("the NumPy file"):
        if isinstance(content, Path):
            with content.open("rb") as file:
                _check_header(file)
            array, form = np.asarray(np.load(content, mmap_mode="r")), ".npy"
        elif content.startswith(_MAGIC):
            array, form = _load(io.BytesIO(content)), ".npy"
        else:
            array, form = _from_npz(content, options.key)
    stack = array[None] if array.ndim == 2 else array

    def build(index: int) -> Instance:
        if stack.ndim == 3:
            return replace(from_array(stack[index], options), format=form)
        durations, machines = stack[index]
        return Instance(JobShop(machines - (machines.min() == 1), durations), format=f"{form}, job shop")

    return LazyInstances(len(stack), build)


def _from_npz(content: bytes, key: str | None) -> tuple[np.ndarray, str]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if key is None:
            tables = [key for key in keys if len(_header(archive.open(f"{key}.npy"))[0]) >= 2]
            likely = [key for key in tables if key.lower() in _USUAL_KEYS] or tables
            if len(likely) != 1:
                choice = f"Choose with {option('key')}: {', '.join(keys)}."
                raise FormatError(f"it is not clear which array holds the cities. {choice}")
            key = likely[0]
        if key not in keys:
            raise unknown("array", key, keys)
        return _load(archive.open(f"{key}.npy")), f".npz, the array {key!r}"


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    return shape, dtype


def _check_header(file: IO[bytes]) -> None:
    shape, dtype = _header(file)
    are_shops = len(shape) == 4 and shape[1] == 2
    if dtype.kind not in "fiu" or not (are_shops or len(shape) in (2, 3)) or 0 in shape:
        raise FormatError(
            "expected numbers of the shape (n, 2), (n, 3) or (n, n), a stack of those, "
            f"or (instances, 2, jobs, machines), not {dtype} of {shape}."
        )
    if are_shops:
        check_operations(shape[2] * shape[3])
    else:
        check_size(shape[-2], matrix=shape[-2] == shape[-1])
    check_bytes(math.prod(shape) * dtype.itemsize)


def _load(file: IO[bytes]) -> np.ndarray:
    _check_header(file)
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)
