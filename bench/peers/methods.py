"""lento's workloads as a careful Python user would write them, once for NumPy and for PyTorch.

They use what the libraries offer (SYRK, Cholesky, a partial eigensolver, blocks that stay in cache), but not lento's
algorithmic savings.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

Array = Any  # a NumPy array or a PyTorch tensor, in float64


class Library(Protocol):
    """What differs between NumPy and PyTorch. Data has a row for each variable and a column for each sample."""

    xp: Any
    block: int  # the samples that are expanded at once

    def empty(self, *shape: int) -> Array: ...
    def normal(self, *shape: int) -> Array: ...
    def times(self, samples: int) -> Array: ...
    def shuffled(self, values: Array) -> Array: ...
    def top(self, values: Array, count: int) -> Array: ...

    def gram(self, z: Array, total: Array | None = None) -> Array:
        """Return total + z z', of which only the upper triangle need be set. It may overwrite total."""

    def cholesky(self, upper: Array) -> Array:
        """Return R with R'R equal to the matrix with this upper triangle, which it may overwrite."""

    def solve(self, r: Array, b: Array) -> Array:
        """Return (R'R)^-1 b."""

    def whitener(self, r: Array) -> Callable[[Array], Array]:
        """Return the map from z to R'^-1 z, which may overwrite z."""

    def slowest(self, covariance: Array, changes: Array, count: int) -> tuple[Array, Array]:
        """Return the least generalized eigenvalues and their vectors, given the upper triangles."""


@dataclass(frozen=True)
class Expansion:
    name: str
    degree: int = 1
    power: float = 1
    norm: float = 0
    magnitude: float = 0

    def dim(self, inputs: int) -> int:
        return 2 * inputs if self.magnitude else math.comb(inputs + self.degree, inputs) - 1

    def apply(self, lib: Library, x: Array) -> Array:
        xp, n = lib.xp, len(x)
        z = lib.empty(self.dim(n), x.shape[1])
        m = x if self.power == 1 else xp.copysign(abs(x) ** self.power, x)
        z[:n] = m / (1 + (x * x).mean(0) ** (self.norm / 2)) if self.norm else m
        if self.magnitude:
            z[n:] = abs(x) ** self.magnitude
        # The monomials of one degree that begin with x_i are x_i times a run of those of the degree before.
        starts, end = list(range(n)), n
        for _ in range(1, self.degree):
            at = end
            for i in range(n):
                run, starts[i] = z[starts[i] : end], at
                xp.multiply(run, m[i], out=z[at : at + len(run)])
                at += len(run)
            end = at
        return z

    def blocks(self, lib: Library, x: Array, overlap: int = 0) -> Iterator[tuple[slice, Array]]:
        step = lib.block if self.dim(len(x)) > 200 else x.shape[1]
        for first in range(0, x.shape[1], step):
            yield slice(first, first + step), self.apply(lib, x[:, first : first + step + overlap])


IDENTITY, QEXP = Expansion("identity"), Expansion("qexp", 2)
PAPER = [
    IDENTITY,
    QEXP,
    Expansion("cexp", 3),
    Expansion("qexp/q2", 2, norm=2),
    Expansion("cexp/q3", 3, norm=3),
    Expansion("qexp*0.4", 2, power=0.4),
    Expansion("cexp*0.3", 3, power=0.3),
    Expansion("0.8exp", magnitude=0.8),
    Expansion("sexp", magnitude=2),
]


class Regression:
    """Least squares with an intercept, from the normal equations."""

    def __init__(self, lib: Library, expansion: Expansion, x: Array, target: Array) -> None:
        self.lib, self.expansion, self.x = lib, expansion, x
        n = x.shape[1]
        both = lib.xp.stack([target - target.mean(), target * 0 + 1 / n]).T
        gram, sums = None, 0
        for part, z in expansion.blocks(lib, x):
            gram, sums = lib.gram(z, gram), sums + z @ both[part]
        cross, self.mean = lib.xp.moveaxis(sums, 1, 0)
        self.r = lib.cholesky(centred(lib, gram, self.mean, n))
        self.weights = lib.solve(self.r, cross)
        self.intercept = target.mean() - self.mean @ self.weights

    def predict(self, x: Array) -> Array:
        parts = [self.weights @ z for _, z in self.expansion.blocks(self.lib, x)]
        return self.lib.xp.concatenate(parts) + self.intercept

    def outliers(self) -> float:
        """Return the mean scaled norm of the top 5% of the whitened training samples, up to a common factor."""
        whiten, squares = self.lib.whitener(self.r), []
        for _, z in self.expansion.blocks(self.lib, self.x):
            z -= self.mean[:, None]
            white = whiten(z)
            squares.append(self.lib.xp.einsum("ij,ij->j", white, white))
        norms = (self.lib.xp.concatenate(squares) / len(self.mean)) ** 0.5
        return float(self.lib.top(norms, len(norms) // 20).mean())


def centred(lib: Library, gram: Array, mean: Array, samples: int) -> Array:
    gram -= lib.xp.outer(mean * samples, mean).T
    return gram


def rms(values: Array) -> Array:
    return (values * values).mean() ** 0.5


def heuristics(lib: Library, samples: int, dim: int) -> list[float]:
    """Return P1 to P7, the printed Ov and Oamp of each expansion, without those that are undefined."""
    xp, t, sigmas = lib.xp, lib.times(samples), (0.25, 0.5, 0.75)
    c = xp.stack([math.sqrt(2) * xp.cos(i * t) for i in range(1, dim + 1)])
    sine = xp.sin(t) - xp.sin(t).mean()
    sine /= rms(sine)
    table: list[list[Any]] = [[0.0] * (9 if e.dim(dim) < samples else 7) for e in PAPER]
    for sigma in sigmas:
        train, test = ((c + sigma * lib.normal(dim, samples)) / math.hypot(1, sigma) for _ in range(2))
        labels = lib.shuffled(c[0])
        problems = [
            (0, 1, train[0]),
            (0, 1, c[1]),
            (0, 2, c[2]),
            (0, 1, sine),
            (1, 3, c[0]),
            (1, 4, c[0]),
            (2, 5, c[0]),
        ]
        for e, column in zip(PAPER, table, strict=True):
            for row, (first, last, target) in enumerate([*problems, (0, dim, labels)][: len(column)]):
                fit = Regression(lib, e, train[first:last], target)
                column[row] += rms(fit.predict((test if row else train)[first:last]) - target) / len(sigmas)
            if len(column) == 9 and sigma == sigmas[-1]:
                column[8] = fit.outliers()
    plain = table[0][8]
    return [float(v / plain if row == 8 else v) for column in table for row, v in enumerate(column)]


def quadratic_sfa(lib: Library, x: Array, features: int) -> list[float]:
    """Return the slowest deltas. x has a row for each sample, as in its file."""
    x = x - x.mean(0)
    x = lib.whitener(lib.cholesky(lib.gram(x.T) / len(x)))(lib.xp.stack(list(x.T)))
    gram, changes, total = None, None, 0
    for _, z in QEXP.blocks(lib, x, overlap=1):
        changes = lib.gram(z[:, 1:] - z[:, :-1], changes)
        total, gram = total + z.sum(1), lib.gram(z, gram)
    shared = QEXP.apply(lib, x[:, lib.block :: lib.block] if QEXP.dim(len(x)) > 200 else x[:, :0])  # counted twice
    gram -= (shared @ shared.T).T
    mean = (total - shared.sum(1)) / x.shape[1]
    return [float(v) for v in lib.slowest(centred(lib, gram, mean, x.shape[1]), changes, features)[0]]


def linear_sfa(lib: Library, x: Array, features: int) -> list[float]:
    """Return the slowest deltas. x has a row for each sample, as in its file."""
    origin = x[: lib.block].mean(0)
    gram, changes, total = None, None, 0
    for first in range(0, len(x), lib.block):
        rows = x[first : first + lib.block + 1]
        own = rows[: lib.block] - origin
        total, gram = total + own.sum(0), lib.gram(own.T, gram)
        changes = lib.gram((rows[1:] - rows[:-1]).T, changes)
    return [float(v) for v in lib.slowest(centred(lib, gram, total / len(x), len(x)), changes, features)[0]]
