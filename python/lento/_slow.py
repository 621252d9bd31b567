"""Slow features: SFA, TICA and networks of SFA nodes."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ._data import MNE_AXES, has_time_last, is_list
from ._decoding import Decoding, decoder_parameters
from ._estimator import Estimator
from ._labels import as_labels
from ._messages import LentoError
from ._model import Model
from ._npy import Array

Self = TypeVar("Self", bound="SlowFeatures")


def _has_decoder(estimator: "SlowFeatures") -> bool:
    if estimator.__sklearn_is_fitted__():
        return "decoder" in estimator._model.meta
    return estimator._uses_labels()


@dataclass(kw_only=True, eq=False, repr=False)
class SlowFeatures(Decoding):
    """The parameters with which slow features learn from labels. Without `graph` or `decoder`, an array y is ignored.

    Parameters
    ----------
    graph : {"serial", "clustered"}
        Pair rows by their labels, and not by time: serial for a quantity, clustered for classes.
    n_groups : int
        The number of groups into which a quantity is sorted: the flag --groups.
    decoder : {"gaussian", "pooled", "knn"}
        Give the model a decoder, and so `predict` and `predict_proba`.

    Attributes
    ----------
    delta_values_ : array
        Each feature's mean squared change, from 0 for a constant to 2 for white noise.
    """

    graph: str | None = None
    n_groups: int | None = None
    decoded: int | None = None
    decoder: str | None = None
    neighbours: int | None = None
    priors: str | Sequence[float] | None = None
    temperature: float | None = None

    _flags: ClassVar[Mapping[str, str]] = {**Estimator._flags, "n_components": "features", "n_groups": "groups"}

    def fit(self: Self, X: Any, y: Any = None, groups: Any = None, **options: Any) -> Self:
        """Find the slowest features of rows in time order. No pair of rows crosses from one sequence to the next.

        X is an array, a data frame, a path, or a list of those. For tune, equal groups stay in one fold.
        """
        uses_labels = self._uses_labels() or isinstance(y, str | os.PathLike) or options.keys() & {"graph", "decoder"}
        self._fit_with_priors(X, as_labels(y) if uses_labels else None, {"groups": groups, **options})
        return self

    def score(self, X: Any, y: Any = None, **options: Any) -> float:
        """Return the score of `lento evaluate`: the sum of the squared positive eigenvalues of TICA on X."""
        return float(self.evaluate(X, y if _has_decoder(self) else None, **options)["score"])

    @available_if(_has_decoder)
    def predict(self, X: Any, **options: Any) -> Array:
        """Return each row's most probable class, or the posterior mean of a quantity."""
        return self._predict(X, options)

    @available_if(_has_decoder)
    def predict_proba(self, X: Any, **options: Any) -> Array:
        """Return the probability of each of classes_, or of each group of a quantity."""
        return self._predict_proba(X, options)

    def _uses_labels(self) -> bool:
        return any(value is not None for value in (self.graph, self.decoder, self.neighbours, self.priors))

    def _adopt(self, model: Model, results: dict[str, Any], y: Any) -> None:
        super()._adopt(model, results, y)
        self.delta_values_ = np.array(results["delta"], dtype=float)
        self._n_features_out = len(self.delta_values_)
        groups = model.meta.get("decoder", {}).get("groups", {})
        self._set_classes(None if groups.get("quantity") else groups.get("labels"), y)

    @classmethod
    def _recorded_parameters(cls, model: Model) -> dict[str, Any]:
        parameters = super()._recorded_parameters(model)
        if decoder := model.meta.get("decoder"):
            labels = model.meta["options"].get("labels", {})
            parameters |= {"graph": labels.get("graph"), "n_groups": labels.get("groups")}
            parameters |= {"decoded": labels.get("decoded"), "decoder": decoder.get("method", "gaussian")}
            parameters |= decoder_parameters(decoder)
        return parameters


@dataclass(eq=False, repr=False)
class SFA(SlowFeatures):
    """Slow Feature Analysis. The parameters are the flags of `lento sfa fit`.

    An array of three axes is trials x channels x time, unless `axes` says otherwise.

    Parameters
    ----------
    n_components : int
        The number of features: 10 by default, or the rank if that is less.
    expansion : str
        Such as "qexp", "pexp4" or "0.8exp". By default the features are linear. With tune, a list to choose from.
    pca : int
        Reduce the rows to so many principal components first. With tune, a list to choose from, such as [10, "all"].
    lag : int
        The distance between the rows of a pair.
    delays : int
        Stack so many earlier rows onto each row.
    tune : bool
        Choose the expansion and pca on held-out rows: `lento sfa tune`.

    Attributes
    ----------
    components_, patterns_, mean_ : arrays of features x inputs, and of inputs
        Of a linear model: the features are (x - mean_) @ components_.T, and patterns_ maps them back.
    """

    n_components: int | None = None
    _: KW_ONLY
    expansion: str | Sequence[str] | None = None
    pca: int | Sequence[int | str] | None = None
    lag: int = 1
    delays: int = 0
    input: str | None = None
    pca_on: str | None = None
    tune: bool = False

    _kind: ClassVar[str] = "sfa"

    def _is_linear(self) -> bool:
        if self.__sklearn_is_fitted__():
            return "center" not in self.arrays_ and "angles" not in self._model.layout
        return self.expansion in (None, "identity") and self.angles is None

    @available_if(_is_linear)
    def inverse_transform(self, X: Any) -> Any:
        """Return the best linear estimate of the rows that have these features, which is exact if all were kept."""
        check_is_fitted(self)
        if is_list(X):
            return [self.inverse_transform(sequence) for sequence in X]
        if not hasattr(self, "patterns_"):
            raise LentoError("the model is from a lento that stored no patterns; fit it again")
        features = check_array(X, ensure_all_finite=False, allow_nd=True)
        has_trials = features.ndim == 3 and has_time_last(self._model.layout.get("axes", MNE_AXES))
        axis = 1 if has_trials else -1
        if features.shape[axis] != len(self.patterns_):
            raise LentoError(f"X has {features.shape[axis]} features, but the model gives {len(self.patterns_)}")
        inputs = len(self.mean_) // (1 + self._model.meta["options"]["delays"])  # the earlier rows are left out
        rows = np.moveaxis(features, axis, -1) @ self.patterns_[:, :inputs] + self.mean_[:inputs]
        return np.moveaxis(rows, -1, axis)

    def _adopt(self, model: Model, results: dict[str, Any], y: Any) -> None:
        super()._adopt(model, results, y)
        arrays = self.arrays_
        if "center" not in arrays:
            weights = arrays["projection"] @ arrays["weights"] if "projection" in arrays else arrays["weights"]
            self.components_, self.mean_ = weights.T, arrays["mean"]
        if "patterns" in arrays:
            self.patterns_ = arrays["patterns"].T

    @classmethod
    def _recorded_parameters(cls, model: Model) -> dict[str, Any]:
        recorded, parameters = model.meta["options"], super()._recorded_parameters(model)
        if recorded["pca"]:
            parameters["pca_on"] = "standardized" if recorded["pca_standardized"] else "given"
        defaults = {"expansion": "identity", "input": "standardized"}
        return {name: value for name, value in parameters.items() if value != defaults.get(name)}


@dataclass(kw_only=True, eq=False, repr=False)
class TICA(SFA):
    """Time-lagged independent component analysis: `lento sfa fit --tica`. X is a trajectory or a list of them.

    It has the parameters of SFA as well. fit takes row_weights or log_weights, for biased simulations.

    Parameters
    ----------
    dt : float
        The time between rows, and so the unit of timescales_.
    kinetic_map : bool
        Scale each feature by its eigenvalue. Otherwise features have variance 1.

    Attributes
    ----------
    eigenvalues_, timescales_ : arrays
        A timescale is NaN unless its eigenvalue lies between 0 and 1.
    """

    dt: float | None = None
    kinetic_map: bool = False

    def _fit_options(self) -> dict[str, Any]:
        return {"tica": True, **super()._fit_options()}

    def _adopt(self, model: Model, results: dict[str, Any], y: Any) -> None:
        super()._adopt(model, results, y)
        self.eigenvalues_ = np.array(results["eigenvalues"], dtype=float)
        self.timescales_ = np.array(results["timescales"], dtype=float)

    @classmethod
    def _recorded_parameters(cls, model: Model) -> dict[str, Any]:
        tica: dict[str, Any] = model.meta["options"]["tica"]
        return super()._recorded_parameters(model) | tica


@dataclass(eq=False, repr=False)
class HSFA(SlowFeatures):
    """A network of SFA nodes, for pictures and wide signals. The parameters are the flags of `lento hsfa fit`.

    X is frames x height x width, perhaps with channels, or flat rows with a `shape`.

    Parameters
    ----------
    n_components : int
        The outputs of the top node.
    network : str, list of str, or path
        A preset (auto, paper, pairs or overlap), a file, or its lines, such as "field=8x8 stride=4 pca=20 outputs=16".
    expansion : str
        The expansion of every layer. With tune, a list to choose from.
    tune : bool
        Choose each layer's expansion on held-out frames: `lento hsfa tune`.
    """

    n_components: int | None = None
    _: KW_ONLY
    network: str | Sequence[str] | os.PathLike[str] = "auto"
    expansion: str | Sequence[str] | None = None
    shape: str | Sequence[int] | None = None
    lag: int = 1
    clip: float | None = None
    noise: float | None = None
    weights: str | None = None
    channels: str | None = None
    cache: int | None = None
    tune: bool = False

    _kind: ClassVar[str] = "hsfa"
    _three_axes: ClassVar[str | None] = None

    @classmethod
    def _recorded_parameters(cls, model: Model) -> dict[str, Any]:
        recorded = model.meta["options"]
        network = [_layer_line(layer) for layer in recorded["network"]]
        shape = recorded["shape"]
        channels = ("first" if shape.get("planar") else "last") if shape["channels"] > 1 else None
        own = {"network": network, "shape": model.layout.get("shape"), "channels": channels}
        return super()._recorded_parameters(model) | own


def _layer_line(layer: Mapping[str, Any]) -> str:
    """Return the line of a network for a layer, as a model file records it."""
    settings = {"field": "all", **layer}
    settings["weights"] = "shared" if settings.pop("shared", False) else "separate"
    texts = {key: "x".join(map(str, value)) if isinstance(value, list) else value for key, value in settings.items()}
    return " ".join(f"{key}={text}" for key, text in texts.items())
