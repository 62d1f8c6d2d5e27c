"""A campaign in memory, for notebooks and scripts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from yieldloop.design.plan import Plan
from yieldloop.design.rows import Conditions
from yieldloop.errors import Faults
from yieldloop.knowledge import Knowledge
from yieldloop.progress import Status
from yieldloop.snapshot import Batch, Experiment, Result, Snapshot
from yieldloop.strategies.suggest import suggest


class Campaign:
    """Ask for experiments, run them, tell their results. Takes a `Plan`, or a plan's fields."""

    def __init__(
        self,
        plan: Plan | None = None,
        /,
        *,
        learn_from: "Iterable[Campaign]" = (),
        knowledge: Knowledge | None = None,
        **fields: Any,
    ) -> None:
        self.plan = plan if plan and not fields else Plan(**(dict(plan or {}) | fields))
        self.knowledge = knowledge or Knowledge()
        if earlier := {f"campaign {number}": each.snapshot for number, each in enumerate(learn_from, 1)}:
            self.knowledge = replace(self.knowledge, history=earlier)
        self.batches: list[Batch] = []
        self.results: list[Result] = []
        self.running: list[Conditions] = []

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.plan, tuple(self.results), tuple(self.running))

    @property
    def status(self) -> Status:
        return self.snapshot.progress.status

    @property
    def best(self) -> Result | None:
        return self.snapshot.best

    def ask(self, size: int = 1) -> list[Experiment]:
        """The next experiments, the most promising first. Raises `CampaignOver` if there can be none."""
        batch = suggest(self.snapshot, size, self.plan.seed, self.knowledge)
        self.batches.append(batch)
        self.running += [dict(experiment.conditions) for experiment in batch.experiments]
        return batch.experiments

    def tell(self, conditions: Experiment | Mapping[str, Any], values: Mapping[str, float] | float) -> None:
        """Record a result, suggested or not. A bare number is the value of the first objective."""
        faults = Faults()
        with faults.at("conditions"):
            ran = conditions.conditions if isinstance(conditions, Experiment) else dict(conditions)
            ran = self.plan.check_conditions(ran)
        with faults.at("values"):
            named = values if isinstance(values, Mapping) else {self.plan.objectives[0].name: values}
            measured = self.plan.check_values(named)
        faults.raise_any()
        if ran in self.running:
            self.running.remove(ran)
        self.results.append(Result(ran, measured))
