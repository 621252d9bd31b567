"""Estimating labels, for the models that have a decoder."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._data import Data
from ._estimator import Estimator
from ._labels import Classes
from ._npy import Array


class Decoding(Estimator):
    """An estimator whose model may have classes."""

    _classes: Classes | None = None

    def _set_classes(self, labels: list[str] | None, y: Any) -> None:
        self._classes = Classes.of(labels, y) if labels else None
        if self._classes is not None:
            self.classes_ = self._classes.values

    def _fit_with_priors(self, X: Any, y: Any, options: Mapping[str, Any]) -> None:
        """Fit. Priors are in the order of classes_, and only a first fit tells if the model's order is another."""
        self._fit(X, y, options)
        priors = {**self._fit_options(), **options}.get("priors")
        if self._classes is not None and np.ndim(priors) == 1 and np.any(np.diff(self._classes.order) < 0):
            self._fit(X, y, {**options, "priors": np.asarray(priors)[np.argsort(self._classes.order)]})

    def _per_trial(self, data: Data, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options, with by_sequence set if the data should get one result for each trial."""
        return dict(options)

    def _predict(self, X: Any, options: Mapping[str, Any]) -> Array:
        data = self._new_data(X, options)
        rows, _ = self._rows("predict", data, {"indices": True, **self._per_trial(data, options)})
        return rows[:, 0] if self._classes is None else self._classes.decode(rows[:, 0])

    def _predict_proba(self, X: Any, options: Mapping[str, Any]) -> Array:
        data = self._new_data(X, options)
        rows, _ = self._rows("predict", data, {"indices": True, "posteriors": True, **self._per_trial(data, options)})
        return rows[:, 1:] if self._classes is None else rows[:, 1 + self._classes.order]


def decoder_parameters(rule: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters for a decoder's rule, as a model file records it."""
    priors = rule.get("priors", {})
    return {
        "neighbours": rule.get("neighbours"),
        "temperature": rule.get("temperature"),
        "priors": "empirical" if priors.get("empirical") else priors.get("given"),
    }
