"""`gp-ucb`: plain Bayesian optimisation, which knows nothing but the campaign's own results."""

import numpy as np

from yieldloop.snapshot import Snapshot
from yieldloop.strategies.chooser import Chooser
from yieldloop.strategies.pool import untried_pool
from yieldloop.strategies.spread import Spread
from yieldloop.strategies.ucb import UpperBound
from yieldloop.surrogates.matern import fit_matern
from yieldloop.surrogates.scale import Scale


def chooser(snapshot: Snapshot, size: int, rng: np.random.Generator) -> Chooser:
    if len(set(snapshot.merits)) < 2:
        return Spread(snapshot, untried_pool(snapshot, size, rng), size)
    scores = Scale.of(snapshot.plan.objectives[0], snapshot.merits).scores(snapshot.merits)
    process = fit_matern(snapshot.plan.factors, snapshot.measured_rows, scores)
    return UpperBound(snapshot, untried_pool(snapshot, size, rng, process.mean), size, process)
