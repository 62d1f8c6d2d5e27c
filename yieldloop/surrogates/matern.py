"""A Matérn 5/2 process on structure features and numbers, fitted with GPyTorch and BoTorch."""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np
import torch
from botorch.models import SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.constraints import GreaterThan
from gpytorch.kernels import MaternKernel, ScaleKernel
from gpytorch.likelihoods import GaussianLikelihood
from gpytorch.means import ZeroMean
from gpytorch.mlls import ExactMarginalLogLikelihood
from gpytorch.priors import LogNormalPrior
from torch import Tensor

from yieldloop.design.factors import Factor, NumberFactor
from yieldloop.design.rows import Rows
from yieldloop.snapshot import Vector
from yieldloop.surrogates.features import feature_blocks
from yieldloop.surrogates.posterior import GaussianProcess

MAX_FITTED = 256  # results that the few hyperparameters are fitted to; the posterior uses all
# The medians of the priors. Numbers tend to act more smoothly than a change of reagent.
LEVEL_LENGTH, NUMBER_LENGTH, NOISE = 1.2, 2.0, 0.05
_FITTING = threading.Lock()  # GPyTorch switches process-wide settings as it works


class FactorMatern(MaternKernel):  # type: ignore[misc]
    """One length scale for each factor, shared by all of its features: a few results cannot tell hundreds."""

    def __init__(self, factors: Sequence[Factor], widths: Sequence[int]) -> None:
        typical = torch.tensor([NUMBER_LENGTH if isinstance(f, NumberFactor) else LEVEL_LENGTH for f in factors])
        typical = typical.double() * math.sqrt(max(len(factors), 2) / 4)
        super().__init__(nu=2.5, ard_num_dims=len(factors), lengthscale_prior=LogNormalPrior(typical.log(), 0.5))
        self.double()
        self.lengthscale = typical
        self.ard_num_dims = None  # or GPyTorch would expect one feature for each length scale
        self.factor_of_feature = torch.arange(len(factors)).repeat_interleave(torch.tensor(widths))

    def forward(self, x1: Tensor, x2: Tensor, diag: bool = False, **options: bool) -> Tensor:
        lengths = self.lengthscale[..., self.factor_of_feature]
        reach: Tensor = math.sqrt(5) * self.covar_dist(x1 / lengths, x2 / lengths, diag=diag, **options)
        return (1 + reach + reach.square() / 3) * torch.exp(-reach)


def features(factors: Sequence[Factor], rows: Rows) -> Tensor:
    return torch.from_numpy(np.hstack(feature_blocks(factors, rows)))


def fit_model(factors: Sequence[Factor], rows: Rows, scores: Vector) -> SingleTaskGP:
    """The most probable hyperparameters, from a fixed start: no random state is touched."""
    widths = [block.shape[1] for block in feature_blocks(factors, rows[:1])]
    likelihood = GaussianLikelihood(LogNormalPrior(math.log(NOISE), 0.7), GreaterThan(1e-3))
    kernel = ScaleKernel(FactorMatern(factors, widths), outputscale_prior=LogNormalPrior(0.5, 0.5))
    likelihood.noise, kernel.outputscale = NOISE, 1.3
    model = SingleTaskGP(
        features(factors, rows),
        torch.from_numpy(scores)[:, None],
        likelihood=likelihood,
        covar_module=kernel,
        mean_module=ZeroMean(),
        outcome_transform=None,
    )
    fit_gpytorch_mll_scipy(ExactMarginalLogLikelihood(likelihood, model), options={"maxiter": 30, "ftol": 1e-3})
    return model.eval().requires_grad_(False)


def as_process(model: SingleTaskGP, factors: Sequence[Factor], rows: Rows, scores: Vector) -> GaussianProcess:
    def kernel(these: Rows) -> Callable[[Rows], Tensor]:
        points = features(factors, these)
        return lambda others: model.covar_module.forward(features(factors, others), points)

    return GaussianProcess(kernel, float(model.covar_module.outputscale), float(model.likelihood.noise), rows, scores)


def fit_matern(factors: Sequence[Factor], rows: Rows, scores: Vector) -> GaussianProcess:
    stride = -(-len(rows) // MAX_FITTED)
    with _FITTING:
        model = fit_model(factors, rows[::stride], scores[::stride].copy())
    return as_process(model, factors, rows, scores)
