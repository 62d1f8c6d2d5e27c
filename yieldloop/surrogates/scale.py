"""Between an objective's own unit and the standard scores that surrogates work in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from yieldloop.design.objectives import Objective
from yieldloop.snapshot import Prediction, Snapshot, Vector

# What a percentage is taken to be before any result: screens hold more poor wells than good ones.
PERCENT_MEAN, PERCENT_SD = 30.0, 28.0


@dataclass(frozen=True)
class Scale:
    """A score is (merit - centre) / spread, where merit is the value, signed so that higher is better."""

    objective: Objective
    centre: float
    spread: float  # zero if nothing tells it

    @classmethod
    def of(cls, objective: Objective, merits: Vector) -> Self:
        in_percent = objective.unit == "%"
        if not len(merits):
            return cls(objective, objective.sign * PERCENT_MEAN, PERCENT_SD) if in_percent else cls(objective, 0, 0)
        magnitude = float(np.abs(merits).max()) or 1.0  # dividing first keeps huge values from overflowing
        centre, spread = float((merits / magnitude).mean()), float((merits / magnitude).std())
        if spread < 1e-9:
            return cls(objective, centre * magnitude, PERCENT_SD if in_percent else magnitude)
        return cls(objective, centre * magnitude, spread * magnitude)

    def scores(self, merits: Vector) -> Vector:
        return merits / self.spread - self.centre / self.spread if len(merits) else merits

    def prediction(self, mean: float, sd: float) -> dict[str, Prediction]:
        """A predicted score, in the objective's unit."""
        if not self.spread:
            return {self.objective.name: Prediction(None, None)}
        value = self.objective.sign * (self.centre + self.spread * mean)
        if self.objective.unit == "%":
            value = min(max(value, 0.0), max(100.0, abs(self.centre)))
        return {self.objective.name: Prediction(_rounded(value), _rounded(self.spread * sd))}


def standard_scores(snapshot: Snapshot) -> Vector:
    return Scale.of(snapshot.plan.objectives[0], snapshot.merits).scores(snapshot.merits)


def _rounded(value: float) -> float:
    return float(f"{min(max(value, -1e308), 1e308):.5g}")
