"""Supervised Quadratic Feature Analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin

from ._data import Data, is_list, is_path, trial_axis
from ._decoding import Decoding, decoder_parameters
from ._estimator import Estimator
from ._labels import as_labels, refuse_quantity
from ._messages import LentoError
from ._model import Model
from ._npy import Array, column_names


@dataclass(eq=False, repr=False)
class SQFA(ClassifierMixin, Decoding):
    """Find the filters whose outputs differ most between classes, and classify by them.

    X has a row for each sample. Trials x channels x time, or a list of trials that are time x channels, have one label
    a trial, and get one row of features and one estimate a trial. by_sequence=False gives them for each time step.

    The parameters are the flags of `lento sqfa fit`.

    Parameters
    ----------
    n_components : int
        The number of filters: 4 by default.
    noise : float
        The variance that is added to each feature: 0.3% of the total variance by default.
    distance : {"affine-invariant", "log-euclidean", "fisher-rao", "bhattacharyya", "hellinger", "mahalanobis"}
    auto : bool
        Choose the scaling, distance, noise and refinement on held-out rows, except for those that are given.
    tune : bool
        Like auto, and also choose n_components, the decoder and the priors: `lento sqfa tune`.
    unmix : bool
        End with the common spatial patterns in the filters' span. Use it where the features of trials go on to another
        classifier. tune does so itself.
    shrinkage : float or "oas"
    start : array, SQFA or path
        Filters to start from.
    decoder : {"gaussian", "pooled", "knn"}
    priors : "flat", "empirical", or a weight for each of classes_

    Attributes
    ----------
    components_ : array of filters x inputs
        They apply to rows after any centring and scaling.
    patterns_ : array of filters x inputs
        How each feature shows in the inputs.
    classes_ : array
    """

    n_components: int | None = None
    _: KW_ONLY
    noise: float | None = None
    distance: str | None = None
    auto: bool = False
    tune: bool = False
    squared: bool | None = None
    center: bool = False
    standardize: bool = False
    contrast: float | None = None
    shrinkage: float | str | None = None
    refine: bool = False
    refine_steps: int | None = None
    no_scaling: bool = False
    no_refine: bool = False
    rough: bool = False
    restarts: int | None = None
    start: Any = None
    pairwise: bool = False
    orthogonal: bool = False
    unmix: bool = False
    lda: int | None = None
    optimizer: str | None = None
    steps: int | None = None
    rate: float | None = None
    decoder: str | None = None
    neighbours: int | None = None
    priors: str | Sequence[float] | None = None
    temperature: float | None = None
    random_state: Any = None

    _kind: ClassVar[str] = "sqfa"
    _flags: ClassVar[Mapping[str, str]] = {**Estimator._flags, "n_components": "filters"}

    def fit(self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> "SQFA":
        """Learn the filters. y may name a column or a file. For auto and tune, equal groups stay in one fold."""
        y = as_labels(y)
        is_array = X is not None and not (is_path(X) or is_list(X) or column_names(X))
        if y is None and is_array and "labels" not in options:
            raise LentoError("SQFA requires y to be passed, but the target y is None")
        if isinstance(y, np.ndarray):
            refuse_quantity(y)
        self._fit_with_priors(X, y, {"groups": groups, **options})
        return self

    def predict(self, X: Any, **options: Any) -> Array:
        """Return the most probable class of each row or trial."""
        return self._predict(X, options)

    def predict_proba(self, X: Any, **options: Any) -> Array:
        """Return the probability of each of classes_, for each row or trial."""
        return self._predict_proba(X, options)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Return the accuracy. y may name a column or a file, and by default is found as in the fit."""
        y = as_labels(y)
        if not isinstance(y, np.ndarray):
            if sample_weight is not None:
                raise LentoError("`sample_weight` needs `y` as an array")
            result = self.evaluate(X, y)
            has_trials = self._per_trial(Data.of(X), {}).get("by_sequence")
            return float(result.get("by_sequence", result)["accuracy"] if has_trials else result["accuracy"])
        estimates = self.predict(X)
        if len(estimates) != len(y):
            raise LentoError(f"`y` has {len(y)} labels, but X has {len(estimates)} rows or trials")
        return float(np.average(estimates == y, weights=sample_weight))

    def _per_trial(self, data: Data, options: Mapping[str, Any]) -> dict[str, Any]:
        has_trials = trial_axis(self._axes(data, options)) is not None or (data.is_list and data.in_memory)
        return {"by_sequence": has_trials or None, **options}

    def _features(self, data: Data, options: Mapping[str, Any]) -> Any:
        return super()._features(data, self._per_trial(data, options))

    def _adopt(self, model: Model, results: dict[str, Any], y: Any) -> None:
        super()._adopt(model, results, y)
        self._set_classes(results["labels"], y)
        self.components_ = self.arrays_["filters"].T
        self._n_features_out = len(self.components_)
        if "patterns" in self.arrays_:
            self.patterns_ = self.arrays_["patterns"].T

    @classmethod
    def _recorded_parameters(cls, model: Model) -> dict[str, Any]:
        recorded = model.meta["options"]
        parameters = super()._recorded_parameters(model) | decoder_parameters(recorded)
        parameters |= {name: recorded.get(name) for name in ("noise", "restarts", "squared")}  # a zero counts here
        parameters |= {"auto": False, "tune": False}  # what those chose is recorded, and a clone fits with it
        return parameters | ({"shrinkage": "oas"} if recorded.get("oas") else {})
