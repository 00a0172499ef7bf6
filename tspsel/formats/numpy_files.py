"""`.npy` and `.npz` files with coordinates or a matrix, or a stack of them. Nothing is unpickled."""

import io
import math
import zipfile
import zlib
from tokenize import TokenError
from typing import IO

import numpy as np

from tspsel.errors import unknown
from tspsel.formats.batch import Batch
from tspsel.formats.files import FormatError, check_bytes
from tspsel.formats.instance import Instance, Reading
from tspsel.problems import Tsp
from tspsel.problems.tsp import check_size

_USUAL_KEYS = {"coordinates", "coords", "locs", "loc", "points", "nodes", "xy", "matrix", "cost_matrix", "distances"}


def is_numpy(content: bytes) -> bool:
    return content.startswith((b"\x93NUMPY", b"PK\x03\x04"))


def parse_numpy(content: bytes, reading: Reading) -> Batch:
    try:
        array, form = (
            _from_npz(content, reading.key) if content.startswith(b"PK") else (_load(io.BytesIO(content)), ".npy")
        )
    except (
        ValueError,
        EOFError,
        TokenError,
        NotImplementedError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        raise FormatError(f"the NumPy file is damaged or cut short ({error}). Get a complete copy.") from None
    stack = array if array.ndim == 3 else array[None]

    def build(index: int) -> Instance:
        if not (named := reading.xy or reading.latlon):
            return Instance(Tsp.from_array(stack[index]), format=form)
        if not all(column.isdecimal() and 1 <= int(column) <= stack.shape[2] for column in named):
            raise FormatError(f"an array's columns are numbered from 1 to {stack.shape[2]}.")
        points = stack[index][:, [int(column) - 1 for column in named]]
        return Instance(Tsp(points, "GREAT_CIRCLE" if reading.latlon else f"EXACT_{len(named)}D"), format=form)

    return Batch(len(stack), build)


def _from_npz(content: bytes, key: str | None) -> tuple[np.ndarray, str]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        if not keys:
            raise FormatError("this is an archive or a workbook. Unpack it, or save the sheet as CSV.")
        if key is None:
            tables = [key for key in keys if len(_header(archive.open(f"{key}.npy"))[0]) >= 2]
            likely = [key for key in tables if key.lower() in _USUAL_KEYS] or tables
            if len(likely) != 1:
                raise FormatError(
                    f"it is not clear which array holds the cities. Choose with --key: {', '.join(keys)}."
                )
            key = likely[0]
        if key not in keys:
            raise unknown("array", key, keys)
        return _load(archive.open(f"{key}.npy")), f".npz, the array {key!r}"


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], np.dtype]:
    first_version = np.lib.format.read_magic(file) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0)(
        file
    )
    return shape, dtype


def _load(file: IO[bytes]) -> np.ndarray:
    shape, dtype = _header(file)
    if dtype.kind not in "fiu" or len(shape) not in (2, 3) or 0 in shape:
        raise FormatError(
            f"expected numbers of the shape (n, 2), (n, 3) or (n, n), or a stack, not {dtype} of {shape}."
        )
    check_size(shape[-2], matrix=shape[-2] == shape[-1])
    check_bytes(math.prod(shape) * dtype.itemsize)
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)
