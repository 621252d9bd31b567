"""Time the Python package on arrays in memory, and say whether it meets its targets.

The things that are compared take turns. The exit status is 1 if results disagree or a target is missed.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import lento
import methods
from timing import execute
from with_numpy import NumPy

FEATURES = 10
REST = 0.3  # seconds, after which OpenBLAS's threads no longer spin and slow whatever runs next


class Checks:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder, self.small = args, folder, args.size == "small"
        self.faults: list[str] = []

    def time(self, *works: Callable[[], object]) -> list[float]:
        seconds: list[list[float]] = [[] for _ in works]
        for _ in range(self.args.runs):
            for work, times in zip(works, seconds, strict=True):
                time.sleep(0 if self.small else REST)
                times.append(elapsed(work))
        return [statistics.median(times) for times in seconds]

    def judge(self, what: str, value: float, target: str, met: bool) -> None:
        verdict = "" if self.small else "met" if met else "MISSED"
        print(f"{what:80}{value:7.2f}  {target:14}{verdict}", flush=True)
        if verdict == "MISSED":
            self.faults.append(what)

    def generate(self, task: str, **options: Any) -> Path:
        path = self.folder / f"{task}.npz"
        lento.run(f"generate {task}", output=path, **options)
        return path

    def linear_sfa(self) -> None:
        rows, columns = (2000, 20) if self.small else (100_000, 500)
        x = np.load(self.generate("cosines", samples=rows, dim=columns))["X"]
        sfa, deltas = lento.SFA(FEATURES, backend="cpu"), []
        own, peer = self.time(lambda: sfa.fit(x), lambda: deltas.append(methods.linear_sfa(NumPy(), x, FEATURES)))
        if not np.allclose(sfa.delta_values_, deltas[0], rtol=20 / rows):
            self.faults.append(f"lento gives the deltas {sfa.delta_values_}, and NumPy {deltas[0]}")
        what = f"linear SFA from memory ({own:.3g} s): times as fast as NumPy ({peer:.3g} s)"
        self.judge(what, peer / own, "at least 1.3", peer >= 1.3 * own)

    def sqfa(self) -> None:
        path = self.generate("speed", per_class=12 if self.small else 500, test_per_class=0)
        data, sqfa = dict(np.load(path)), lento.SQFA(4, noise=0.001, backend="cpu")
        fit = [str(self.args.lento), "sqfa", "fit", str(path), "--filters=4", "--noise=0.001", "--backend=cpu"]
        fit += ["--json", "-o", str(self.folder / "model.npz")]
        own, from_file = self.time(lambda: sqfa.fit(data["X"], data["y"]), lambda: execute(fit))
        if sqfa.results_["objective"] != lento.load(self.folder / "model.npz").results_["objective"]:
            self.faults.append("SQFA's objective differs from the command line's")
        what = f"SQFA's speed task from memory ({own:.3g} s): times as long as from a file ({from_file:.3g} s)"
        self.judge(what, own / from_file, "at most 1.3", own <= 1.3 * from_file)

    def small_transform(self) -> None:
        x = np.load(self.generate("cosines", samples=1000, dim=20))["X"]
        sfa = lento.SFA(FEATURES, expansion="qexp").fit(x)
        milliseconds = 1000 * statistics.median(elapsed(lambda: sfa.transform(x[:100])) for _ in range(31))
        self.judge("transform of 100 x 20 by quadratic SFA: milliseconds", milliseconds, "under 30", milliseconds < 30)


def elapsed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


CHECKS = {"python-sfa": Checks.linear_sfa, "python-sqfa": Checks.sqfa, "python-transform": Checks.small_transform}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lento", type=Path, help="the program")
    parser.add_argument("--runs", type=int, default=5, help="time each fit this often")
    parser.add_argument("--only", default="", help="run the checks whose names begin with this: " + ", ".join(CHECKS))
    parser.add_argument("--size", choices=("full", "small"), default="full", help="small only tries the machinery")
    parser.add_argument("--no-scaling", action="store_true", help="changes nothing here; make bench passes it to all")
    args = parser.parse_args()
    os.environ["LENTO_PROGRAM"] = str(args.lento.resolve())
    with tempfile.TemporaryDirectory() as folder:
        checks = Checks(args, Path(folder))
        for name, check in CHECKS.items():
            if name.startswith(args.only):
                check(checks)
    for fault in checks.faults:
        print("FAILED:", fault)
    return 1 if checks.faults else 0


if __name__ == "__main__":
    sys.exit(main())
