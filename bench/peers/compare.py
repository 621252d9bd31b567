"""Time lento against its peers on the same files, in one run, and say whether it meets its targets.

On the CPU, lento is timed as a whole process, reading included, and a peer without starting Python (see peer.py). The
programs take turns, so that a busy machine slows all alike. Each turn of SQFA has a new draw of the data, on which
the peers' times depend. With --gpu, both are timed inside a process whose GPU has
started. The exit status is 1 if results disagree or a target is missed.
"""

import argparse
import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from timing import Runs, execute

PEER = [sys.executable, str(Path(__file__).with_name("peer.py"))]
SAME_LOSS = 1e-4  # the peer of AMA-Gauss stops this near to lento's loss
EXTRACT = (
    "import sys, numpy; numpy.save(sys.argv[2], numpy.load(sys.argv[1])['X'])"  # elsewhere, to keep this process small
)


@dataclass(frozen=True)
class Workload:
    name: str
    rows: int  # for the speed task, of each class
    columns: int
    peers: tuple[str, ...]
    rival: str  # the peer that the target is set against
    target: float  # the least ratio of its time to lento's
    megabytes: float = 0  # the most memory that lento may take
    gpu_target: float = 0  # the least ratio of PyTorch's time to lento's, on an H100


LARGE = "sfa-large"  # it takes minutes on a CPU, so it runs only if --only names it
RELEASE = "first release"  # the program that --release names
SFA_PEERS = ("NumPy", "PyTorch", "MDP", "sklearn-sfa")
WORKLOADS = [
    Workload("heuristics", 10000, 60, ("NumPy", "PyTorch"), "NumPy", 2.6, 300, 2),
    Workload("sqfa-4", 500, 450, ("sqfa", "PyTorch"), "PyTorch", 8, 300, 20),
    Workload("sqfa-8", 500, 450, ("sqfa", "PyTorch"), "PyTorch", 7, 300, 20),
    Workload("sqfa-16", 500, 450, (RELEASE,), RELEASE, 1.4),
    Workload("sfa-quadratic", 10000, 60, SFA_PEERS, "NumPy", 1.8, 200),
    Workload("sfa-linear", 100000, 500, SFA_PEERS, "NumPy", 1.8, 150),
    Workload(LARGE, 1000000, 100, ("NumPy", "PyTorch"), "NumPy", 0),
    Workload("hsfa", 10000, 1024, ("MDP",), "MDP", 16),
    Workload("ama", 500, 450, ("PyTorch",), "PyTorch", 3),
    # A GPU's library is timed on the whole product, so 80% of its speed is 1.6 times as fast on half the work.
    Workload("syrk", 10000, 1890, ("NumPy",), "NumPy", 0.8, 0, 1.6),
]
SMALL = {"heuristics": (100, 5), "sqfa-4": (12, 450), "sqfa-8": (12, 450), "syrk": (100, 70)}
SMALL |= {"sqfa-16": (12, 450), "hsfa": (1000, 1024), "ama": (12, 450)}


class Suite:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder = args, folder
        self.lento = [str(args.lento), "--json", "--quiet", "--backend=cpu"]
        self.draw = 0
        self.faults: list[str] = []
        self.report: dict[str, Any] = {}

    def size(self, w: Workload) -> tuple[int, int]:
        return SMALL.get(w.name, (400, 12)) if self.args.size == "small" else (w.rows, w.columns)

    def file(self, w: Workload, rows: int) -> str:
        columns, speed = self.size(w)[1], w.name.startswith(("sqfa", "ama"))
        path = self.folder / (f"speed{rows}-{self.draw}.npz" if speed else f"frames{rows}x{columns}.npy")
        if path.exists() or w.name in ("heuristics", "syrk"):
            return str(path)
        generate, archive = [str(self.args.lento), "--json", "generate"], path.with_suffix(".npz")
        if speed:
            task = ["speed", f"--per-class={rows}", "--test-per-class=0", f"--seed={self.draw}"]
            execute([*generate, *task, "-o", str(archive)])
        else:
            task = ["cosines", f"--samples={rows}", f"--dim={columns}"]
            task = ["position", f"--images={rows}"] if w.name == "hsfa" else task
            execute([*generate, *task, "-o", str(archive)])
            execute([sys.executable, "-c", EXTRACT, str(archive), str(path)])
            archive.unlink()
        os.sync()  # writing it out must not overlap a timing
        return str(path)

    def time_lento(self, w: Workload, rows: int, runs: Runs, program: Path | None = None) -> None:
        if self.args.gpu or w.name == "syrk":
            bench = [*self.lento, "bench", "--only", w.name, "--runs=3", "--size", self.args.size]
            out = json.loads(self.args.gpu.read_text()) if self.args.gpu else execute(bench)[0]
            runs.on = out["hardware"][-1]["column"]
            runs.seconds += [c["timings"][runs.on]["median_seconds"] for c in out["cases"] if c["name"] == w.name]
            return
        file = self.file(w, rows)
        if w.name == "ama":  # tested on its training data, the decoder's NLL is the loss
            ama = ["compare", file, "--test", file, "--methods=ama", "--filters=4", "--noise=0.001"]
            method = execute(self.lento + ama)[0]["methods"][0]
            runs.seconds.append(method["seconds"])
            runs.results = [method["gaussian"]["nll"]]
            return
        fit = ["fit", file, "-o", str(self.folder / "model.npz")]
        command = {
            "heuristics": ["heuristics", f"--samples={rows}", f"--dim={self.size(w)[1]}"],
            "sfa-quadratic": ["sfa", *fit, "--expansion=qexp"],
            LARGE: ["sfa", *fit, "--expansion=qexp"],
            "sfa-linear": ["sfa", *fit],
            "hsfa": ["hsfa", *fit, "--network=overlap"],
        }.get(w.name, ["sqfa", *fit, "--noise=0.001", "--filters", w.name.removeprefix("sqfa-")])
        command = [str(program or self.args.lento), *self.lento[1:], *command]
        if self.args.warm:
            execute(command)
        out, seconds, megabytes = execute(command)
        runs.seconds.append(seconds)
        runs.megabytes = max(runs.megabytes, megabytes)
        table = [v for e in out.get("expansions", []) for v in (*e["p"], e["ov_labels"], e["oamp"]) if v is not None]
        runs.results = table or out.get("delta") or [out["objective"]]

    def time_peer(self, w: Workload, peer: str, runs: Runs, own: Runs) -> str:
        """Return why the peer gave no time, if it gave none."""
        rows, columns = self.size(w)
        if peer == RELEASE:
            if self.args.release:
                self.time_lento(w, rows, runs, self.args.release)
            return "" if self.args.release else "--release names no program"
        inner = "3" if self.args.gpu or self.args.warm or w.name == "syrk" else "1"
        inner = "1" if w.name == LARGE else inner
        goal = [str(own.results[0] + SAME_LOSS)] if w.name == "ama" else []
        try:
            out, _, megabytes = execute(
                [*PEER, peer, w.name, self.file(w, rows), str(rows), str(columns), inner, *goal]
            )
        except RuntimeError as error:
            self.faults.append(f"{peer} failed on {w.name}")
            return str(error)
        if out is None:
            return "cannot be imported"
        runs.seconds.append(out["seconds"])
        runs.megabytes, runs.results, runs.on = max(runs.megabytes, megabytes), out["results"], out["on"]
        return ""

    def agree(self, w: Workload, own: list[float], theirs: list[float]) -> bool:
        if not own:  # lento bench has checked its own
            return True
        if w.name.startswith("sqfa"):
            return own[0] >= theirs[0] * (1 - 1e-7)
        if w.name == "ama":
            return own[0] <= theirs[0] + 10 * SAME_LOSS  # its last step may overshoot
        # The heuristics draw other random numbers, and some packages count a sequence's last row differently.
        tolerance = 3 / self.size(w)[0] ** 0.5 if w.name == "heuristics" else 20 / self.size(w)[0] * max(own)
        return len(own) == len(theirs) and all(abs(a - b) <= tolerance for a, b in zip(own, theirs, strict=True))

    def judge(self, met: bool, what: str) -> str:
        if self.args.size == "small":
            return ""
        if not met:
            self.faults.append(what)
        return f"{what}: {'met' if met else 'MISSED'}"

    def compare(self, w: Workload) -> None:
        rival, target = ("PyTorch", w.gpu_target) if self.args.gpu else (w.rival, w.target)
        own, peers = Runs(), {peer: Runs() for peer in (("PyTorch",) if self.args.gpu else w.peers)}
        absent: dict[str, str] = {}
        drawn, disagree = w.name.startswith("sqfa"), set()
        for turn in range(self.args.runs):
            self.draw = turn if drawn else 0
            self.time_lento(w, self.size(w)[0], own)
            for peer, runs in peers.items():
                if absent.get(peer) or not (turn == 0 or drawn or (peer == rival and w.name != "hsfa")):
                    continue
                absent[peer] = self.time_peer(w, peer, runs, own)
                if not absent[peer] and not self.agree(w, own.results, runs.results):
                    disagree.add(peer)
                    self.faults.append(f"{w.name}: lento gives {own.results} and {peer} {runs.results}")
        self.draw = 0
        limited = w.megabytes and not self.args.gpu
        self.show(
            w,
            "lento",
            own,
            own,
            self.judge(own.megabytes <= w.megabytes, f"{w.name} in {w.megabytes:g} MB") if limited else "",
        )
        for peer, runs in peers.items():
            if absent[peer]:
                print(f"{w.name:14}{peer:20}not timed: {absent[peer]}")
            elif peer not in disagree:
                met, judged = runs.median() >= target * own.median(), peer == rival and target
                self.show(w, peer, runs, own, self.judge(met, f"{w.name} {target:g} times as fast") if judged else "")

    def show(self, w: Workload, program: str, runs: Runs, own: Runs, verdict: str) -> None:
        ratio, name = runs.median() / own.median(), program if runs.on == "cpu" else f"{program} ({runs.on})"
        objective = f"objective {runs.results[0]:.4f}" if w.name.startswith(("sqfa", "ama")) and runs.results else ""
        memory = f"{runs.megabytes:.0f}" if runs.megabytes else "-"
        spread = f"{min(runs.seconds):.3g}-{max(runs.seconds):.3g}"
        print(
            f"{w.name:14}{name:20}{runs.median():8.3g}{spread:>18}{ratio:7.2f}{memory:>7}  {objective} {verdict}",
            flush=True,
        )
        self.report.setdefault(w.name, {})[name] = {"ratio": ratio, **vars(runs)}

    def scale(self, w: Workload) -> None:
        """Compare the time on ten times the rows. Linear SFA's file is large already, so it starts from a tenth."""
        rows = self.size(w)[0] // (10 if w.name == "sfa-linear" else 1)
        few, many = Runs(), Runs()
        for _ in range(1 if w.name == "heuristics" else self.args.runs):  # it is long enough to be steady
            self.time_lento(w, rows, few)
            self.time_lento(w, 10 * rows, many)
            self.time_lento(w, rows, few)
        growth = many.median() / few.median()
        verdict = self.judge(growth <= 10, f"{w.name} no more than 10 times as long")
        print(
            f"{w.name:14}{few.median():8.3g} s{many.median():8.3g} s{growth:7.2f}{many.megabytes:7.0f} MB  {verdict}",
            flush=True,
        )
        self.report[w.name]["ten times the rows"] = {"ratio": growth, **vars(many)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lento", type=Path, help="the program")
    parser.add_argument(
        "--runs", type=int, default=3, help="time lento and its rival this often; MDP and others run once"
    )
    parser.add_argument("--only", default="", help="time the workloads whose names begin with this")
    parser.add_argument("--size", choices=("full", "small"), default="full", help="small only tries the machinery")
    parser.add_argument("--gpu", type=Path, help="compare the GPU column of this output of lento bench with PyTorch")
    parser.add_argument("--release", type=Path, help="the program of the first release, to time SQFA against")
    parser.add_argument("--no-scaling", action="store_true", help="leave out the runs on ten times the rows")
    parser.add_argument("--warm", action="store_true", help="time every program straight after an untimed run of it")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    args = parser.parse_args()
    chosen = [
        w for w in WORKLOADS if w.name.startswith(args.only) and not (args.gpu and w.name in ("hsfa", "ama", "sqfa-16"))
    ]
    chosen = [w for w in chosen if w.name != LARGE or args.only == LARGE]
    with tempfile.TemporaryDirectory() as folder:
        suite = Suite(args, Path(folder))
        if args.size == "small":
            print("These small sizes only try the machinery. They may differ by program, so no ratio means anything.")
        print(f"{'workload':14}{'program':20}{'seconds':>8}{'range':>18}{'ratio':>7}{'MB':>7}")
        for w in chosen:
            suite.compare(w)
        if not (args.gpu or args.no_scaling):
            print("\nlento on ten times the rows: seconds before and after, their ratio, and the memory after")
            for w in chosen:
                if w.megabytes:
                    suite.scale(w)
    if args.json:
        args.json.write_text(json.dumps({"workloads": suite.report, "faults": suite.faults}, indent=1) + "\n")
    for fault in suite.faults:
        print("FAILED:", fault)
    return 1 if suite.faults else 0


if __name__ == "__main__":
    sys.exit(main())
