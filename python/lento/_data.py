"""The rows of a job: arrays, data frames, paths, and lists of those."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils import check_array

from ._messages import LentoError
from ._npy import Array, VirtualFile, array_file, column_names, frame_file

MNE_AXES = "trial,channel,time"
_TRIAL_AXES = {"trial", "sequence", "epoch"}
_TIME_AXES = {"time", "t", "step", "frame", "sample"}


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def is_list(X: Any) -> bool:
    """Tell a list of sequences or of paths from a list of rows."""
    is_vector = getattr(X, "ndim", None) == 1  # such as a Series of paths, or an array of arrays
    if not (isinstance(X, list | tuple) or is_vector) or len(X) == 0:
        return False
    first = next(iter(X))
    return is_path(first) or np.ndim(first) >= 2


def axis_names(axes: Any) -> list[str]:
    names = axes.split(",") if isinstance(axes, str) else axes or ()
    return [name.strip().lower().removesuffix("s") for name in names]


def trial_axis(axes: Any) -> int | None:
    """Return the axis along which trials of several rows lie, if there is one."""
    names = axis_names(axes)
    trials = [i for i, name in enumerate(names) if name in _TRIAL_AXES]
    return trials[0] if trials and _TIME_AXES.intersection(names) else None


def has_time_last(axes: Any) -> bool:
    return bool(_TIME_AXES.intersection(axis_names(axes)[-1:]))


@dataclass
class Data:
    """Each sequence has a name on the command line. One in memory has a file as well."""

    names: list[str] = field(default_factory=list)
    files: dict[str, VirtualFile] = field(default_factory=dict)
    is_list: bool = False
    # These describe the first sequence, if it is in memory.
    shape: tuple[int, ...] | None = None
    columns: list[str] | None = None

    @classmethod
    def of(cls, X: Any, name: str = "X", least_rows: int = 1) -> "Data":
        if isinstance(X, Iterator):
            raise LentoError(f"{name} is an iterator, and may have to be read more than once; make a list of it")
        data = cls(is_list=is_list(X))
        if data.is_list:
            for i, sequence in enumerate(X):
                data._add(sequence, f"<{name}[{i}]>", 1)
        else:
            data._add(X, f"<{name}>", least_rows)
        return data

    def _add(self, sequence: Any, name: str, least_rows: int) -> None:
        if is_path(sequence):
            if os.fsdecode(sequence) in ("-", "/dev/stdin"):
                raise LentoError(f"{name} names standard input, which only the command line reads")
            self.names.append(os.fsdecode(sequence))
            return
        columns = column_names(sequence)
        file = frame_file(sequence, columns) if columns else array_file(_as_array(sequence, name, least_rows))
        if not self.names:
            self.shape, self.columns = (len(file.array), len(columns)) if columns else file.array.shape, columns
        self.names.append(name)
        self.files[name] = file

    @property
    def in_memory(self) -> bool:
        return len(self.files) == len(self.names)

    def split(self) -> list["Data"]:
        """Return each sequence on its own."""
        if not self.is_list:
            return [self]
        return [
            Data([name], {name: file}, shape=file.array.shape) if (file := self.files.get(name)) else Data([name])
            for name in self.names
        ]

    def unflatten(self, rows: Array, axes: Any) -> Array:
        """Give the results for the rows of trials the form of the trials, with the features in place of channels."""
        trials = trial_axis(axes)
        if self.shape is None or trials is None:
            return rows
        by_trial = rows.reshape(self.shape[trials], -1, rows.shape[1])
        return by_trial.swapaxes(1, 2) if has_time_last(axes) else by_trial


def _is_ragged(X: Any) -> bool:
    holds_objects = isinstance(X, list | tuple) or (getattr(X, "ndim", None) == 1 and X.dtype == object)
    return holds_objects and len({len(item) for item in X if isinstance(item, list | tuple | np.ndarray)}) > 1


def _as_array(X: Any, name: str, least_rows: int) -> Array:
    if hasattr(X, "get_data") and hasattr(X, "event_id"):  # MNE's Epochs
        X = X.get_data()
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.result_type(X.dtype, np.float32)), np.nan)
    if _is_ragged(X):
        raise LentoError(
            f"the items of {name} differ in length; if each is a sequence of single values, "
            "give it a column, as in [x.reshape(-1, 1) for x in X]"
        )
    if getattr(X, "ndim", 2) > 2:
        least_rows = 1  # one trial has many rows
    array: Array = check_array(X, ensure_all_finite=False, allow_nd=True, ensure_min_samples=least_rows)
    if array.dtype == object:
        array = array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise LentoError(f"{name} holds {array.dtype}, and not real numbers")
    return array
