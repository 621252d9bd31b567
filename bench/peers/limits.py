"""Hold lento to the limits that need no peer: its memory on large data, and its time against another run of its own.

The host's share of a job on a GPU is timed with the emulator in --emulator, set to compute nothing.

The files take up to 4.5 GB under TMPDIR. The exit status is 1 if a limit is missed.
"""

import argparse
import importlib.util
import os
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import Runs, execute

FASHION = Path("/usr/share/datasets/fashion-mnist")  # where Debian's dataset-fashion-mnist puts it


def write_frames(path: Path, shape: tuple[int, ...], dtype: str) -> None:
    """Write noise over a slow drift, and beside it labels of ten classes that differ in the variance of one column."""
    import numpy as np

    rng, block = np.random.default_rng(0), 1000
    noise = rng.standard_normal((2 * block, np.prod(shape[1:])))
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": dtype, "fortran_order": False, "shape": shape})
        for first in range(0, shape[0], block):
            rows = np.arange(first, min(first + block, shape[0]))
            x = noise[rng.permutation(2 * block)[: len(rows)]] + np.cos(np.pi * rows / shape[0])[:, None]
            x[rows - first, rows % 10] *= 2
            (np.clip(128 + 20 * x, 0, 255) if dtype == "|u1" else x).astype(dtype).tofile(file)
    np.save(path.with_suffix(".labels.npy"), (np.arange(shape[0]) % 10).astype("u1"))


def write_parquet(source: Path, path: Path) -> None:
    """Save the columns of a .npy file with pyarrow's defaults, which are those of pandas too."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.table({f"x{j}": column for j, column in enumerate(np.load(source).T)}), path)


class Limits:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder, self.small = args, folder, args.size == "small"
        self.missed: list[str] = []

    def data(self, *shape: int, dtype: str = "<f8") -> Path:
        path = self.folder / f"{shape[0]}.npy"
        with ProcessPoolExecutor(1) as elsewhere:  # a child's peak memory starts from this process's
            elsewhere.submit(write_frames, path, shape, dtype).result()
        os.sync()  # writing it out must not overlap a timing
        return path

    def time(self, *commands: list[str]) -> list[Runs]:
        """Let the commands take turns."""
        timed = [Runs() for _ in commands]
        lento = [str(self.args.lento), "--json", "--quiet", "--backend=cpu", "-o", str(self.folder / "model.npz")]
        for _ in range(self.args.runs):
            for command, runs in zip(commands, timed, strict=True):
                _, seconds, megabytes = execute(lento + command)
                runs.seconds.append(seconds)
                runs.megabytes = max(runs.megabytes, megabytes)
        return timed

    def judge(self, what: str, value: float, limit: float) -> None:
        verdict = "" if self.small else "met" if value <= limit else "MISSED"
        print(f"{what:72}{value:9.4g}{limit:7g}  {verdict}", flush=True)
        if verdict == "MISSED":
            self.missed.append(what)

    def network(self) -> None:
        frames = 100 if self.small else 10000
        (runs,) = self.time(["hsfa", "fit", str(self.data(frames, 135, 135, dtype="|u1")), "--network=paper"])
        self.judge(f"the 135 x 135 network on {frames} frames ({runs.median():.3g} s): MB", runs.megabytes, 2000)

    def stream(self, method: str, rows: int) -> None:
        rows, columns = (rows // 100, 20) if self.small else (rows, 500)
        files = self.data(rows // 10, columns), self.data(rows, columns)
        labels = [[f"--labels={file.with_suffix('.labels.npy')}"] if method == "sqfa" else [] for file in files]
        few, many = self.time(*([method, "fit", str(file), *more] for file, more in zip(files, labels, strict=True)))
        what = f"{method} on {8e-9 * rows * columns:.2g} GB ({many.median():.3g} s)"
        self.judge(f"{what}: MB", many.megabytes, 300)
        self.judge(f"{what}: times as long as on a tenth", many.median() / few.median(), 11)

    def host_share(self) -> None:
        """The seconds are those of all threads together. They leave out what a real driver takes."""
        fit = ["sfa", "fit", str(self.data(1000 if self.small else 100000, 500))]
        fit += ["--json", "--quiet", "-o", str(self.folder / "model.npz")]
        card = {"IDLE": 1, "CAPABILITY": 8.9, "MULTIPROCESSORS": 128, "MEMORY_MIB": 24000}
        idle = ["env", f"LD_LIBRARY_PATH={self.args.emulator}", *(f"LENTO_EMULATOR_{k}={v}" for k, v in card.items())]
        commands = (
            [self.args.lento, *fit, "--backend=cpu", "--threads=1"],
            [*idle, self.args.lento, *fit, "--backend=gpu"],
        )
        one_core, host = Runs(), Runs()
        for _ in range(3 * self.args.runs):  # it is short
            for command, runs in zip(commands, (one_core, host), strict=True):
                _, seconds, runs.megabytes = execute([str(word) for word in command], busy=True)
                runs.seconds.append(seconds)
        what = f"the host in linear SFA on a GPU ({host.median():.3g} s)"
        self.judge(f"{what}: MB", host.megabytes, 150)
        self.judge(f"{what}: share of one core's fit", host.median() / one_core.median(), 0.25)

    def parquet(self) -> None:
        if importlib.util.find_spec("pyarrow") is None:
            print("a fit from Parquet is not timed: pyarrow is not installed")
            return
        rows = 10_000 if self.small else 1_000_000
        npy = self.data(rows, 20)
        parquet = npy.with_suffix(".parquet")
        with ProcessPoolExecutor(1) as elsewhere:
            elsewhere.submit(write_parquet, npy, parquet).result()
        os.sync()
        from_npy, from_parquet = self.time(["sfa", "fit", str(npy)], ["sfa", "fit", str(parquet)])
        what = f"sfa on {rows} x 20 in Parquet ({from_parquet.median():.3g} s): times as long as in .npy"
        self.judge(what, from_parquet.median() / from_npy.median(), 3)

    def auto(self) -> None:
        if not FASHION.exists():
            print(f"sqfa fit --auto is not timed: Fashion-MNIST is not in {FASHION}")
            return
        fit = ["sqfa", "fit", str(FASHION / "train-images-idx3-ubyte.gz"), "--filters=9"]
        fit += [f"--labels={FASHION / 'train-labels-idx1-ubyte.gz'}", *(["--rows=1-2000"] if self.small else [])]
        plain, auto = self.time(fit, [*fit, "--auto"])
        what = f"--auto on Fashion-MNIST ({auto.median():.3g} s): times as long as a plain fit"
        self.judge(what, auto.median() / plain.median(), 20)


CHECKS: dict[str, Callable[[Limits], None]] = {
    "hsfa-135": Limits.network,
    "gpu-host": Limits.host_share,
    "parquet": Limits.parquet,
    "sqfa-auto": Limits.auto,
    "sfa-large": lambda limits: limits.stream("sfa", 1_000_000),
    "sqfa-large": lambda limits: limits.stream("sqfa", 500_000),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lento", type=Path, help="the program")
    parser.add_argument("--emulator", default="build/emulator-fast", help="the folder of make emulator-fast")
    parser.add_argument("--runs", type=int, default=3, help="time each command this often")
    parser.add_argument("--only", default="", help="run the checks whose names begin with this: " + ", ".join(CHECKS))
    parser.add_argument("--size", choices=("full", "small"), default="full", help="small only tries the machinery")
    parser.add_argument("--no-scaling", action="store_true", help="leave out the large files")
    args = parser.parse_args()
    missed = []
    print(f"{'check':72}{'value':>9}{'limit':>7}")
    for name, check in CHECKS.items():
        if name.startswith(args.only) and not (args.no_scaling and name.endswith("-large")):
            with tempfile.TemporaryDirectory() as folder:
                limits = Limits(args, Path(folder))
                check(limits)
                missed += limits.missed
    for what in missed:
        print("FAILED:", what)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
