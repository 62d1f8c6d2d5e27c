"""Finding all that is wrong with a request's results, before any is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from yieldloop.design.objectives import Values
from yieldloop.design.plan import Plan
from yieldloop.design.rows import Conditions
from yieldloop.errors import Faults, InvalidInput
from yieldloop.service.experiments.tables import Experiment, number_in
from yieldloop.service.results.schemas import NewResult


@dataclass
class Checked:
    posted: NewResult
    experiment: Experiment | None  # None until a result that came by its conditions is given one
    conditions: Conditions
    values: Values


def check(session: Session, campaign_id: str, plan: Plan, results: Sequence[NewResult | InvalidInput]) -> list[Checked]:
    numbers = {number_in(campaign_id, r.experiment_id) for r in results if isinstance(r, NewResult) and r.experiment_id}
    named = select(Experiment).where(Experiment.campaign_id == campaign_id, Experiment.number.in_(numbers))
    experiments = {experiment.id: experiment for experiment in session.scalars(named)} if numbers else {}
    faults, checked = Faults(), []
    for position, result in enumerate(results):
        with faults.at("results", position):
            if isinstance(result, InvalidInput):
                raise result
            checked.append(_check_one(plan, result, experiments.get(result.experiment_id or "")))
    faults.raise_any()
    return checked


def _check_one(plan: Plan, result: NewResult, experiment: Experiment | None) -> Checked:
    faults, conditions = Faults(), experiment.conditions if experiment else {}
    if result.experiment_id and not experiment:
        faults.add(f"This campaign has no experiment {result.experiment_id!r}.", "experiment_id")
    if result.conditions is not None:
        with faults.at("conditions"):
            conditions = plan.check_conditions(result.conditions)
            if experiment and conditions != experiment.conditions:
                raise InvalidInput("These are not the experiment's conditions. Give either its id or what was run.")
    with faults.at("values"):
        values = plan.check_values(result.values)
    faults.raise_any()
    return Checked(result, experiment, conditions, values)
