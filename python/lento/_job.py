"""One command of the program, built from Python values."""

import contextlib
import numbers
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any

import numpy as np

from . import _program
from ._data import Data, is_path
from ._messages import LentoError, MissingFileError, reword, warn
from ._model import Model
from ._npy import Array, VirtualFile, array_file, vector
from ._progress import ProgressBar

# These flags name a column, or take a value for each row.
KEY_FLAGS = {"labels", "sequence", "time", "group-by", "row-weights", "log-weights", "class-values", "test-labels"}
# These name several columns.
COLUMN_FLAGS = {"columns", "angles"}
# These select rows.
ROW_FLAGS = {"rows", "test-rows"}
# These name a file that holds a model or a small array.
FILE_FLAGS = {"start", "moments", "covariances", "means", "counts"}
# These are given once for each of several values. The values of any other flag are joined by commas.
REPEATED_FLAGS = {"expansion", "missing", "only", "pca", "range", "stats"}


@dataclass
class Outcome:
    result: dict[str, Any]  # what --json prints
    notes: list[str]  # how the data was read, and what the job chose
    output: bytes  # what went to standard output


@dataclass
class Job:
    """A command. An argument is a text, a Model or Data. An option is named after its flag, and None leaves it out."""

    command: str
    arguments: Sequence[str | Model | Data]
    options: Mapping[str, Any]
    # The flags of those options that have other names.
    flags: Mapping[str, str] = field(default_factory=dict)
    verbose: bool | None = None

    def run(self) -> Outcome:
        bar = ProgressBar(self.verbose)
        with contextlib.ExitStack() as stack:
            stack.callback(bar.clear)
            line = _CommandLine(stack)
            for name, value in self.options.items():
                line.add_option(self.flags.get(name, name.replace("_", "-")), value, name)
            args = [*self.command.split(), *line.flags, "--", *line.names(self.arguments)]
            if self.options.get("slurm") and (line.files or line.descriptors):
                raise LentoError("with `slurm`, all data must be in files that the cluster can read")
            stdout = stack.enter_context(tempfile.TemporaryFile())
            event = _program.serve(args, line.files, line.descriptors, stdout, bar.update)
            stdout.seek(0)
            return self._outcome(event, stdout)

    def _outcome(self, event: dict[str, Any], stdout: IO[bytes]) -> Outcome:
        parameters = {flag: name for name, flag in self.flags.items()}
        if "error" in event:
            raise (MissingFileError if event.get("not_found") else LentoError)(reword(event["error"], parameters))
        notes = [line for line in event.get("messages", "").splitlines() if not line.startswith("warning: ")]
        for note in notes if self.verbose else ():
            print(f"\rlento: {reword(note, parameters)}", file=sys.stderr)
        for warning in event["result"]["warnings"]:
            warn(reword(warning, parameters))
        return Outcome(event["result"], notes, stdout.read())


class _CommandLine:
    """Turns values into words, and keeps the files that those words name until the stack is closed."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._stack = stack
        self.flags: list[str] = []
        self.files: dict[str, VirtualFile] = {}
        self.descriptors: list[int] = []
        # joblib's workers set this, so that together they use each core once.
        if (threads := os.environ.get("OMP_NUM_THREADS", "")).isdigit():
            self.flags.append(f"--threads={threads}")

    def names(self, arguments: Iterable[str | Model | Data]) -> list[str]:
        names = []
        for argument in arguments:
            if isinstance(argument, Data):
                self.files.update(argument.files)
                names += argument.names
            else:
                names.append(self._temporary(argument.content) if isinstance(argument, Model) else argument)
        return names

    def add_option(self, flag: str, value: Any, name: str) -> None:
        if value is not None:
            self.flags = [word for word in self.flags if not word.startswith(f"--{flag}=")]
            self.flags += [f"--{flag}={text}" for text in self._texts(flag, value, name)]

    def _texts(self, flag: str, value: Any, name: str) -> list[str]:
        if flag == "network" and isinstance(value, str | list | tuple):
            text = value if isinstance(value, str) else "\n".join(map(str, value))
            return [self._temporary(text.encode()) if "field=" in text else text]
        if is_path(value):
            return [os.fsdecode(value)]
        if flag == "header" and isinstance(value, bool):
            return ["yes" if value else "no"]
        if flag == "test":
            return self.names([Data.of(value, name)])
        if flag in FILE_FLAGS:
            model = getattr(value, "_model", None)
            return [self._temporary(model.content if model else array_file(np.atleast_1d(value)).to_bytes())]
        if flag in KEY_FLAGS and not isinstance(value, numbers.Integral):
            self.files[f"<{name}>"] = array_file(_keys(value))
            return [f"<{name}>"]
        if flag in ROW_FLAGS:
            return [_row_ranges(value, name)]
        values = list(value) if isinstance(value, Iterable) else [value]
        if flag in KEY_FLAGS | COLUMN_FLAGS:
            values = [_column(item, name) for item in values]
        texts = [_text(item) for item in values]
        return texts if flag in REPEATED_FLAGS else [("x" if flag == "shape" else ",").join(texts)]

    def _temporary(self, content: bytes) -> str:
        """Return the name of a file with this content. Except on Windows, not even a kill leaves it behind."""
        if sys.platform == "win32":
            path = os.path.join(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="lento-")), "input")
            with open(path, "wb") as named:
                named.write(content)
            return path
        file = self._stack.enter_context(tempfile.TemporaryFile())
        file.write(content)
        file.seek(0)
        self.descriptors.append(file.fileno())
        return f"/dev/fd/{file.fileno()}"


def _keys(value: Any) -> Array:
    """Return one vector, given that or a list of one for each sequence."""
    if isinstance(value, list | tuple) and value and np.ndim(value[0]) > 0:
        return np.concatenate([vector(part) for part in value])
    return vector(value)


def _column(column: object, name: str) -> object:
    """Positions count from 0 in Python, and from 1 on the command line."""
    if isinstance(column, str):
        return column
    if isinstance(column, bool) or not isinstance(column, numbers.Integral) or column < 0:
        raise LentoError(f"`{name}` takes the names of columns or their positions from 0, not {column!r}")
    return int(column) + 1


def _row_ranges(rows: Any, name: str) -> str:
    """Spell a slice, a mask or positions from 0 as the command line's ranges, which count from 1."""
    if isinstance(rows, slice) and rows.step in (None, 1) and min(rows.start or 0, rows.stop or 0) >= 0:
        return f"{(rows.start or 0) + 1}-{'' if rows.stop is None else rows.stop}"
    positions = np.atleast_1d(rows)
    if positions.dtype == bool:
        positions = np.flatnonzero(positions)
    if positions.dtype.kind not in "iu" or positions.ndim != 1 or len(positions) == 0 or positions.min() < 0:
        raise LentoError(f"`{name}` takes a mask, positions from 0, or a slice of those without a step")
    runs = np.split(positions.astype(np.int64) + 1, np.flatnonzero(np.diff(positions) != 1) + 1)
    return ",".join(f"{run[0]}-{run[-1]}" for run in runs)


def _text(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
