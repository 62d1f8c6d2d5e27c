"""What is measured, and which way is better."""

import re
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from yieldloop.design.base import Frozen, Name, finite
from yieldloop.design.units import infer_unit
from yieldloop.errors import InvalidInput

PERCENT_RANGE = (-10, 150)  # real assays overshoot

Values = dict[str, float]


class Objective(Frozen):
    """A measured quantity to improve."""

    name: Name = "yield"
    goal: Literal["maximize", "minimize"] = "maximize"
    unit: Name | None = Field(default=None, validate_default=True)
    """Inferred from the name, if absent. Values in `%` run from -10 to 150; other units take any finite number."""

    @field_validator("unit")
    @classmethod
    def _infer_unit(cls, unit: str | None, info: ValidationInfo) -> str | None:
        return unit or infer_unit(info.data.get("name", ""))

    @property
    def sign(self) -> float:
        """Values times this are better when higher."""
        return 1.0 if self.goal == "maximize" else -1.0

    @property
    def is_yield(self) -> bool:
        """Whether it behaves as one: a percentage of which more is better."""
        return self.unit == "%" and self.goal == "maximize"

    @property
    def measures_product(self) -> bool:
        """Whether more of it means that the reaction went better, as with a yield, a conversion or a peak area."""
        return self.goal == "maximize" and not re.search(
            r"(?<![a-z])(ee|er|de|dr|selectivity)(?![a-z])", self.name.lower()
        )

    def check(self, value: object) -> float:
        number, (low, high) = finite(value), PERCENT_RANGE
        if self.unit == "%" and not low <= number <= high:
            raise InvalidInput(f"{number:g}% is outside {low} to {high}%. Check the decimal point and the unit.")
        return number
