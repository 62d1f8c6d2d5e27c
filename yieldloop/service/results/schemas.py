from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, SkipValidation, StrictBool, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from yieldloop.design.base import Frozen, as_invalid_input
from yieldloop.design.objectives import Values
from yieldloop.design.rows import Conditions
from yieldloop.errors import InvalidInput
from yieldloop.progress import Status
from yieldloop.service.experiments.schemas import Annotations
from yieldloop.service.http.schemas import Id, Notes, View

MAX_RESULTS = 10_000


class NewResult(Annotations):
    experiment_id: Id | None = None
    conditions: SkipValidation[Conditions | None] = None
    """In place of an id. They complete a running experiment that has them, and else make a new one."""
    values: SkipValidation[Values]
    correction: StrictBool = False
    """Supersede the experiment's values. The earlier ones stay in the list of results."""
    reason: Notes | None = None
    """Why it is corrected."""

    @model_validator(mode="after")
    def _names_an_experiment(self) -> Self:
        if self.experiment_id is None and self.conditions is None:
            raise InvalidInput("Give the `experiment_id`, or the `conditions` that were run.")
        if self.experiment_id is None and self.correction:
            raise InvalidInput("A correction needs the `experiment_id` of what it corrects.")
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
    campaign_status: Status


class ResultView(View):
    experiment_id: str
    values: Values | None
    correction: bool
    reason: str | None
    references: dict[str, str]
    notes: str | None
    posted_by: str
    created_at: datetime
