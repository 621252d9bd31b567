"""The PyTorch peer, in float64, on the GPU if there is one."""

import contextlib
import math
from collections.abc import Callable

import torch

from methods import Array


class PyTorch:
    xp = torch

    def __init__(self) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.block = 16384 if self.device.type == "cuda" else 2048
        torch.manual_seed(0)
        torch.set_default_dtype(torch.float64)

    def put(self, array: Array) -> Array:
        return torch.from_numpy(array).to(self.device)

    def wait(self) -> None:
        if self.device.type == "cuda":
            torch.cuda.synchronize()

    def empty(self, *shape: int) -> Array:
        return torch.empty(shape, device=self.device)

    def normal(self, *shape: int) -> Array:
        return torch.randn(shape, device=self.device)

    def times(self, samples: int) -> Array:
        return torch.linspace(0, math.pi, samples, device=self.device)

    def shuffled(self, values: Array) -> Array:
        return values[torch.randperm(len(values), device=self.device)]

    def top(self, values: Array, count: int) -> Array:
        return values.topk(count).values

    def gram(self, z: Array, total: Array | None = None) -> Array:
        """PyTorch has no SYRK. Bands of the upper triangle save most of what one would."""
        n = len(z)
        if total is None:
            total = torch.zeros(n, n, device=self.device)
        band = max(256, -(-n // (3 if self.device.type == "cuda" else 6)))
        for top in range(0, n, band):
            total[top : top + band, top:].addmm_(z[top : top + band], z[top:].T)
        return total

    def cholesky(self, upper: Array) -> Array:
        return torch.linalg.cholesky_ex(upper.T).L.T  # without the check, which would wait for the GPU

    def solve(self, r: Array, b: Array) -> Array:
        return torch.cholesky_solve(b[:, None], r.T)[:, 0]

    def whitener(self, r: Array) -> Callable[[Array], Array]:
        return lambda z: torch.linalg.solve_triangular(r.T, z, upper=False)

    def slowest(self, covariance: Array, changes: Array, count: int) -> tuple[Array, Array]:
        r = self.cholesky(covariance)
        whiten = self.whitener(r)
        values, vectors = torch.linalg.eigh(whiten(whiten(changes.triu() + changes.triu(1).T).T))
        return values[:count], torch.linalg.solve_triangular(r, vectors[:, :count], upper=True)


def finish_importing() -> None:
    """PyTorch imports much of itself only for its first optimiser, which takes seconds."""
    f = torch.ones(1, requires_grad=True)
    torch.optim.LBFGS([f], max_iter=1).step(lambda: f.sum().backward() or f.sum().detach())


def class_moments(x: Array, y: Array) -> Array:
    classes = [x[y == label] for label in y.unique()]
    return torch.stack([rows.T @ rows / len(rows) for rows in classes])


def objective(moments: Array, filters: Array, noise: float) -> Array:
    """Return equation 5 for filters in the columns."""
    f = filters / filters.norm(dim=0)
    psi = f.T @ (moments @ f) + noise * torch.eye(f.shape[1], device=f.device, dtype=f.dtype)
    inverse = torch.linalg.inv_ex(torch.linalg.cholesky_ex(psi).L).inverse
    i, j = torch.tril_indices(len(psi), len(psi), -1, device=f.device)
    return torch.linalg.eigvalsh(inverse[j] @ psi[i] @ inverse[j].mT).log().square().sum()


def sqfa(x: Array, y: Array, filters: int, noise: float) -> float:
    """Return the objective that L-BFGS with a Wolfe search reaches from the principal components."""
    moments = class_moments(x, y)
    f = torch.linalg.eigh(moments.mean(0))[1][:, -filters:].contiguous().requires_grad_()
    scale = float(objective(moments, f.detach(), noise))
    optimiser = torch.optim.LBFGS(
        [f], max_iter=500, history_size=20, tolerance_change=1e-9, line_search_fn="strong_wolfe"
    )

    def loss() -> Array:
        optimiser.zero_grad()
        value = -objective(moments, f, noise) / scale
        value.backward()
        return value

    optimiser.step(loss)
    return float(objective(moments, f.detach(), noise))


def ama_loss(x: Array, y: Array, members: Array, filters: Array, noise: float) -> Array:
    """Return the Gaussian decoder's mean negative log posterior. members has a row of 0 and 1 for each class."""
    z = x @ (filters / filters.norm(dim=0))
    k, counts = z.shape[1], members.sum(1)[:, None]
    products = (z[:, :, None] * z[:, None]).flatten(1)
    means = members @ z / counts
    outer = (means[:, :, None] * means[:, None]).flatten(1)
    covariances = ((members @ products - counts * outer) / (counts - 1)).view(-1, k, k) + noise * torch.eye(k).to(z)
    precisions = torch.linalg.inv(covariances)
    linear = (precisions @ means[:, :, None])[:, :, 0]
    constant = (linear * means).sum(1) + torch.logdet(covariances)
    return torch.nn.functional.cross_entropy(z @ linear.T - (products @ precisions.flatten(1).T + constant) / 2, y)


class Reached(Exception):
    """The loss is low enough."""


def ama(x: Array, y: Array, filters: int, noise: float, goal: float) -> float:
    """Descend by L-BFGS from the principal components until the loss is at most goal, or comes to rest."""
    members = torch.nn.functional.one_hot(y).T.to(x).contiguous()
    f = torch.linalg.eigh(x.T @ x)[1][:, -filters:].contiguous().requires_grad_()
    optimiser = torch.optim.LBFGS([f], max_iter=1000, history_size=20, line_search_fn="strong_wolfe")
    losses = []

    def loss() -> Array:
        optimiser.zero_grad()
        value = ama_loss(x, y, members, f, noise)
        losses.append(value.item())
        if losses[-1] <= goal:
            raise Reached
        value.backward()
        return value

    with contextlib.suppress(Reached):
        optimiser.step(loss)
    return float(min(losses))
