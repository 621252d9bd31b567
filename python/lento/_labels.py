"""Labels between their Python type and the text that a model file holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from ._data import is_path
from ._messages import LentoError, warn
from ._npy import Array, is_missing


def as_labels(y: Any) -> Any:
    """Return a vector, unless y names a column or a file. A list of vectors, one for each sequence, is joined."""
    if y is None or is_path(y) or isinstance(y, int):
        return y
    if isinstance(y, list | tuple) and len(y) > 0 and np.ndim(y[0]) > 0:
        return np.concatenate(y)
    labels = np.asarray(y)
    if labels.ndim != 1:
        return column_or_1d(y, warn=True)
    return np.where(is_missing(y), np.array(None), labels) if labels.dtype == object else labels


def refuse_quantity(y: Array) -> None:
    """Classes may be fractions, such as speeds. But then their values recur."""
    if y.dtype.kind == "f":
        values = np.unique(y[~np.isnan(y)])
        if 2 * len(values) > len(y) and np.any(values % 1 != 0):
            raise LentoError("Unknown label type: `y` is continuous, and classes are needed; sort it into bins first")


@dataclass(frozen=True)
class Classes:
    """The classes of a model, sorted as scikit-learn expects. The model's own order puts the text "2" before "10"."""

    values: Array
    order: Array  # the model's index of each value

    @classmethod
    def of(cls, texts: Sequence[str], y: Any) -> "Classes":
        """Convert a model's labels to the type of y or, if that is no array, to the type that they spell."""
        values = _like(texts, y) if isinstance(y, np.ndarray) else _spelled(texts)
        try:
            order = np.argsort(values, kind="stable")
        except TypeError:  # they have no order
            order = np.arange(len(values))
        return cls(values[order], order)

    def decode(self, indices: Array) -> Array:
        """Return the labels for the model's indices. A NaN among those gives NaN, or None unless labels are numbers."""
        known = ~np.isnan(indices)
        found = self.values[np.argsort(self.order)[indices[known].astype(np.intp)]]
        if known.all():
            return found
        labels = np.full(len(indices), np.nan if found.dtype.kind in "iuf" else None)
        labels[known] = found
        warn(f"{np.sum(~known)} rows have no result, for a missing value or a delay; they get {labels[~known][0]}")
        return labels


def _like(texts: Sequence[str], y: Array) -> Array:
    if y.dtype.kind == "b":
        return np.array([text.lower() == "true" for text in texts])
    if y.dtype.kind == "m":
        return np.round(np.array(texts, dtype=float) * 1e9).astype("m8[ns]").astype(y.dtype)
    if y.dtype.kind == "S":
        return np.array([text.encode() for text in texts], dtype=y.dtype)
    if y.dtype.kind != "O":
        return np.array(texts).astype(y.dtype)
    distinct = [value for value in dict.fromkeys(y) if value is not None]
    by_text = {str(value): value for value in distinct}
    by_number = {value: value for value in distinct}  # 1.0 comes back as "1"
    values: Array = np.empty(len(texts), dtype=object)
    for i, text in enumerate(texts):
        values[i] = by_text[text] if text in by_text else by_number[float(text)]
    return values


def _spelled(texts: Sequence[str]) -> Array:
    if {text.lower() for text in texts} <= {"true", "false"}:
        return np.array([text.lower() == "true" for text in texts])
    for number in int, float:
        try:
            return np.array([number(text) for text in texts])
        except ValueError:
            continue
    return np.array(texts)
