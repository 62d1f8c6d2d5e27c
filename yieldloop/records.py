"""What is known of one experiment, and how a report changes that."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from yieldloop.design.objectives import Values
from yieldloop.design.plan import Plan
from yieldloop.design.rows import Conditions
from yieldloop.errors import Faults, InvalidInput

Outcome = Literal["measured", "failed", "infeasible", "withdrawn"]
ExperimentStatus = Literal["running", "measured", "failed", "infeasible", "withdrawn", "cancelled", "expired"]
Purpose = Literal["suggestion", "replicate", "control"]

# An experiment in one of these gave no answer. Its conditions may be suggested again, and a late result is taken.
UNANSWERED: tuple[ExperimentStatus, ...] = ("failed", "cancelled", "expired")


class Clash(InvalidInput):
    """A report contradicts an earlier one, and is not marked as its correction."""


@dataclass(frozen=True)
class Report:
    outcome: Outcome
    values: Values
    ran: Conditions | None  # the settings that were really run, where they are given
    correction: bool = False

    @classmethod
    def checked(
        cls, plan: Plan, outcome: Outcome, values: object, conditions: object, planned: Conditions, correction: bool
    ) -> Self:
        """`conditions` need name only what differs from the `planned` ones."""
        faults, measured, ran = Faults(), {}, None
        with faults.at("conditions"):
            if conditions is not None:
                ran = plan.check_conditions(planned | conditions if isinstance(conditions, dict) else conditions)
        with faults.at("values"):
            if outcome != "measured" and values:
                raise InvalidInput(f"An experiment that is {outcome} has no values. A true zero is `measured`.")
            if outcome == "measured" and (values is not None or not (correction and conditions)):
                measured = plan.check_values(values)
        if outcome == "withdrawn" and ran and not planned:
            faults.add("Only an experiment's result can be withdrawn; name the experiment.", "outcome")
        faults.raise_any()
        return cls(outcome, measured, ran, correction)


@dataclass(frozen=True)
class Record:
    planned: Conditions
    status: ExperimentStatus = "running"
    values: Values | None = None
    deviations: Conditions = field(default_factory=dict)  # where what was run differs from the plan
    plate: int | None = None

    @property
    def conditions(self) -> Conditions:
        return self.planned | self.deviations

    @property
    def settles_its_plan(self) -> bool:
        """Whether the planned conditions count as tried: 92 °C for 90 does, and another ligand does not."""
        tried = self.status in ("running", "measured", "infeasible")
        return tried and not any(isinstance(setting, str) for setting in self.deviations.values())

    def after(self, report: Report, plan: Plan) -> Self:
        """Further values join those that it has. Anything that contradicts them has to be a correction."""
        deviations = self.deviations
        if report.ran is not None:
            deviations = {name: setting for name, setting in report.ran.items() if setting != self.planned[name]}
        new = replace(self, status=report.outcome, values=None, deviations=deviations)
        if report.outcome == "measured":
            if not (values := (self.values or {}) | report.values):
                raise Clash("It has no values yet; give them too.")
            new = replace(new, values=values | plan.computed_values(new.conditions))
        if report.outcome == "withdrawn" and self.status in ("running", "cancelled", "expired"):
            raise Clash("It has no result to withdraw.")
        if not (report.correction or report.outcome == "withdrawn" or self.status in ("running", *UNANSWERED)):
            kept = all((self.values or {}).get(name, value) == value for name, value in report.values.items())
            if not (kept and new.status == self.status and deviations == self.deviations):
                raise Clash(f"It is {self.status} already{f', with {self.values}' if self.values else ''}.")
        return new
