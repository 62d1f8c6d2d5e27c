"""The prior as a learner of campaigns."""

from collections.abc import Sequence
from dataclasses import dataclass

from yieldloop.priors import textbook
from yieldloop.priors.effects import measure_effects
from yieldloop.priors.prior import Prior
from yieldloop.snapshot import Snapshot, Vector


@dataclass(frozen=True)
class PriorLearner:
    base: Prior

    def fit(self, campaigns: Sequence[Snapshot]) -> Prior:
        measured = measure_effects("this lab", campaigns)
        return Prior([*self.base.measured, *measured]) if measured else self.base

    def predict(self, model: Prior, campaign: Snapshot) -> Vector:
        plan, rows = campaign.plan, campaign.measured_rows
        return textbook.effects(plan)(rows) + model.effects(plan)(rows)
