"""The NumPy peer: SciPy's BLAS and LAPACK, called so that nothing is copied."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, eigh, lapack
from scipy.sparse.linalg import LinearOperator, eigsh

from methods import Array


class NumPy:
    xp = np
    block = 1024

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)

    def empty(self, *shape: int) -> Array:
        return np.empty(shape)

    def normal(self, *shape: int) -> Array:
        return self.rng.standard_normal(shape)

    def times(self, samples: int) -> Array:
        return np.linspace(0, np.pi, samples)

    def shuffled(self, values: Array) -> Array:
        return self.rng.permutation(values)

    def top(self, values: Array, count: int) -> Array:
        return np.partition(values, -count)[-count:]

    def gram(self, z: Array, total: Array | None = None) -> Array:
        a, trans = (z, 0) if z.flags.f_contiguous else (z.T, 1)
        return blas.dsyrk(1.0, a, beta=1.0, c=total, trans=trans, overwrite_c=True)

    def cholesky(self, upper: Array) -> Array:
        r, failed = lapack.dpotrf(upper, overwrite_a=True, clean=False)
        if failed:
            raise ValueError("the matrix is not positive definite")
        return r

    def solve(self, r: Array, b: Array) -> Array:
        return lapack.dpotrs(r, b)[0]

    def whitener(self, r: Array) -> Callable[[Array], Array]:
        inverse = lapack.dtrtri(r)[0]  # multiplying by a triangle is faster than solving with one
        return lambda z: blas.dtrmm(1.0, inverse, z.T, side=1, overwrite_b=True).T

    def slowest(self, covariance: Array, changes: Array, count: int) -> tuple[Array, Array]:
        n = len(covariance)
        if n < 700:
            values, vectors = eigh(changes, covariance, lower=False, subset_by_index=(0, count - 1), check_finite=False)
            return values, vectors
        r = self.cholesky(changes)
        operator = LinearOperator(
            (n, n), lambda v: blas.dtrsv(r, blas.dsymv(1.0, covariance, blas.dtrsv(r, v)), trans=1), dtype=float
        )
        values, vectors = eigsh(operator, count, which="LA", ncv=6 * count, tol=1e-9)
        return 1 / values[::-1], blas.dtrsm(1.0, r, vectors[:, ::-1])
