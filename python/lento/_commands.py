"""The functions of the package: loading a model, and running any command."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from ._data import Data
from ._estimator import Estimator
from ._job import Job
from ._messages import LentoError
from ._model import Model
from ._monitor import Monitor
from ._slow import HSFA, SFA, TICA
from ._sqfa import SQFA

_KINDS: dict[str, type[Estimator]] = {"sfa": SFA, "hsfa": HSFA, "sqfa": SQFA, "monitor": Monitor}


def run(command: str, *arguments: Any, verbose: bool | None = None, **options: Any) -> dict[str, Any]:
    """Run any command of the program, and return what it prints with --json.

    Arguments are paths or words, data in memory, or fitted estimators. Options are named after their flags:

        lento.run("sfa timescales", trajectories, lags=[1, 10, 100])
        lento.run("compare", X, labels=y, methods=["pca", "sqfa"], report="compare.html")
    """
    given: list[Model | Data] = []
    for i, argument in enumerate(arguments):
        if isinstance(argument, Estimator):
            check_is_fitted(argument)
            given.append(argument._model)
        else:
            given.append(Data.of(argument, "X" if len(arguments) == 1 else f"argument {i + 1}"))
    return Job(command, given, options, verbose=verbose).run().result


def heuristics(expansion: str | Sequence[str] | None = None, **options: Any) -> dict[str, Any]:
    """Rank expansions on simulated data, by default the paper's nine. The key "expansions" has a dict for each."""
    return run("heuristics", expansion=expansion, **options)


def load(path: str | os.PathLike[str]) -> Any:
    """Return the fitted estimator of a model file, which the command line or `save` wrote."""
    content = Path(path).read_bytes()
    results = run("info", path)
    if results["kind"] not in _KINDS:
        raise LentoError(f"{path} holds no model, but is of the kind {results['kind']}")
    model = Model.parse(content)
    kind = TICA if "tica" in model.meta["options"] else _KINDS[results["kind"]]
    estimator = kind(**kind._recorded_parameters(model))
    estimator._adopt(model, results, None)
    return estimator
