"""Arrays and data frames in memory, presented as .npy files that are read piece by piece."""

import numbers
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True)
class VirtualFile:
    """A .npy file that is never written: a header, and then the elements of an array in C order."""

    header: bytes
    array: Array

    @property
    def size(self) -> int:
        return len(self.header) + int(self.array.nbytes)

    def read(self, offset: int, size: int) -> Iterator[memoryview]:
        """Yield these bytes. Those of a C-contiguous array are not copied."""
        yield memoryview(self.header)[offset : offset + size]
        start, stop = max(offset - len(self.header), 0), offset + size - len(self.header)
        if stop > start:
            first, skipped = divmod(start, self.array.itemsize)
            elements = _elements(self.array, first, -(-stop // self.array.itemsize))
            yield elements.view(np.uint8).data[skipped : skipped + stop - start]

    def to_bytes(self) -> bytes:
        return b"".join(self.read(0, self.size))


def _elements(array: Array, start: int, stop: int) -> Array:
    """Return array.ravel()[start:stop], contiguous, and copy as little else as possible."""
    step = array.size // len(array)
    first, last = start // step, -(-stop // step)
    start, stop = start - first * step, stop - first * step
    if last - first == 1 and array.ndim > 1:
        return _elements(array[first], start, stop)
    return np.ascontiguousarray(array[first:last]).reshape(-1)[start:stop]


def _header(descr: object, shape: tuple[int, ...]) -> bytes:
    text = f"{{'descr': {descr!r}, 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\x03\x00" + struct.pack("<I", len(text)) + text


def array_file(array: Array) -> VirtualFile:
    if array.dtype.kind == "f" and array.itemsize > 8:
        array = array.astype(np.float64)
    return VirtualFile(_header(array.dtype.descr if array.dtype.names else array.dtype.str, array.shape), array)


def column_names(frame: Any) -> list[str] | None:
    """Return the names of a data frame's columns, or None for anything else, and for columns that only have numbers."""
    names = list(getattr(frame, "column_names", getattr(frame, "columns", ())))
    return [str(name) for name in names] if any(isinstance(name, str) for name in names) else None


def frame_file(frame: Any, names: Sequence[str]) -> VirtualFile:
    """Present a data frame of pandas, Polars or PyArrow as records, which the program reads as a table."""
    is_pandas = hasattr(frame, "iloc")
    if is_pandas and len(set(frame.dtypes)) == 1 and frame.dtypes.iloc[0] in (np.float32, np.float64):
        rows = frame.to_numpy()  # its rows have the bytes of records already
        types = [rows.dtype.str] * len(names)
    else:
        columns = [vector(frame.iloc[:, j] if is_pandas else frame[name]) for j, name in enumerate(names)]
        rows = np.asarray(np.rec.fromarrays(columns))
        types = [column.dtype.str for column in columns]
    return VirtualFile(_header(list(zip(names, types, strict=True)), (len(rows),)), rows)


def is_missing(values: Any) -> Array:
    """Mark None and NaN, and whatever else pandas takes for missing."""
    if hasattr(values, "isna"):
        return np.asarray(values.isna())
    array = np.asarray(values)
    return np.asarray((array != array) | (np.equal(array, np.array(None)) if array.dtype == object else False))


def vector(values: Any) -> Array:
    """Convert a column to numbers, dates or text. A missing value becomes NaN or an empty text."""
    array: Array = np.asarray(values)
    if array.dtype.kind == "m":
        return array / np.timedelta64(1, "s")
    if array.dtype.kind == "f" and array.itemsize > 8:
        return array.astype(np.float64)
    if array.dtype.kind not in "OT":
        return array
    missing = is_missing(values)
    if not all(isinstance(value, numbers.Real | np.bool_) for value in array[~missing]):
        return np.array(["" if gap else str(value) for value, gap in zip(array, missing, strict=True)])
    return np.where(missing, np.nan, array).astype(np.float64) if missing.any() else np.array(array.tolist())
