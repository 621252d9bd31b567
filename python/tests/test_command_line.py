"""The results equal the command line's, and the model files are the same in both directions."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import lento
from lento._program import program

pytestmark = pytest.mark.filterwarnings("ignore::lento.LentoWarning")

NETWORK = ["field=2 stride=1 pca=2 expansion=qexp outputs=3 weights=shared", "field=all outputs=2 clip=4"]
FITS = {
    "sfa fit": lento.SFA(),
    "sfa fit --features 3 --expansion 0.8exp --pca 4 --lag 2 --delays 1": lento.SFA(
        3, expansion="0.8exp", pca=4, lag=2, delays=1
    ),
    "sfa fit --tica --lag 5 --dt 0.5 --kinetic-map": lento.TICA(lag=5, dt=0.5, kinetic_map=True),
    "sfa fit --tica --angles 1,3 --degrees": lento.TICA(angles=[0, 2], degrees=True),
    "sfa fit --labels y.npy --graph clustered --neighbours 3": lento.SFA(graph="clustered", neighbours=3),
    "hsfa fit --network network.txt --lag 2": lento.HSFA(network=NETWORK, lag=2),
    "sqfa fit --labels y.npy --filters 2 --noise 0 --squared=false": lento.SQFA(2, noise=0, squared=False),
    "sqfa fit --labels y.npy --standardize --shrinkage oas --priors 1,2,3 --seed 4": lento.SQFA(
        standardize=True, shrinkage="oas", priors=[1, 2, 3], random_state=4
    ),
    "sqfa fit --labels y.npy --rough --decoder pooled --temperature 2": lento.SQFA(
        rough=True, decoder="pooled", temperature=2
    ),
    "monitor fit --delays 1 --confidence 0.9 --smooth 3": lento.Monitor(delays=1, confidence=0.9, smooth=3),
    "sfa tune --features 2 --expansion identity --expansion qexp --pca 3 --pca all": lento.SFA(
        2, tune=True, expansion=["identity", "qexp"], pca=[3, "all"]
    ),
    "sfa tune --tica --features 1 --lag 3": lento.TICA(1, lag=3, tune=True),
    "hsfa tune --network network.txt --expansion 0.8exp --expansion qexp": lento.HSFA(
        network=NETWORK, tune=True, expansion=["0.8exp", "qexp"]
    ),
    "sqfa tune --labels y.npy --distance hellinger --no-refine": lento.SQFA(
        tune=True, distance="hellinger", no_refine=True
    ),
}


@pytest.mark.parametrize("command", FITS)
def test_fit_gives_the_same_file(command: str, cli, series) -> None:
    y = np.arange(600) // 7 % 3
    np.save("x.npy", series)
    np.save("y.npy", y)
    Path("network.txt").write_text("\n".join(NETWORK))
    printed = cli(f"{command} x.npy -o cli.npz")
    cli("transform cli.npz x.npy -o features.npy")

    fitted, loaded = clone(FITS[command]).fit(series, y), lento.load("cli.npz")
    fitted.save("python.npz")
    assert fitted.results_ == printed
    assert Path("python.npz").read_bytes() == Path("cli.npz").read_bytes()
    assert type(loaded) is type(fitted)
    for estimator in fitted, loaded:
        assert_array_equal(estimator.transform(series), np.load("features.npy"))

    if "fit_flags" in printed:  # a clone does not tune again, but fits with the chosen flags
        cli(f"sqfa fit x.npy --labels y.npy {printed['fit_flags']} -o cli.npz")
        cli("transform cli.npz x.npy -o features.npy")
    assert_array_equal(clone(loaded).fit_transform(series, y), np.load("features.npy"))


@pytest.mark.filterwarnings("error::lento.LentoWarning")
def test_loading_adds_no_warning(series) -> None:
    lento.SFA(2).fit(series).save("model.npz")
    assert lento.load("model.npz").n_components == 2


def test_a_data_frame_is_read_like_its_csv_file(cli, series) -> None:
    frame = pd.DataFrame(series * [1, 10, 100, 1, 1], columns=["flow", "it's °C", "p", "q", "r"])
    frame["stamp"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.r_[0:300, 500:800], unit="min")
    frame["unit"] = pd.Categorical(np.repeat(["north", "south", "east"], 200))
    frame["q"] = frame["q"].round().astype("Int64").mask(np.arange(600) == 9)
    frame.to_csv("log.csv", index=False)
    printed = cli("sfa fit log.csv --time stamp --sequence unit --pca 3 -o cli.npz")
    fitted = lento.SFA(pca=3).fit(frame, time="stamp", sequence="unit")
    assert fitted.results_["pairs"] == printed["pairs"] == 594
    assert_allclose(fitted.delta_values_, printed["delta"], rtol=1e-12)

    fitted.save("python.npz")
    cli("transform python.npz log.csv -o features.npy")
    assert_allclose(lento.load("cli.npz").transform(frame[frame.columns[::-1]]), np.load("features.npy"), atol=1e-9)


def test_sqfa_predicts_alike(cli, classes) -> None:
    x, y = classes
    np.savez("data.npz", X=x, y=y)
    fitted = lento.SQFA(3).fit("data.npz")
    fitted.save("model.npz")
    cli("predict model.npz data.npz --posteriors -o estimates.npy")
    assert_array_equal(np.column_stack([fitted.predict(x), fitted.predict_proba(x)]), np.load("estimates.npy"))
    assert fitted.score(x, y) == fitted.score("data.npz") == cli("evaluate model.npz data.npz")["accuracy"]
    assert_allclose(fitted.transform(x), x @ fitted.components_.T)
    assert_array_equal(fitted.patterns_.T, np.load("model.npz")["patterns"])


def test_trials_give_one_row_each(cli, trials) -> None:
    x, y = trials
    np.savez("eeg.npz", X=x, y=y)
    cli("sqfa fit eeg.npz --axes trial,channel,time --filters 2 -o cli.npz")
    cli("transform cli.npz eeg.npz --by-sequence -o power.npy")
    as_list = [trial.T for trial in x]
    fits = [lento.SQFA(2).fit(x, y), lento.SQFA(2).fit(as_list, y), lento.load("cli.npz")]
    for fitted in fits:
        for data in x, as_list:
            assert_allclose(fitted.transform(data), np.load("power.npy"), atol=1e-6)
            assert_array_equal(fitted.predict(data), y)
    assert_array_equal(fits[0].predict("eeg.npz"), y)
    assert fits[2].score("eeg.npz") == 1
    assert fits[0].transform(x, by_sequence=False).shape == (40, 2, 50)


def test_monitor_raises_the_same_alarms(cli, series) -> None:
    normal, later, faulty = np.split(np.column_stack([series, np.ones(600)]), 3)
    faulty[50:60, 0] += 20
    faulty[100, 5] = 2  # a constant column moves
    for name, rows in ("normal", normal), ("later", later), ("faulty", faulty):
        np.save(name, rows)
    cli("monitor fit normal.npy --delays 1 -o cli.npz")
    limits = cli("monitor calibrate cli.npz later.npy")["limits"]
    summary = cli("monitor run cli.npz faulty.npy -o statistics.npy --alarms alarms.csv")

    monitor = lento.Monitor(delays=1).fit(normal).calibrate(later)
    assert monitor.limits_.tolist() == limits and monitor.run(faulty) == summary
    assert_array_equal(monitor.statistics(faulty), np.load("statistics.npy"))
    alarms = np.flatnonzero(monitor.predict(faulty) == -1)
    assert_array_equal(alarms + 1, pd.read_csv("alarms.csv")["row"].unique())
    assert {50, 100} < set(alarms)
    scores = monitor.score_samples([faulty, faulty[:40]])
    assert len(scores) == 240 and np.isnan(scores[[0, 200]]).all() and scores[100] < scores[50] < -1


def test_a_smoothed_monitor_predicts_its_episodes(series) -> None:
    monitor = lento.Monitor(smooth=4).fit(series[:400])
    faulty = series[400:].copy()
    faulty[50:80, 0] += 20
    (episode,) = monitor.run(faulty)["episodes"]
    alarms = np.arange(episode["start"] - 1, episode["end"])
    assert alarms[0] > np.flatnonzero(monitor.decision_function(faulty) < 0)[0]
    for twice in [faulty, faulty], np.stack([faulty.T, faulty.T]):
        assert_array_equal(np.flatnonzero(monitor.predict(twice) == -1), np.r_[alarms, 200 + alarms])


def test_weights_in_any_form(cli, series) -> None:
    weights = np.random.default_rng(3).random(600)
    np.savez("data.npz", X=series, w=weights)
    want = cli("sfa fit data.npz:X --tica --lag 2 --row-weights w -o cli.npz")["eigenvalues"]
    tica, frame = lento.TICA(lag=2), pd.DataFrame(series, columns=list("abcde")).assign(bias=np.log(weights))
    assert tica.fit(series).eigenvalues_.tolist() != want
    assert_allclose(tica.fit(frame, log_weights="bias").eigenvalues_, want)
    assert_allclose(tica.fit([series, series], row_weights=[weights, weights]).eigenvalues_, want)
    assert tica.fit(series, row_weights=weights).eigenvalues_.tolist() == want
    assert tica.score(series, row_weights=weights) == cli("evaluate cli.npz data.npz:X --row-weights w")["score"]


def test_trials_are_tuned_by_group(cli, trials) -> None:
    x, y = trials
    run = np.arange(40) // 2 % 4
    np.savez("eeg.npz", X=x, y=y, run=run)
    want = cli("sqfa tune eeg.npz --axes trial,channel,time --group-by run --no-refine -o cli.npz")
    tuned = lento.SQFA(tune=True, no_refine=True).fit(x, y, groups=run)
    assert tuned.results_["auto"] == want["auto"] and want["auto"]["folds"] == 4
    assert_array_equal(tuned.predict_proba(x), lento.load("cli.npz").predict_proba(x))


def test_fits_from_statistics(cli, series, classes) -> None:
    np.save("x.npy", series)
    for i in 1, 2:
        lento.run("stats sfa", "x.npy", lag=3, shard=f"{i}/2", output=f"s{i}.npz")
    fitted = lento.SFA().fit(None, stats=["s1.npz", "s2.npz"])
    assert_allclose(fitted.delta_values_, lento.SFA(lag=3).fit(series).delta_values_)

    x, y = classes
    moments = [x[y == k].T @ x[y == k] / 100 for k in range(3)]
    from_rows = lento.SQFA(3, noise=0.1).fit(x, y)
    from_moments = lento.SQFA(noise=0.1, start=from_rows).fit(None, np.array(["a", "b", "c"]), moments=moments)
    assert from_moments.results_["objective"] == pytest.approx(from_rows.results_["objective"])
    assert from_moments.classes_.tolist() == ["a", "b", "c"]


def test_any_command_runs(cli, series) -> None:
    np.save("x.npy", series)
    assert lento.run("sfa timescales", series, lags=[1, 4]) == cli("sfa timescales x.npy --lags 1,4")
    assert lento.run("evaluate", lento.SFA().fit(series), series)["score"] == lento.SFA().fit(series).score(series)
    ranked = lento.heuristics(["identity", "qexp"], samples=300, dim=6)
    assert ranked == cli("heuristics --expansion identity --expansion qexp --samples 300 --dim 6")


# The flags of a fit that are no parameters. They name files, describe the data or print more, and are keywords of fit.
KEYWORDS = {"help", "output", "stats", "complete", "tica", "unsquared", "show-distances", "save-distances"}
KEYWORDS |= {"moments", "covariances", "means", "counts", "labels", "rows", "columns", "time"}


@pytest.mark.parametrize("estimator", [lento.TICA(), lento.HSFA(), lento.SQFA(), lento.Monitor()], ids=repr)
def test_parameters_and_flags_agree(estimator) -> None:
    parameters = estimator.get_params().keys() - {"verbose", "options", "tune"}
    flags = {estimator._flags.get(name, name.replace("_", "-")) for name in parameters}
    text = subprocess.run([program(), estimator._kind, "fit", "--help"], capture_output=True, text=True).stdout
    assert flags <= set(re.findall(r"--([a-z-]+)", text))
    own_section = text.split("OPTIONS:\n")[1].split("\n\n")[0]
    assert set(re.findall(r"^ +--([a-z-]+)", own_section, re.MULTILINE)) - KEYWORDS <= flags


def test_reports(classes) -> None:
    x, y = classes
    fitted = lento.SQFA(2).fit(x, y)
    fitted.report("model.html")
    fitted.report("at_work.html", x, y)
    fitted.report(Path("figure.svg"))
    page = Path("model.html").read_text()
    assert "<svg" in page and "/dev/fd" not in page and "<svg" in Path("figure.svg").read_text()
    assert Path("at_work.html").read_text().count("<svg") > page.count("<svg")
    assert fitted.report().html == page
    assert "<iframe" in fitted._repr_html_() and "<iframe" in fitted._repr_mimebundle_()["text/html"]
    assert "<iframe" not in lento.SQFA()._repr_html_()
