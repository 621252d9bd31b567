"""Hold the classifier that `lento sqfa tune` makes to its targets, on rows that played no part in its choice.

On EEG, whole runs are held out in turn, and lento meets two peers: pyRiemann's tangent space with logistic regression,
and MNE's common spatial patterns with LDA. Tables are split at random, with 60% of the rows for tuning.

What lacks its data or its peers is skipped. The exit status is 1 if a target is missed.
"""

import argparse
import importlib.util
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from timing import execute

MOST_NLL = 0.85
MOST_TIME = 3  # times that of --auto
TABLES = {"glass": (0.64, 10), "vehicle": (0.83, 5), "letter": (0.94, 1), "shuttle": (0.99, 1)}  # accuracy, splits


class Score(NamedTuple):
    accuracy: float
    nll: float


def mean_score(scores: list[Score]) -> Score:
    return Score(mean(s.accuracy for s in scores), mean(s.nll for s in scores))


def tangent_space() -> Any:
    from pyriemann.estimation import Covariances
    from pyriemann.tangentspace import TangentSpace
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    return make_pipeline(Covariances("oas"), TangentSpace(), LogisticRegression(max_iter=1000))


def spatial_patterns() -> Any:
    import mne
    from mne.decoding import CSP
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline

    mne.set_log_level("ERROR")
    return make_pipeline(CSP(n_components=4, log=True), LinearDiscriminantAnalysis())


RIVAL = "tangent space"
PEERS: dict[str, tuple[str, Callable[[], Any]]] = {
    RIVAL: ("pyriemann", tangent_space),
    "CSP": ("mne", spatial_patterns),
}


def score_peer(make: Callable[[], Any], path: Path, run: int) -> Score:
    from sklearn.metrics import log_loss

    data = np.load(path)
    trials, labels, held = data["X"].astype(float), data["y"], data["run"] == run
    model = make().fit(trials[~held], labels[~held])
    nll = log_loss(labels[held], model.predict_proba(trials[held]), labels=model.classes_)
    return Score(float(model.score(trials[held], labels[held])), float(nll))


class Suite:
    def __init__(self, lento: Path, folder: Path) -> None:
        self.lento = [str(lento.resolve()), "--json", "--quiet", "--backend=cpu"]
        self.folder, self.model = folder, str(folder / "model.npz")
        self.missed: list[str] = []

    def run(self, *words: str) -> tuple[Any, float]:
        """Return a command's JSON and its processor seconds."""
        result, seconds, _ = execute([*self.lento, *words], busy=True)
        return result, seconds

    def require(self, holds: bool, fault: str) -> None:
        if not holds:
            self.missed.append(fault)

    def score_lento(self, path: Path, run: int) -> Score:
        trials = ["--axes=trial,channel,time", "--group-by=run", f"--where=run!={run}"]
        self.run("sqfa", "tune", str(path), *trials, "-o", self.model)
        scores = self.run("evaluate", self.model, str(path), f"--where=run={run}")[0]["by_sequence"]
        return Score(scores["accuracy"], scores["nll"])

    def eeg(self, paths: list[Path]) -> None:
        peers = {name: make for name, (module, make) in PEERS.items() if importlib.util.find_spec(module)}
        for name in sorted(PEERS.keys() - peers.keys()):
            print(f"{name} is skipped, since {PEERS[name][0]} is not installed")
        scores: dict[str, list[Score]] = {name: [] for name in ["lento", *peers]}
        print(f"{'accuracy, NLL':16}" + "".join(f"{name:>18}" for name in scores))
        for path in paths:
            runs = [int(run) for run in np.unique(np.load(path)["run"])]
            scores["lento"].append(mean_score([self.score_lento(path, run) for run in runs]))
            for name, make in peers.items():
                scores[name].append(mean_score([score_peer(make, path, run) for run in runs]))
            print_scores(path.stem, [each[-1] for each in scores.values()])
        means = {name: mean_score(each) for name, each in scores.items()}
        print_scores("mean", list(means.values()))
        self.require(means["lento"].nll < MOST_NLL, f"the mean NLL on EEG is not under {MOST_NLL}")
        if RIVAL in means:
            self.require(means["lento"].accuracy > means[RIVAL].accuracy, f"the {RIVAL} is as accurate on EEG")

    def table(self, path: Path, target: float, splits: int) -> None:
        data, split = np.load(path), str(self.folder / "split.npz")
        rows, labels = data["X"], data["y"]
        printed, tested, ratio = [], [], 0.0
        for seed in range(splits):
            train, test = np.split(np.random.default_rng(seed).permutation(len(labels)), [int(0.6 * len(labels))])
            np.savez(split, X=rows[train], y=labels[train], X_test=rows[test], y_test=labels[test])
            tuned, seconds = self.run("sqfa", "tune", split, "-o", self.model)
            printed.append(tuned["auto"]["chosen"]["accuracy"])
            tested.append(self.run("evaluate", self.model, f"{split}:X_test")[0]["accuracy"])
            if seed == 0:
                ratio = seconds / self.run("sqfa", "fit", split, "--auto", "-o", self.model)[1]
        print(f"{path.stem:10}{splits:7}{mean(printed):9.1%}{mean(tested):9.1%}{min(tested):9.1%}", end="")
        print(f"{target:9.0%}{ratio:16.1f}", flush=True)
        self.require(mean(tested) >= target, f"the accuracy on {path.stem} is under {target:.0%}")
        self.require(ratio <= MOST_TIME, f"tuning {path.stem} takes over {MOST_TIME} times as long as --auto")


def print_scores(name: str, scores: list[Score]) -> None:
    print(f"{name:16}" + "".join(f"{s.accuracy:12.1%}{s.nll:6.2f}" for s in scores), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lento", type=Path, help="the program")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the folder of eeg and labelled")
    parser.add_argument("--only", default="", help="run the checks whose names begin with this: tune-eeg, tune-glass")
    args, _ = parser.parse_known_args()  # make bench gives every script the same flags
    with tempfile.TemporaryDirectory() as folder:
        suite = Suite(args.lento, Path(folder))
        recordings = sorted(args.data.glob("eeg/*.npz"))
        tables = [args.data / "labelled" / f"{name}.npz" for name in TABLES if f"tune-{name}".startswith(args.only)]
        if not recordings or not all(path.exists() for path in tables):
            print(f"The checks of sqfa tune are skipped, since {args.data} lacks their data")
            return 0
        if "tune-eeg".startswith(args.only):
            suite.eeg(recordings)
        if tables:
            print(f"\n{'table':10}{'splits':>7}{'printed':>9}{'tested':>9}{'worst':>9}{'target':>9}", end="")
            print(f"{'time / --auto':>16}")
        for path in tables:
            suite.table(path, *TABLES[path.stem])
    for what in suite.missed:
        print("FAILED:", what)
    return 1 if suite.missed else 0


if __name__ == "__main__":
    sys.exit(main())
