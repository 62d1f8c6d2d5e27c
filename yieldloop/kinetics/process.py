"""The default model: the average of Gaussian processes on ln k, each with its own view of what matters in a ligand."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.optimize import minimize
from torch import Tensor

from yieldloop.kinetics.kernel import TYPICAL, Kernel, Points
from yieldloop.kinetics.ligands import FEATURES, Ligand, atom_features
from yieldloop.kinetics.study import Case

# What each view leaves out. A few ligands cannot say which of these overlapping counts is the cause, and the views
# disagree just where that matters, which widens the interval.
LEFT_OUT = (("tertiary alkyl groups", "atoms further from P"), ("primary alkyl groups",))
VIEWS = torch.tensor([[name not in left_out for name in FEATURES] for left_out in LEFT_OUT], dtype=torch.float64)
TUNED_ON, TUNING_STEPS = 400, 30  # measurements, at most: tuning is cubic in them
PATH_STEPS = 24


@dataclass(frozen=True)
class Process:
    cases: Sequence[Case]
    level: Tensor  # (1,), the mean ln k
    settings: Tensor  # (views, settings)
    noise: Tensor  # (views, cases)
    weights: Tensor  # (views, cases): (K + noise)⁻¹ (ln k - level)

    @classmethod
    def fit(cls, cases: Sequence[Case], ln_k: Tensor) -> "Process":
        points, level = Points.of(cases), ln_k.mean()
        some = torch.randperm(len(cases), generator=torch.Generator().manual_seed(0))[:TUNED_ON]
        sample = replace(points, ligand_at=points.ligand_at[some], substrate_at=points.substrate_at[some])
        kernels = [_tuned(Kernel(TYPICAL, view, points.bulk.mean(0)), sample, ln_k[some] - level) for view in VIEWS]
        noise = [kernel.noise(ln_k - level) for kernel in kernels]
        weights = [_weights(kernel, points, ln_k - level) for kernel in kernels]
        settings = torch.stack([kernel.settings for kernel in kernels])
        return cls(cases, level[None], settings, torch.stack(noise), torch.stack(weights))

    def parts(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        return {name: getattr(self, name).float() for name in ("level", "settings", "noise", "weights")}, {}

    @classmethod
    def from_parts(cls, cases: Sequence[Case], tensors: Mapping[str, Tensor]) -> "Process":
        return cls(cases, **{name: tensor.double() for name, tensor in tensors.items()})

    @cached_property
    def _points(self) -> Points:
        return Points.of(self.cases)

    @cached_property
    def _kernels(self) -> list[Kernel]:
        return [Kernel(*each, self._points.bulk.mean(0)) for each in zip(self.settings, VIEWS, strict=True)]

    @cached_property
    def _roots(self) -> list[Tensor]:
        return [_root(kernel, self._points, noise) for kernel, noise in zip(self._kernels, self.noise, strict=True)]

    def _means(self, points: Points) -> Tensor:
        """(views, pairs), above the level."""
        pairs = zip(self._kernels, self.weights, strict=True)
        return torch.stack([kernel.covariance(points, self._points) @ weights for kernel, weights in pairs])

    def mean(self, cases: Sequence[Case]) -> Tensor:
        return self.level + self._means(Points.of(cases)).mean(0)

    def doubt(self, cases: Sequence[Case]) -> tuple[Tensor, Tensor]:
        points = Points.of(cases)
        means = self._means(points)
        covariance, noises = (means - means.mean(0)).T @ (means - means.mean(0)), []
        for kernel, root, mean in zip(self._kernels, self._roots, means, strict=True):
            explained = torch.linalg.solve_triangular(root, kernel.covariance(self._points, points), upper=False)
            covariance += kernel.covariance(points, points) - explained.T @ explained
            noises.append(kernel.noise(mean))
        return covariance / len(VIEWS), torch.stack(noises).mean(0)

    def atom_effects(self, case: Case) -> Tensor:
        """Aumann-Shapley values: each feature's mean slope as all grow from nothing, times what the atom adds to it."""
        path = np.outer((np.arange(PATH_STEPS) + 0.5) / PATH_STEPS, case.ligand.counts)
        nudges = 1e-3 * np.vstack([np.zeros(len(FEATURES)), np.eye(len(FEATURES))])
        grown = [Case(Ligand("", tuple(point + nudge)), case.substrate) for point in path for nudge in nudges]
        ln_k = self.mean(grown).view(PATH_STEPS, -1)
        return torch.from_numpy(atom_features(case.ligand.smiles)) @ (ln_k[:, 1:] - ln_k[:, :1]).mean(0) / 1e-3


def _root(kernel: Kernel, points: Points, noise: Tensor) -> Tensor:
    root: Tensor = torch.linalg.cholesky(kernel.covariance(points, points) + (noise + 1e-6).diag())
    return root


def _tuned(kernel: Kernel, points: Points, values: Tensor) -> Kernel:
    """The most probable settings, each with a standard normal prior around its typical value."""

    def improbability(settings: Any) -> tuple[float, Any]:
        tried = replace(kernel, settings=torch.tensor(settings, requires_grad=True))
        root = _root(tried, points, tried.noise(values))
        misfit = torch.linalg.solve_triangular(root, values[:, None], upper=False).square().sum()
        loss = (misfit + (tried.settings - TYPICAL).square().sum()) / 2 + root.diag().log().sum()
        return loss.item(), torch.autograd.grad(loss, tried.settings)[0].numpy()

    bounds = [(typical - 3, typical + 3) for typical in TYPICAL.tolist()[:-1]] + [(-1, 1)]
    found = minimize(improbability, TYPICAL.numpy(), jac=True, bounds=bounds, options={"maxiter": TUNING_STEPS})
    return replace(kernel, settings=torch.tensor(found.x))


def _weights(kernel: Kernel, points: Points, values: Tensor) -> Tensor:
    return torch.cholesky_solve(values[:, None], _root(kernel, points, kernel.noise(values)))[:, 0]
