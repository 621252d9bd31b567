"""Errors, warnings, progress, interrupts, threads and processes."""

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import lento

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it looks at /proc, or forks")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (lento.SFA(0), "`n_components` must be at least 1"),
        (lento.SFA(2.5), 'invalid value "2.5" for `n_components`$'),
        (lento.SFA(lag=1000), "with `lag` 1000"),
        (lento.SFA(pca_on="x"), "`pca_on` takes"),
        (lento.SFA(expansion="quexp"), "expansion"),
        (lento.SFA(backend="gpu"), "GPU"),
        (lento.SFA(options={"lags": [1]}), "unknown option `lags`$"),
        (lento.SFA(angles=[-1]), "`angles` takes"),
        (lento.SFA(options={"slurm": 2}), "needs a path as `output`"),
        (lento.SFA(options={"slurm": 2, "output": "model.npz", "wait": True}), "must be in files"),
        (lento.SQFA(65), "`n_components`"),
        (lento.SQFA(noise=-1), "`noise`"),
        (lento.SQFA(distance="far"), "unknown distance"),
        (lento.SQFA(random_state=-1), "`random_state`"),
        (lento.Monitor(confidence=2), "`confidence`"),
    ],
    ids=repr,
)
def test_errors_name_the_parameter(estimator, message: str, classes) -> None:
    with pytest.raises(lento.LentoError, match=message) as raised:
        estimator.fit(*classes)
    assert "--" not in str(raised.value)


def test_bad_data(classes) -> None:
    x, y = classes
    with pytest.raises(FileNotFoundError, match=r"absent--file\.csv"):
        lento.SFA().fit("absent--file.csv")
    with pytest.raises(ValueError, match=r"`y`.* 299 values"):
        lento.SQFA().fit(x, y[1:])
    with pytest.raises(ValueError, match=r"<X\[1\]>.* 2 columns"):
        lento.SFA().fit([x, x[:, :2]])
    with pytest.raises(ValueError, match="iterator"):
        lento.SFA().fit(Path().glob("*.npy"))
    with pytest.raises(ValueError, match="standard input"):
        lento.SFA().fit("-")
    x[4, 2] = np.inf
    for data in x, pd.DataFrame(x, columns=list("abcdef")):
        with pytest.raises(ValueError, match="row 5"):
            lento.SFA().fit(data)
    np.save("x.npy", y)
    with pytest.raises(ValueError, match="no model"):
        lento.load("x.npy")


def test_warnings_point_at_the_caller(series) -> None:
    with pytest.warns(lento.LentoWarning, match="`pca_on` changes nothing without `pca`") as caught:
        lento.SFA(pca_on="given").fit_transform(series)
    assert caught[0].filename == __file__
    with pytest.warns(lento.LentoWarning, match='left out: "note"'):
        lento.SFA().fit(pd.DataFrame(series, columns=list("abcde")).assign(note="fine"))


@on_linux
def test_a_crash_is_reported(series, monkeypatch) -> None:
    Path("broken").write_text("#!/bin/sh\necho 'fatal error: out of memory' >&2\nexit 2\n")
    Path("broken").chmod(0o755)
    monkeypatch.setenv("LENTO_PROGRAM", str(Path("broken").resolve()))
    with pytest.raises(RuntimeError, match=r"status 2\s+fatal error"):
        lento.SFA().fit(series)


LONG_FIT = """
import numpy as np, lento
x = np.broadcast_to(np.random.default_rng(0).normal(size=(1000, 50)), (10**6, 1000, 50))
try:
    lento.SFA(axes="trial,time,channel", verbose=True).fit(x)
except KeyboardInterrupt:
    print("interrupted", flush=True)
    input()
"""


@on_linux
@pytest.mark.parametrize("how", ["Ctrl-C", "SIGINT to Python alone", "SIGKILL"])
def test_a_stopped_fit_leaves_nothing_behind(how: str, tmp_path: Path) -> None:
    pipe, environment = subprocess.PIPE, {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [sys.executable, "-c", "import signal; signal.signal(2, signal.default_int_handler)" + LONG_FIT],
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env=environment,
        start_new_session=True,
    ) as python:
        try:
            assert python.stderr.read(8) == b"\rlento: "  # the progress bar
            child = _child_of(python.pid)
            if how == "Ctrl-C":
                os.killpg(python.pid, signal.SIGINT)
            else:
                python.send_signal(signal.SIGKILL if how == "SIGKILL" else signal.SIGINT)
            assert python.stdout.readline() == (b"" if how == "SIGKILL" else b"interrupted\n")
            deadline = time.monotonic() + (30 if how == "SIGKILL" else 0)  # an orphan takes a moment to notice
            while _is_running(child):
                assert time.monotonic() < deadline
                time.sleep(0.05)
        finally:
            python.kill()
    assert list(tmp_path.iterdir()) == []


def _child_of(parent: int) -> int:
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):  # it has ended meanwhile
            if f"\nPPid:\t{parent}\n" in status.read_text():
                return int(status.parent.name)
    raise AssertionError("the program is not running")


def _is_running(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    return False


def _features(x: np.ndarray, lag: int) -> np.ndarray:
    return lento.SFA(2, lag=lag).fit_transform(x)


@on_linux
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_joblib_and_fork(series) -> None:
    jobs = [(series, lag) for lag in range(1, 9)]
    want = [_features(*job) for job in jobs]
    descriptors = len(os.listdir("/proc/self/fd"))
    with ThreadPoolExecutor(8) as threads:
        assert_array_equal(list(threads.map(lambda job: _features(*job), jobs)), want)
    assert len(os.listdir("/proc/self/fd")) == descriptors
    with multiprocessing.get_context("fork").Pool(2) as forked:
        assert_array_equal(forked.starmap(_features, jobs), want)
    fits = (joblib.delayed(lento.SFA(2, lag=lag).fit_transform)(x) for x, lag in jobs)
    assert_array_equal(joblib.Parallel(2, max_nbytes=100)(fits), want)
