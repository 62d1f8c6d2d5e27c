"""`hdo`: knowledge first, the campaign's own results more and more, and a search that widens when it stalls."""

import numpy as np

from yieldloop.design.rows import Rows, among, distinct
from yieldloop.knowledge import Knowledge
from yieldloop.priors import history
from yieldloop.snapshot import Snapshot, Vector
from yieldloop.strategies.chooser import Chooser
from yieldloop.strategies.leaning import leaning
from yieldloop.strategies.pool import latin_hypercube, untried_pool
from yieldloop.strategies.sources import Sources, gather
from yieldloop.strategies.spread import Spread
from yieldloop.strategies.ucb import UpperBound
from yieldloop.surrogates.axes import axis_of
from yieldloop.surrogates.informed import Fit, fit_informed
from yieldloop.surrogates.product import Product, device_for
from yieldloop.surrogates.scale import standard_scores

# UCB's weight is the plan's, times a factor that rises over this range as experiments go by without a new best.
NARROWEST, WIDEST, PATIENCE = 0.67, 1.5, 40
HEDGED = 2  # of every five picks before any result, this one ignores earlier campaigns, which may mislead


class Hybrid(UpperBound):
    def __init__(self, snapshot: Snapshot, pool: Rows, size: int, fit: Fit, known: Sources) -> None:
        super().__init__(snapshot, pool, size, fit.process)
        self.base_exploration, self.turn = self.exploration, len(snapshot.running)
        self.stalled = len(snapshot.results) - 1 - int(snapshot.merits.argmax()) if snapshot.results else 0
        self.start = among(pool, _start(snapshot))
        parts = fit.contributions(self.posterior.points[: len(pool)])
        self.untested = 0.0 if snapshot.results else parts.get(history.NAME, 0.0)
        self.explanation, self.details = leaning(snapshot, fit, known, parts, self.posterior.mean[: len(pool)])
        self.details["exploration"] = round(self._widened(), 3)

    def _widened(self) -> float:
        """Each pick counts as a stall too, so a large plate reaches further out."""
        return self.base_exploration * (
            NARROWEST + (WIDEST - NARROWEST) * min(1, (self.stalled + self.turn) / PATIENCE)
        )

    def scores(self) -> Vector:
        self.exploration = self._widened()
        return np.where(self.start, 1e9, self.bounds() - (self.untested if self.turn % 5 == HEDGED else 0))

    def take(self, position: int) -> None:
        super().take(position)
        self.turn += 1

    def in_order(self, positions: list[int]) -> list[int]:
        promise = (self.posterior.mean + self.first_sd)[: len(self.pool)] + 1e9 * self.start
        return positions if np.any(self.untested) else sorted(positions, key=lambda position: -promise[position])


def _start(snapshot: Snapshot) -> Rows:
    """The chemist's starting condition, while it is untried."""
    rows = snapshot.plan.encode([snapshot.plan.start_from] if snapshot.plan.start_from else [])
    return rows[~among(rows, snapshot.tried_rows)]


def fit_model(snapshot: Snapshot, knowledge: Knowledge, rng: np.random.Generator) -> tuple[Fit, Sources]:
    plan = snapshot.plan
    entries = min(plan.size, 10**6) * (len(snapshot.results) + history.MAX_RESULTS * bool(knowledge.history))
    own = Product.expected([axis_of(factor) for factor in plan.factors], device_for(entries))
    known = gather(plan, knowledge, latin_hypercube(plan.factors, 128, rng), own)
    return fit_informed(own, known.sources, snapshot.measured_rows, standard_scores(snapshot)), known


def chooser(snapshot: Snapshot, knowledge: Knowledge, size: int, rng: np.random.Generator) -> Chooser:
    fit, known = fit_model(snapshot, knowledge, rng)
    if not (known.sources or snapshot.has_contrast):
        return Spread(snapshot, untried_pool(snapshot, size, rng), size)
    pool = distinct(np.vstack([_start(snapshot), untried_pool(snapshot, size, rng, fit.process.mean)]))
    return Hybrid(snapshot, pool, size, fit, known)
