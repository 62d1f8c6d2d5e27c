from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    SkipValidation,
    StrictBool,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from yieldloop.design.base import Frozen, Notes, as_invalid_input
from yieldloop.design.objectives import Values
from yieldloop.design.plates import Well
from yieldloop.design.rows import Conditions
from yieldloop.errors import InvalidInput
from yieldloop.records import ExperimentStatus, Outcome
from yieldloop.service.campaigns.tables import CampaignStatus
from yieldloop.service.experiments.schemas import Annotations
from yieldloop.service.http.schemas import Id, View

MAX_RESULTS = 10_000


class NewResult(Annotations):
    """It names its experiment by id, by plate and well, or by its conditions alone."""

    experiment_id: Id | None = None
    plate: int | None = Field(default=None, strict=True, ge=1, le=10**9)
    well: Annotated[str, AfterValidator(lambda name: str(Well.named(name)))] | None = None
    """`A1` or `A01`."""
    conditions: SkipValidation[Conditions | None] = None
    """Beside an id or a well: the settings that were really run, where they differ. Alone: they complete a running
    experiment that has them, and else make a new one.
    """
    outcome: Outcome = "measured"
    """`failed`, as by a blocked needle: it may be suggested again. `infeasible`: it cannot be run, so it and its like
    are avoided. `withdrawn`: forget its result. A true zero is `measured`.
    """
    values: SkipValidation[Values | None] = None
    """Some of the objectives will do; the others may follow."""
    correction: StrictBool = False
    """Supersede what was reported. That stays in the list of results."""
    reason: Notes | None = None

    @model_validator(mode="after")
    def _names_an_experiment(self) -> Self:
        if (self.plate is None) != (self.well is None):
            raise InvalidInput("Give `plate` and `well` together.")
        if not (self.experiment_id or self.well):
            if self.conditions is None:
                raise InvalidInput(
                    "Give the `experiment_id`, the `plate` and `well`, or the `conditions` that were run."
                )
            if self.correction:
                raise InvalidInput("A correction needs the `experiment_id`, or the well, of what it corrects.")
        return self


def _or_its_faults(result: Any, validate: ValidatorFunctionWrapHandler) -> Any:
    """Holds a malformed result's faults back, to be named along with those that only the campaign can find."""
    try:
        with as_invalid_input():
            return validate(result)
    except InvalidInput as error:
        return error


class NewResults(Frozen):
    results: list[Annotated[NewResult, WrapValidator(_or_its_faults)]] = Field(min_length=1, max_length=MAX_RESULTS)


class Receipt(View):
    experiment_id: str
    effect: Literal["recorded", "corrected", "unchanged"]


class Receipts(View):
    results: list[Receipt]
    campaign_status: CampaignStatus


class ResultView(View):
    experiment_id: str
    outcome: ExperimentStatus
    values: Values | None
    deviations: Conditions
    correction: bool
    reason: str | None
    references: dict[str, str]
    notes: str | None
    posted_by: str | None
    created_at: datetime
