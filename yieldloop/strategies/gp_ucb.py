"""`gp-ucb`: plain Bayesian optimisation, which knows nothing but the campaign's own results."""

import numpy as np

from yieldloop.knowledge import Knowledge
from yieldloop.snapshot import Snapshot
from yieldloop.strategies.chooser import Chooser
from yieldloop.strategies.pool import untried_pool
from yieldloop.strategies.spread import Spread
from yieldloop.strategies.ucb import UpperBound
from yieldloop.surrogates.matern import fit_matern
from yieldloop.surrogates.scale import standard_scores


def chooser(snapshot: Snapshot, knowledge: Knowledge, size: int, rng: np.random.Generator) -> Chooser:
    if not snapshot.has_contrast:
        return Spread(snapshot, untried_pool(snapshot, size, rng), size)
    process = fit_matern(snapshot.plan.factors, snapshot.measured_rows, standard_scores(snapshot))
    return UpperBound(snapshot, untried_pool(snapshot, size, rng, process.mean), size, process)
