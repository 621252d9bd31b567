"""The estimators keep scikit-learn's contract."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import lento

pytestmark = pytest.mark.filterwarnings("ignore::lento.LentoWarning")  # the checks' data is tiny, or has no order


@pytest.mark.parametrize("estimator", [lento.SFA(), lento.SQFA(), lento.TICA(2)], ids=repr)
def test_check_estimator(estimator) -> None:
    estimator_checks.check_estimator(estimator, on_skip=None)


@pytest.mark.parametrize("estimator", [lento.SFA(2), lento.SQFA(2)], ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform_pandas",
    ],
)
def test_checks_that_check_estimator_leaves_out(estimator, check: str) -> None:
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize(
    "estimator",
    [lento.SFA(2, expansion="qexp"), lento.TICA(2, lag=3), lento.HSFA(network="field=all outputs=2"), lento.Monitor()],
    ids=lambda estimator: type(estimator).__name__,
)
def test_pipeline_clone_pickle_and_set_output(estimator, series) -> None:
    frame = pd.DataFrame(series, columns=list("abcde"), index=np.arange(600) * 2)
    pipeline = make_pipeline(StandardScaler(), clone(estimator)).set_output(transform="pandas")
    features = pipeline.fit_transform(frame)
    assert features.columns[0] == f"{type(estimator).__name__.lower()}0" and features.index.equals(frame.index)
    assert_array_equal(pickle.loads(pickle.dumps(pipeline)).transform(frame), features)


def test_grid_search_finds_the_expansion_that_reveals_a_slow_source() -> None:
    t = np.linspace(0, 20 * np.pi, 1500)
    x = np.column_stack([np.sin(t) + 2 * np.cos(11 * t) ** 2, np.cos(11 * t)])
    search = GridSearchCV(lento.SFA(1, lag=3), {"expansion": ["identity", "qexp"]}, cv=KFold(2)).fit(x)
    assert search.best_params_ == {"expansion": "qexp"}


def test_trials_are_cross_validated_by_group(trials) -> None:
    x, y = trials
    for estimator in lento.SQFA(2), make_pipeline(lento.SQFA(2), LogisticRegression()):
        assert cross_val_score(estimator, x, y, groups=np.arange(40) // 10, cv=GroupKFold(2)).min() > 0.9


def test_groups_are_routed_to_the_fit(classes) -> None:
    x, y = classes
    estimator = lento.SQFA(2, auto=True, distance="hellinger", no_refine=True, no_scaling=True, noise=0.1)
    pipeline = make_pipeline(estimator).fit(x, y, sqfa__groups=np.arange(300) % 3 * 7)
    assert pipeline[0].results_["auto"]["folds"] == 3
