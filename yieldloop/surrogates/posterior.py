"""Exact Gaussian-process algebra, for any kernel. Equations are those of Rasmussen and Williams (2006)."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from yieldloop.design.rows import Rows
from yieldloop.snapshot import Vector

CHUNK = 2**19  # kernel entries computed at once: they stay in the processor's cache

# Given some rows, a function from other rows to their covariances with those: (others, rows).
Kernel = Callable[[Rows], Callable[[Rows], Tensor]]


class GaussianProcess:
    """A zero-mean process of constant variance, given noisy scores at some rows."""

    def __init__(self, kernel: Kernel, variance: float, noise: float, rows: Rows, scores: Vector) -> None:
        self.kernel, self.variance, self.noise = kernel, variance, noise
        self.with_results = kernel(rows)
        covariance = self.with_results(rows)
        covariance.diagonal().add_(noise)
        self.root = torch.linalg.cholesky(covariance)  # (results, results)
        self.weights = torch.cholesky_solve(torch.as_tensor(scores).to(self.root)[:, None], self.root)[:, 0]

    def mean(self, rows: Rows) -> Vector:
        """Equation 2.25, in memory that does not grow with the rows."""
        parts = np.array_split(rows, 1 + len(rows) * len(self.weights) // CHUNK)
        return torch.cat([self.with_results(part) @ self.weights for part in parts]).cpu().numpy()


class Posterior:
    """The process over a pool of rows, as a batch is picked from them.

    Counting on an experiment leaves the mean alone and shrinks the variance around it, by a rank-one update. That is
    what spreads a batch out, and what allows for running experiments.
    """

    def __init__(self, process: GaussianProcess, pool: Rows, picks: int) -> None:
        self.process, self.pool = process, pool
        self.with_pool = process.kernel(pool)
        cross = process.with_results(pool)  # (pool, results)
        self.mean: Vector = (cross @ process.weights).cpu().numpy()
        self.rank = len(process.weights)
        # The covariance is the prior's, less explained[:rank].T @ explained[:rank] (equation 2.24).
        self.explained = cross.new_empty(self.rank + picks, len(pool))
        self.explained[: self.rank] = torch.linalg.solve_triangular(process.root, cross.T, upper=False)
        self.variance = process.variance - self.explained[: self.rank].square().sum(0)

    @property
    def sd(self) -> Vector:
        return self.variance.clamp_min(1e-12).sqrt().cpu().numpy()

    def count_on(self, position: int) -> None:
        explained = self.explained[: self.rank]
        covariance = self.with_pool(self.pool[position : position + 1])[0] - explained[:, position] @ explained
        update = covariance / (self.variance[position].clamp_min(0) + self.process.noise).sqrt()
        self.explained[self.rank] = update
        self.variance = self.variance - update.square()
        self.rank += 1
