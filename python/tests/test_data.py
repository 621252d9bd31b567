"""The forms of data and of labels."""

import enum
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lento
from lento._npy import array_file


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "i8", "f2", "f4", ">f8", "longdouble", "O"])
def test_any_real_dtype(dtype: str, series) -> None:
    x = (series > 3 if dtype == "?" else 10 * series + 60).astype(dtype)
    plain = x.astype(float)
    assert_allclose(lento.SFA(2).fit_transform(x), lento.SFA(2).fit_transform(plain), atol=1e-9)


def test_any_order(series) -> None:
    big = np.tile(series, (80, 1))  # several reads
    want = lento.SFA(2).fit_transform(big)
    np.save("x.npy", big)
    spread = np.repeat(np.repeat(big, 2, axis=0), 3, axis=1)
    forms = [np.asfortranarray(big), spread[::2, ::3], big[::-1].copy()[::-1], np.load("x.npy", mmap_mode="r")]
    for x in *forms, Path("x.npy"), pd.DataFrame(big), pd.DataFrame(big, columns=list("abcde")):
        assert_array_equal(lento.SFA(2).fit_transform(x), want)


def test_a_virtual_file_has_the_bytes_of_the_array() -> None:
    array = np.arange(120, dtype="i2").reshape(4, 5, 6).transpose(2, 0, 1)[:, ::-1]
    file = array_file(array)
    want = file.header + array.tobytes()
    for offset in range(file.size):
        for size in {min(size, file.size - offset) for size in (1, 7, 40, 1000)}:
            assert b"".join(file.read(offset, size)) == want[offset : offset + size]


def test_an_array_is_not_copied_whole() -> None:
    x = np.random.default_rng(0).normal(size=(20, 100000)).T
    tracemalloc.start()
    lento.SFA(2).fit(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 4


def test_lists_are_separate_sequences(series) -> None:
    parts = [series[:100], series[100:350].astype("f4"), series[350:]]
    for i, part in enumerate(parts):
        np.save(f"{i}.npy", part)
    tica = lento.TICA(2, lag=10, delays=1).fit(parts)
    assert tica.results_["pairs"] == 600 - 3 * 11
    assert_allclose(tica.timescales_, -10 / np.log(tica.eigenvalues_))
    for features in tica.transform(parts), tica.transform(["0.npy", parts[1], Path("2.npy")]):
        for got, part in zip(features, parts, strict=True):
            assert_allclose(got, tica.transform(part))
    for vector in np.array(parts, dtype=object), pd.Series(["0.npy", "1.npy", "2.npy"], index=[7, 8, 9]):
        assert_array_equal(lento.TICA(2, lag=10, delays=1).fit(vector).eigenvalues_, tica.eigenvalues_)
    with pytest.warns(lento.LentoWarning, match=r"X\[1\].* too short"):
        lento.TICA(lag=10).fit([series, series[:5]])


def test_slow_features_of_trials_keep_their_axes(series) -> None:
    time_first = series.reshape(3, 200, 5)
    mne = time_first.swapaxes(1, 2)
    want = np.array(lento.SFA().fit_transform(list(time_first)))
    sfa = lento.SFA().fit(mne)
    assert sfa.n_features_in_ == 5
    assert_allclose(sfa.transform(mne), want.swapaxes(1, 2), atol=1e-9)
    assert_allclose(sfa.inverse_transform(sfa.transform(mne)), mne)
    assert_allclose(lento.SFA(axes="trial,time,channel").fit_transform(time_first), want, atol=1e-9)
    with pytest.warns(lento.LentoWarning, match="20 trials x 30 channels x 5 time steps; give `axes`"):
        lento.SFA(1, pca=1).fit(series.reshape(20, 30, 5))


@pytest.mark.filterwarnings("ignore::lento.LentoWarning")
def test_a_network_takes_pictures_or_flat_rows() -> None:
    frames = np.random.default_rng(0).normal(size=(400, 8, 8)).cumsum(0)
    network = "field=4x4 pca=4 outputs=3\nfield=all outputs=2"
    want = lento.HSFA(network=network).fit_transform(frames)
    assert want.shape == (400, 2)
    assert_array_equal(lento.HSFA(network=network, shape=(8, 8)).fit_transform(frames.reshape(400, -1)), want)


def test_inverse_transform_is_the_least_squares_estimate(series) -> None:
    sfa = lento.SFA(2, pca=4).fit(series)
    design = np.column_stack([sfa.transform(series), np.ones(600)])
    assert_allclose(sfa.inverse_transform(design[:, :2]), design @ np.linalg.lstsq(design, series, rcond=None)[0])
    assert_allclose((series - sfa.mean_) @ sfa.components_.T, design[:, :2], atol=1e-12)
    assert not hasattr(lento.SFA(expansion="qexp"), "inverse_transform")


def test_features_stream_to_a_file(series) -> None:
    sfa = lento.SFA(2).fit(series)
    assert isinstance(sfa.transform(series, output="features.npy"), np.memmap)
    assert_array_equal(np.load("features.npy"), sfa.transform(series))


def test_options_of_a_file_hold_for_later_files(series) -> None:
    np.savetxt("wide.txt", series.T)
    sfa = lento.SFA(2, options={"transpose": True}).fit("wide.txt")
    assert_allclose(sfa.transform("wide.txt"), sfa.transform(series))


class Colour(enum.Enum):
    RED, GREEN, BLUE = range(3)


@pytest.mark.parametrize(
    "names",
    [
        np.array([7, -1, 3], dtype="i1"),
        np.array([2**63 + 1, 2**63 + 2, 0], dtype="u8"),
        np.array([0.1, -2.5, 1e-7], dtype="f4"),
        np.array([True, False, True]),
        np.array(["10", "2", "b"]),
        np.array(["=1+1", "NA", " é,\n"]),
        np.array([b"x", b"y", b"z"]),
        np.array(["b", "c", "a"], dtype=object),
        np.array([1.0, 2.5, 0.0], dtype=object),
        np.array(list(Colour)),
        np.array(["2024-03-01", "2024-01-01", "2025-01-01"], dtype="M8[D]"),
    ],
    ids=str,
)
def test_labels_come_back_in_their_own_type(names, classes) -> None:
    x, k = classes
    fitted = lento.SQFA(3).fit(x, names[k])
    estimates = fitted.predict(x)
    assert estimates.dtype == fitted.classes_.dtype == names.dtype
    assert np.mean(estimates == names[k]) > 0.8
    assert_array_equal(fitted.classes_[fitted.predict_proba(x).argmax(axis=1)], estimates)
    if not isinstance(names[0], Colour):
        assert_array_equal(fitted.classes_, np.unique(names))


def test_priors_follow_classes(classes) -> None:
    x, k = classes
    fitted = lento.SQFA(3, priors=[1e9, 1, 1]).fit(x, np.array(["10", "2", "3"])[k])
    assert fitted.classes_[0] == "10" and np.mean(fitted.predict(x) == "10") > 0.6


def test_slow_features_estimate_a_quantity(series) -> None:
    position = np.sin(0.03 * np.arange(600))
    sfa = lento.SFA(graph="serial", n_groups=10).fit(series, position)
    assert np.corrcoef(sfa.predict(series), position)[0, 1] > 0.95
    assert not hasattr(lento.SFA().fit(series, position), "predict")


def test_missing_values(classes) -> None:
    x, k = classes
    y = pd.Series(np.array(["a", "b", "c"])[k], dtype="string").mask(np.arange(300) == 1)
    masked = np.ma.masked_array(x, np.arange(x.size).reshape(x.shape) == 0)
    fitted = lento.SQFA(3).fit(masked, y)
    assert fitted.results_["samples"] == 298
    assert np.isnan(fitted.transform(masked)).any(axis=1).tolist() == [True] + [False] * 299
    with pytest.warns(lento.LentoWarning, match="no result"):
        assert fitted.predict(masked)[0] is None


def test_labels_may_be_a_column(classes) -> None:
    x, k = classes
    for y in k, k.astype(str):
        frame = pd.DataFrame(x, columns=list("abcdef")).assign(kind=y)
        fitted = lento.SQFA(3).fit(frame, "kind")
        assert fitted.predict(frame.drop(columns="kind")).tolist() == lento.SQFA(3).fit(x, y).predict(x).tolist()
        assert fitted.score(frame) > 0.8


def test_rows_count_from_zero(series) -> None:
    want = lento.SFA(2).fit(series[100:]).delta_values_
    for rows in slice(100, None), slice(100, 600), range(100, 600), np.arange(600) >= 100, "101-":
        assert_allclose(lento.SFA(2).fit(series, rows=rows).delta_values_, want)
    two_stretches = lento.SFA(2).fit(series, rows=np.r_[0:50, 70:200])
    assert_allclose(two_stretches.delta_values_, lento.SFA(2).fit([series[:50], series[70:200]]).delta_values_)
    with pytest.raises(lento.LentoError, match="`rows` takes"):
        lento.SFA().fit(series, rows=slice(-100, None))


def test_sequences_in_the_wrong_form_get_a_remedy(series) -> None:
    sequences = [series[:200], series[200:]]
    with pytest.raises(lento.LentoError, match=r"differ in length.*reshape\(-1, 1\)"):
        lento.TICA(1).fit([x[:, 0] for x in sequences])
    tica = lento.TICA(1).set_output(transform="pandas").fit(sequences)
    with pytest.raises(lento.LentoError, match="one sequence at a time"):
        tica.transform(sequences)
    assert tica.transform(sequences[0]).shape == (200, 1)
    assert len(tica.set_output(transform="default").transform(sequences)) == 2
    with pytest.raises(lento.LentoError, match="takes a path first"):
        tica.report(series)
