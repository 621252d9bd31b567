"""What all estimators share: fitting and applying a model through the program, and its file and its report."""

import dataclasses
import html
import io
import os
import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from ._data import MNE_AXES, Data, is_path
from ._job import Job, Outcome
from ._labels import as_labels
from ._messages import LentoError, LentoWarning, warn
from ._model import Model
from ._npy import Array, column_names

Self = TypeVar("Self", bound="Estimator")

# These options describe a file, and so hold for every file that an estimator reads.
FORMAT_OPTIONS = ("delimiter", "decimal", "header", "encoding", "transpose")
# These say which rows follow each other.
SEQUENCE_OPTIONS = ("sequence", "time", "axes")
# These leave out rows.
SELECTING_OPTIONS = ("rows", "where")


@dataclasses.dataclass(frozen=True)
class Report:
    """A page that shows itself in a notebook."""

    html: str = dataclasses.field(repr=False)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles apart from the notebook's.
        style = "width: 100%; height: 44em; border: 0; resize: vertical"
        return f'<iframe title="lento report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


@dataclasses.dataclass(kw_only=True, eq=False, repr=False)
class Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The parameters of all estimators. Any other is named after its flag, and None is the program's default.

    Every method takes further flags of its command as keywords: fit(X, sequence=runs), or fit("log.csv", time="stamp").

    Parameters
    ----------
    axes : str
        The axes of the data, such as "trial,time,channel".
    angles : list of names or positions, or "all"
        Columns that become their sine and cosine. They are in radians, unless `degrees` is set.
    backend : {"auto", "cpu", "gpu"}
    devices : str or list of int
        The GPUs to use.
    threads : int
        The most threads. The default is the variable OMP_NUM_THREADS, or else all.
    verbose : bool
        Whether to show progress, and how the data was read. By default, long jobs show progress to a person.
    options : dict
        Any further flags of the fit, such as {"missing": -999, "delimiter": ";"}.

    Attributes
    ----------
    results_ : dict
        What the fit's command prints with --json.
    arrays_ : dict
        The arrays of the model file.
    n_features_in_, feature_names_in_
        The columns of the training data.
    """

    axes: str | Sequence[str] | None = None
    angles: str | Sequence[str | int] | None = None
    degrees: bool = False
    backend: str = "auto"
    devices: str | Sequence[int] | None = None
    threads: int | None = None
    verbose: bool | None = None
    options: Mapping[str, Any] | None = None

    # The command's first word, and the flags of the parameters that have other names.
    _kind: ClassVar[str]
    _flags: ClassVar[Mapping[str, str]] = {"y": "labels", "groups": "group-by", "random_state": "seed"}
    # The default axes of an array that has three.
    _three_axes: ClassVar[str | None] = MNE_AXES

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True  # a row with a NaN is missing
        tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def transform(self, X: Any, **options: Any) -> Any:
        """Return the features of each row: NaN where a missing value or a delay leaves none.

        A list of sequences gives a list, and trials x channels x time gives trials x features x time.
        With output="FILE.npy" the features go there, and the result maps that file.
        """
        features = self._features(self._new_data(X, options), options)
        container = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if container != "default" and (isinstance(features, list) or features.ndim > 2):
            raise LentoError(
                f"the features of several sequences do not fit one {container} frame; "
                'transform one sequence at a time, or call set_output(transform="default")'
            )
        return features

    def fit_transform(self, X: Any, y: Any = None, **options: Any) -> Any:
        """Fit, and then transform the same data."""
        reading = {name: options[name] for name in FORMAT_OPTIONS + SEQUENCE_OPTIONS if name in options}
        return self.fit(X, y, **options).transform(X, **reading)

    def evaluate(self, X: Any, y: Any = None, **options: Any) -> dict[str, Any]:
        """Return what `lento evaluate` prints with --json."""
        return self._apply("evaluate", self._new_data(X, options), {"y": as_labels(y), **options}).result

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, for the command line or for lento.load."""
        check_is_fitted(self)
        self._model.save(path)

    def report(self, path: str | os.PathLike[str] | None = None, X: Any = None, y: Any = None, **options: Any) -> Any:
        """Write the model's report: a page, or one figure as .svg, .png or .pdf. X adds the model at work.

        Without a path it returns the page, which a notebook shows.
        """
        check_is_fitted(self)
        if path is not None and not is_path(path):
            raise LentoError(
                'report takes a path first: report("report.html", X, y), or report(X=X, y=y) in a notebook'
            )
        data = Data() if X is None else self._new_data(X, options)
        outcome = self._apply("report", data, {"y": as_labels(y), "output": path or "/dev/stdout", **options})
        return None if path else Report(outcome.output.decode())

    def _repr_html_inner(self) -> str:
        """A notebook shows scikit-learn's diagram of the estimator and, once it is fitted, its report."""
        diagram: str = super()._repr_html_inner()
        if not self.__sklearn_is_fitted__():
            return diagram
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", LentoWarning)  # the page lists them
            return diagram + str(self.report()._repr_html_())

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        if get_config()["display"] != "diagram":
            return {"text/plain": repr(self)}
        return {"text/plain": repr(self), "text/html": self._repr_html_inner()}

    def _command(self) -> str:
        return f"{self._kind} {'tune' if getattr(self, 'tune', False) else 'fit'}"

    def _fit_options(self) -> dict[str, Any]:
        """Return the parameters that the user has set, so that statistics files can supply the others."""
        given = {}
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if not (type(value) is type(field.default) and value == field.default):
                given[field.name] = value
        if isinstance(given.get("random_state"), np.random.RandomState):
            given["random_state"] = given["random_state"].randint(2**31)
        for name in "verbose", "options", "tune":
            given.pop(name, None)
        return {**given, **self._further_options()}

    def _further_options(self) -> dict[str, Any]:
        return {name.replace("-", "_"): value for name, value in (self.options or {}).items()}

    def _fit(self: Self, X: Any, y: Any, options: Mapping[str, Any]) -> Self:
        """y is None, or as as_labels returns it. X is None for a fit from statistics."""
        options = {"y": y, "output": "/dev/stdout", **self._fit_options(), **options}
        if options.get("slurm") and (options["output"] == "/dev/stdout" or not options.get("wait")):
            raise LentoError("with `slurm`, fit needs a path as `output`, and `wait`; lento.run can submit and return")
        is_from_statistics = X is None and any(name in options for name in ("stats", "moments", "covariances"))
        data = Data() if is_from_statistics else Data.of(X, least_rows=2)
        if options.get("axes") is None and "shape" not in options and len(data.shape or ()) == 3:
            options["axes"] = self._three_axes
            if self._three_axes:
                _warn_of_unlikely_trials(data.shape or ())
        outcome = Job(self._command(), [data], options, self._flags, self.verbose).run()
        model = Model.parse(outcome.output or Path(options["output"]).read_bytes())
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        is_column = isinstance(y, str) and y in (column_names(X) or ())
        self._adopt(model, outcome.result, as_labels(X[y]) if is_column else y)  # its labels keep their type
        self._format = {name: options[name] for name in FORMAT_OPTIONS if name in options}
        if data.columns:
            self.feature_names_in_ = np.array(data.columns, dtype=object)
            self._needs_same_columns = data.columns == model.layout.get("names")
            _warn_of_text_columns(outcome.notes)
        return self

    def _adopt(self, model: Model, results: dict[str, Any], y: Any) -> None:
        """Set the fitted attributes, after a fit or from a file."""
        self._model, self.results_, self.arrays_ = model, results, model.arrays()
        self._format = {}
        self._needs_same_columns = False
        self.n_features_in_: int = model.layout.get("width") or results["inputs"]
        names = model.layout.get("names", ())
        if len(names) == self.n_features_in_ and "columns" not in model.layout:
            self.feature_names_in_ = np.array(names, dtype=object)

    @classmethod
    def _recorded_parameters(cls, model: Model) -> dict[str, Any]:
        """Return the parameters that a model file records, so that a clone of its estimator fits alike."""
        parameters: dict[str, Any] = {}
        for field in dataclasses.fields(cls):
            value = model.meta["options"].get(cls._flags.get(field.name, field.name))
            if isinstance(value, int | float | str) and value:  # a zero stands for the default
                parameters[field.name] = value
        layout = model.layout
        if "angles" in layout:
            columns = layout.get("columns", range(1, layout["width"] + 1))
            parameters["angles"] = [columns[place - 1] - 1 for place in layout["angles"]]
            parameters["degrees"] = layout.get("degrees", False)
        return parameters | ({"axes": ",".join(layout["axes"])} if "axes" in layout else {})

    def _new_data(self, X: Any, options: Mapping[str, Any]) -> Data:
        """Check a plain matrix or a data frame as scikit-learn does. The program checks the rest."""
        check_is_fitted(self)
        data = Data.of(X)
        if data.is_list or len(data.shape or ()) != 2 or options.keys() & {"columns", "transpose", "axes"}:
            return data
        if data.columns:
            if self._needs_same_columns and not options:
                validate_data(self, X, reset=False, skip_check_array=True)
        elif not self._model.layout.keys() & {"columns", "shape", "axes"}:
            validate_data(self, data.files["<X>"].array, reset=False, skip_check_array=True)
        return data

    def _axes(self, data: Data, options: Mapping[str, Any]) -> Any:
        """Return the axes of new data: those that are given, or else those of the fit if they may apply."""
        if "axes" in options or data.columns:
            return options.get("axes")
        layout = self._model.layout
        if data.shape is None or len(layout.get("axes", ())) == len(data.shape):
            return layout.get("axes")
        is_picture = len(layout.get("shape", ())) > 1
        return self._three_axes if len(data.shape) == 3 and not is_picture else None

    def _apply(self, command: str, data: Data, options: Mapping[str, Any]) -> Outcome:
        """Run a command that takes the model and data."""
        given = {"backend": self.backend, "devices": self.devices, "threads": self.threads}
        if not data.in_memory:
            given |= self._format
        elif data.names:
            given["axes"] = self._axes(data, options)
        return Job(command, [self._model, data], {**given, **options}, self._flags, self.verbose).run()

    def _rows(self, command: str, data: Data, options: Mapping[str, Any]) -> tuple[Array, dict[str, Any]]:
        """Run a command that writes rows, and return those with its result."""
        path = options.get("output")
        if path is not None and Path(path).suffix.lower() != ".npy":
            raise LentoError(f"`output` must end in .npy here; for {path}, see lento.run")
        outcome = self._apply(command, data, {**options, "output": path or "/dev/stdout.npy"})
        return np.load(path, mmap_mode="r") if path else np.load(io.BytesIO(outcome.output)), outcome.result

    def _features(self, data: Data, options: Mapping[str, Any]) -> Any:
        if options.get("by_sequence") or "output" in options:
            return self._rows("transform", data, options)[0]
        has_all_rows = not options.keys() & SELECTING_OPTIONS
        if not data.is_list:
            rows, _ = self._rows("transform", data, options)
            return data.unflatten(rows, self._axes(data, options)) if has_all_rows else rows
        is_reshaped = self._axes(data, options) or "axes" in self._model.layout or options.get("transpose")
        if is_reshaped or not has_all_rows or not data.in_memory:  # so the number of each one's rows is not known
            return [self._features(sequence, options) for sequence in data.split()]
        rows, _ = self._rows("transform", data, options)
        return np.split(rows, np.cumsum([len(file.array) for file in data.files.values()])[:-1])


def _warn_of_unlikely_trials(shape: Sequence[int]) -> None:
    """Stacked trajectories have time in the middle, where MNE has the channels."""
    trials, channels, steps = shape
    if channels > 4 * steps:
        reading = f"X is read as {trials} trials x {channels} channels x {steps} time steps"
        warn(f'{reading}; give `axes` as "{MNE_AXES}" if that is right, or else as "trial,time,channel"')


def _warn_of_text_columns(notes: Sequence[str]) -> None:
    """The command line always says which columns it leaves out. Here a note is not seen, so it becomes a warning."""
    for note in notes:
        if found := re.search(r"columns left out: .*\((text|dates)\)[^;]*", note):
            warn(f"{found[0]}; choose the columns with `columns` to end this warning")
