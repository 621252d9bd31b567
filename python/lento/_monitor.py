"""Process monitoring by slow features."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from ._data import Data
from ._estimator import SELECTING_OPTIONS, Estimator
from ._messages import LentoError, warn
from ._model import Model
from ._npy import Array

LEAST_SCORE = float(np.finfo(np.float32).min)  # finite, since scikit-learn's metrics refuse an infinity


@dataclass(kw_only=True, eq=False, repr=False)
class Monitor(OutlierMixin, Estimator):
    """Learn normal operation, and raise an alarm at rows that do not fit it: `lento monitor`.

    As for scikit-learn's outlier detectors, predict gives -1 for an alarm, and a lower score is less normal.
    The results for several sequences or trials follow each other.

    Parameters
    ----------
    delays : int
        Stack so many earlier rows onto each row.
    slow : int
        The number of features that count as slow.
    confidence : float
        The share of normal rows that each limit passes: 0.99 by default.
    smooth : int
        Watch means over so many rows. An alarm then begins, and ends, only after so many rows in a row call for it.

    Attributes
    ----------
    limits_ : array
        The limits of T2, Te2, S2 and Se2.
    delta_values_ : array
    offset_ : float
        A score below this calls for an alarm.
    """

    delays: int = 0
    slow: int | None = None
    confidence: float | None = None
    smooth: int | None = None
    digits: int | None = None

    _kind: ClassVar[str] = "monitor"

    def fit(self, X: Any, y: Any = None, **options: Any) -> "Monitor":
        """Learn from normal rows in time order, and set the textbook limits. y is ignored."""
        return self._fit(X, None, options)

    def calibrate(self, X: Any, **options: Any) -> "Monitor":
        """Set the limits on normal data that the fit has not seen."""
        outcome = self._apply("monitor calibrate", self._new_data(X, options), {**options, "output": "/dev/stdout"})
        self._model, self.results_ = Model.parse(outcome.output), self.results_ | outcome.result
        self.limits_: Array = np.array(outcome.result["limits"], dtype=float)
        return self

    def run(self, X: Any, **options: Any) -> dict[str, Any]:
        """Return the summary of `lento monitor run`: the alarms, their episodes and the variables behind them."""
        return self._apply("monitor run", self._new_data(X, options), options).result

    def statistics(self, X: Any, **options: Any) -> Array:
        """Return T2, Te2, S2 and Se2 of each row: NaN where a missing value or a delay leaves none."""
        return np.concatenate([self._rows("monitor run", data, options)[0] for data in self._sequences(X, options)])

    def score_samples(self, X: Any, **options: Any) -> Array:
        """Return minus the largest ratio of a statistic to its limit, or NaN for a row that has no statistics.

        A row outside the span of the training data, as when a constant column moves, gets the least possible score.
        """
        return np.concatenate([self._scores(data, options) for data in self._sequences(X, options)])

    def decision_function(self, X: Any, **options: Any) -> Array:
        """Return the scores, shifted so that those which call for an alarm are negative."""
        return self.score_samples(X, **options) - self.offset_

    def predict(self, X: Any, **options: Any) -> Array:
        """Return -1 for each row with an alarm, and 1 for the others, including those that have no statistics."""
        check_is_fitted(self)
        if self.results_.get("smooth", 1) <= 1:
            return np.where(self.decision_function(X, **options) < 0, -1, 1)
        return np.concatenate([np.where(self._alarms(data, options), -1, 1) for data in self._sequences(X, options)])

    def _sequences(self, X: Any, options: Mapping[str, Any]) -> list[Data]:
        return self._new_data(X, options).split()

    def _scores(self, data: Data, options: Mapping[str, Any]) -> Array:
        statistics, summary = self._rows("monitor run", data, options)
        with np.errstate(divide="ignore", invalid="ignore"):  # a statistic of no features has the limit 0
            scores: Array = np.maximum(-np.fmax.reduce(statistics / self.limits_, axis=1), LEAST_SCORE)
        _warn_of_missing_rows(summary)
        if summary["span"]["alarms"]:
            scores[self._alarms(data, options, kind="span")] = LEAST_SCORE
        return scores

    def _alarms(self, data: Data, options: Mapping[str, Any], kind: str | None = None) -> Array:
        """Mark the rows at which the program raises an alarm, of any kind or of one."""
        if options.keys() & SELECTING_OPTIONS:
            raise LentoError("these alarms cannot be placed among the rows of `rows` or `where`; use run()")
        outcome = self._apply("monitor run", data, {**options, "alarms": "/dev/stdout", "top": 1})
        if kind is None:
            _warn_of_missing_rows(outcome.result)
        alarms = csv.DictReader(outcome.output.decode().splitlines())
        marks = np.zeros(outcome.result["rows"], dtype=bool)
        marks[[int(alarm["row"]) - 1 for alarm in alarms if kind in (None, alarm["alarm"])]] = True
        return marks

    def _adopt(self, model: Model, results: dict[str, Any], y: Any) -> None:
        super()._adopt(model, results, y)
        self.limits_ = np.array(results["limits"], dtype=float)
        self.delta_values_ = np.array(results["delta"], dtype=float)
        self.offset_ = -1.0
        self._n_features_out = len(self.delta_values_)


def _warn_of_missing_rows(summary: Mapping[str, Any]) -> None:
    if summary["missing"]:
        warn(f"{summary['missing']} rows lack a value, and so have no score and raise no alarm")
