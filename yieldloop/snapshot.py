"""A campaign at one moment, which is all that a suggestion depends on, and the suggestion itself."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yieldloop.design.objectives import Values
from yieldloop.design.plan import Plan
from yieldloop.design.rows import Conditions, Rows, distinct
from yieldloop.progress import Progress

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Result:
    """What was run, and what came of it."""

    conditions: Conditions
    values: Values


@dataclass(frozen=True)
class Snapshot:
    plan: Plan
    results: Sequence[Result] = ()
    running: Sequence[Conditions] = ()

    @cached_property
    def measured_rows(self) -> Rows:
        return self.plan.encode([result.conditions for result in self.results])

    @cached_property
    def running_rows(self) -> Rows:
        return self.plan.encode(self.running)

    @cached_property
    def tried_rows(self) -> Rows:
        """What is not to be suggested again."""
        return np.vstack([self.measured_rows, self.running_rows])

    @cached_property
    def merits(self) -> Vector:
        return np.array([self.plan.merit(result.values) for result in self.results])

    @property
    def has_contrast(self) -> bool:
        """Whether any result is better than another, which is the least that a model needs."""
        return len(self.results) > 1 and bool(self.merits.min() < self.merits.max())

    @property
    def best(self) -> Result | None:
        return self.results[int(self.merits.argmax())] if self.results else None

    @property
    def progress(self) -> Progress:
        covered = int(self.plan.contains(distinct(self.tried_rows)).sum())
        best = self.best
        return Progress(self.plan, len(self.results), len(self.running), covered, best.values if best else None)


@dataclass(frozen=True)
class Prediction:
    """What a measurement is expected to give. Both are None while nothing tells the scale of its unit."""

    mean: float | None
    sd: float | None


@dataclass(frozen=True)
class Experiment:
    """Conditions to run."""

    conditions: Conditions
    predicted: dict[str, Prediction]
    scores: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    """Experiments, the most promising first, and how the strategy came to them."""

    experiments: list[Experiment]
    explanation: str
    details: dict[str, Any] = field(default_factory=dict)
