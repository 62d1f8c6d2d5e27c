"""Our rank-one algebra against GPyTorch's own posterior."""

import numpy as np
import torch

from yieldloop import Plan
from yieldloop.simulation import PLAN
from yieldloop.surrogates.matern import as_process, features, fit_model
from yieldloop.surrogates.posterior import Posterior


def test_the_posterior_and_its_updates_equal_gpytorchs():
    plan, rng = Plan(**PLAN), np.random.default_rng(0)
    rows, pool = np.split(rng.permutation(plan.listed())[:230], [30])
    scores = np.sin(rows.sum(axis=1))
    model = fit_model(plan.factors, rows, scores)
    process = as_process(model, plan.factors, rows, scores)
    ours, points = Posterior(process, pool, picks=3), features(plan.factors, pool)
    theirs = model.posterior(points)
    np.testing.assert_allclose(ours.mean, theirs.mean[:, 0], atol=1e-6)
    np.testing.assert_allclose(process.mean(pool), ours.mean, atol=1e-6)
    np.testing.assert_allclose(ours.sd**2, theirs.variance[:, 0], atol=1e-6)

    picks = [5, 50, 150]
    for position in picks:
        ours.count_on(position)
    believer = model.condition_on_observations(points[picks], torch.from_numpy(ours.mean[picks])[:, None])
    np.testing.assert_allclose(ours.sd**2, believer.posterior(points).variance[:, 0].detach(), atol=1e-6)
