"""Time one peer on one workload, and print the seconds and the results as JSON.

Usage: peer.py PEER WORKLOAD FILE ROWS COLUMNS [RUNS [LOSS]]

Starting Python and importing are not timed. Nor is reading the file, except for linear SFA, where it is much of the
job. With several runs an untimed one comes first, to start the GPU. A peer that cannot be imported gives status 3.
"""

import contextlib
import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import methods
from timing import NOT_INSTALLED

FEATURES, NOISE = 10, 0.001


@dataclass
class Job:
    run: Callable[[], Any]
    results: Callable[[Any], list[float]] = list  # not timed
    on: str = "cpu"


@dataclass
class Workload:
    name: str
    file: str
    rows: int
    columns: int
    loss: float  # at which AMA-Gauss stops

    def reader(self) -> Callable[[], Any]:
        if self.name == "sfa-linear":
            return lambda: np.load(self.file, mmap_mode="r")
        x = np.load(self.file)
        return lambda: x

    def filters(self) -> int:
        return int(self.name.removeprefix("sqfa-"))


def own(lib: methods.Library, work: Workload, put: Callable[[Any], Any]) -> Job:
    if work.name == "heuristics":
        return Job(lambda: methods.heuristics(lib, work.rows, work.columns))
    read = work.reader()
    fit = methods.linear_sfa if work.name == "sfa-linear" else methods.quadratic_sfa
    return Job(lambda: fit(lib, put(read()), FEATURES))


def numpy_job(work: Workload) -> Job:
    from with_numpy import NumPy

    lib = NumPy()
    if work.name != "syrk":
        return own(lib, work, np.asarray)
    z = lib.normal(work.rows, work.columns)
    total = lib.gram(z[:10].T)
    return Job(lambda: lib.gram(z.T, total), lambda _: [])


def torch_job(work: Workload) -> Job:
    import with_torch

    lib = with_torch.PyTorch()
    if work.name.startswith(("sqfa", "ama")):
        with_torch.finish_importing()
    if work.name == "syrk":  # the whole product, as a measure of the library's GEMM
        z = lib.normal(work.rows, work.columns)
        lib.wait()
        job = Job(lambda: float((z.T @ z)[0, 0]), lambda _: [])
    elif work.name.startswith("sqfa"):
        data = dict(np.load(work.file))
        job = Job(lambda: [with_torch.sqfa(lib.put(data["X"]), lib.put(data["y"]), work.filters(), NOISE)])
    elif work.name == "ama":
        data = dict(np.load(work.file))
        x, y = lib.put(data["X"]), lib.put(np.unique(data["y"], return_inverse=True)[1])
        job = Job(lambda: [with_torch.ama(x, y, 4, NOISE, work.loss)])
    else:
        job = own(lib, work, lib.put)
    if work.name == "sfa-large":  # it runs only once, so a small job starts the GPU
        methods.quadratic_sfa(lib, lib.normal(1000, 10), FEATURES)
    job.on = lib.device.type
    return job


def mdp_job(work: Workload) -> Job:
    for old, new in ("longfloat", "longdouble"), ("longcomplex", "clongdouble"):  # names that NumPy 2 dropped
        setattr(np, old, getattr(np, new))
    import mdp

    read = work.reader()

    def run() -> Any:
        x, node = np.asarray(read()), mdp.nodes.SFANode(output_dim=FEATURES)
        node.train(x if work.name == "sfa-linear" else mdp.nodes.QuadraticExpansionNode()(x))
        node.stop_training()
        return node.d

    def network() -> Any:
        """The preset overlap."""
        nodes, side, channels = [], 32, 1
        for field, stride, outputs in (8, 4, 16), (3, 2, 16), (3, 3, FEATURES):
            board = mdp.hinet.Rectangular2dSwitchboard(side, field, stride, channels)
            top = mdp.nodes.SFANode(output_dim=outputs)
            steps = [mdp.nodes.SFANode(board.out_channel_dim, 16), mdp.nodes.QuadraticExpansionNode(16), top]
            node = mdp.hinet.FlowNode(mdp.Flow([*steps, mdp.nodes.CutoffNode(-4, 4)]))
            nodes += [board, mdp.hinet.CloneLayer(node, board.output_channels)]
            side, channels = board.out_channels_xy[0], outputs
        mdp.Flow(nodes).train(read().reshape(work.rows, -1))
        return top.d

    return Job(network if work.name == "hsfa" else run)


def sksfa_job(work: Workload) -> Job:
    import sksfa
    from sklearn.preprocessing import PolynomialFeatures

    read, expand = work.reader(), PolynomialFeatures(2, include_bias=False).fit_transform

    def run() -> Any:
        x = np.asarray(read())
        x = x if work.name == "sfa-linear" else expand(x)
        return sksfa.SFA(FEATURES).fit(x), x

    return Job(run, lambda fitted: list((np.diff(fitted[0].transform(fitted[1]), axis=0) ** 2).mean(0)))


def sqfa_job(work: Workload) -> Job:
    """The author's package on equation 5, in float32, from the principal components, and otherwise as it comes."""
    import sqfa
    import torch

    import with_torch

    with_torch.finish_importing()
    data = np.load(work.file)
    x, y = torch.from_numpy(data["X"]), torch.from_numpy(np.unique(data["y"], return_inverse=True)[1])
    single = x.float()

    def run() -> Any:
        model = sqfa.model.SecondMomentsSQFA(
            x.shape[1], NOISE, work.filters(), distance_fun=sqfa.distances.affine_invariant_sq
        )
        model.fit_pca(X=single)
        model.fit(X=single, y=y, show_progress=False)
        return model.filters.detach().double().T

    return Job(run, lambda filters: [float(with_torch.objective(with_torch.class_moments(x, y), filters, NOISE))])


JOBS = {"NumPy": numpy_job, "PyTorch": torch_job, "MDP": mdp_job, "sklearn-sfa": sksfa_job, "sqfa": sqfa_job}


def main(peer: str, name: str, file: str, rows: str, columns: str, runs: str = "1", loss: str = "0") -> int:
    with contextlib.redirect_stdout(sys.stderr):
        try:
            job = JOBS[peer](Workload(name, file, int(rows), int(columns), float(loss)))
        except ImportError as error:
            print(error)
            return NOT_INSTALLED
        if int(runs) > 1:
            job.run()
        seconds = []
        for _ in range(int(runs)):
            start = time.perf_counter()
            outcome = job.run()
            seconds.append(time.perf_counter() - start)
        results = [float(v) for v in job.results(outcome)]
    print(json.dumps({"seconds": statistics.median(seconds), "results": results, "on": job.on}))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
