"""Matrices that are too large to copy. They are held once, in memory that other processes can map."""

import mmap
import os
import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np

LARGE_MATRIX = 3000
"""Above this many cities a matrix is shared, and solvers read it where it is."""
_BLOCK = 256


def row_blocks(size: int) -> Iterator[slice]:
    """Working on one block of rows at a time avoids temporary arrays as large as the whole matrix."""
    return (slice(start, start + _BLOCK) for start in range(0, size, _BLOCK))


def is_symmetric(matrix: np.ndarray) -> bool:
    """Compares tile by tile, because a whole transposed matrix does not fit in the CPU cache."""
    blocks = list(row_blocks(len(matrix)))
    pairs = ((rows, columns) for place, rows in enumerate(blocks) for columns in blocks[place:])
    return all(np.array_equal(matrix[rows, columns], matrix[columns, rows].T) for rows, columns in pairs)


def shared_zeros(size: int) -> tuple[np.ndarray, IO[bytes]]:
    """A matrix of floats, and the anonymous file that holds it."""
    file = os.fdopen(os.memfd_create("matrix"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()  # noqa: SIM115
    file.truncate(8 * size * size)
    return mapped(file, size, mmap.ACCESS_WRITE), file


def shared_copy(source: np.ndarray) -> tuple[np.ndarray, IO[bytes]]:
    copy, file = shared_zeros(len(source))
    for rows in row_blocks(len(source)):
        np.add(source[rows], 0.0, out=copy[rows])
        _release(source)
    return copy, file


def mapped(file: IO[bytes], size: int, access: int = mmap.ACCESS_READ) -> np.ndarray:
    return np.frombuffer(mmap.mmap(file.fileno(), 0, access=access)).reshape(size, size)


def _release(array: object) -> None:
    """If the array is a file mapped for reading, releases the memory of the pages read so far."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and array.mode == "r" and isinstance(array.base, mmap.mmap):
            array.base.madvise(mmap.MADV_DONTNEED)
        array = array.base
