"""The conditions worth trying."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, field_validator, model_validator

from yieldloop.design import rows as coding
from yieldloop.design.base import Frozen, Label, Name, Number, refuse_repeats
from yieldloop.design.factors import ContinuousFactor, Factor
from yieldloop.design.rows import Conditions, Mask, Rows
from yieldloop.errors import Faults, InvalidInput

MAX_FACTORS = 50
MAX_CANDIDATES = 250_000
MAX_REPORTED = 100


@dataclass(frozen=True, eq=False)
class Candidates:
    """An explicit list of conditions, held as codes: a tenth of the memory of the list itself."""

    factors: Sequence[Factor]
    rows: Rows

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Candidates) and np.array_equal(self.rows, other.rows)

    def conditions(self) -> list[Conditions]:
        return coding.decode(self.factors, self.rows)


def _read_candidates(given: Any, info: ValidationInfo) -> Candidates | None:
    if "factors" not in info.data:  # they were refused, and without them there is nothing to check against
        return None
    factors, listed = info.data["factors"], given.conditions() if isinstance(given, Candidates) else given
    if not isinstance(listed, list | tuple) or not 1 <= len(listed) <= MAX_CANDIDATES:
        raise InvalidInput(f"Give a list of 1 to {MAX_CANDIDATES:,} conditions, or leave it out for the whole grid.")
    rows, faults = _encode_candidates(factors, listed), Faults()
    for factor, codes in zip(factors, rows.T, strict=True):
        in_range = isinstance(factor, ContinuousFactor) and (factor.low <= codes) & (codes <= factor.high)
        for position in np.flatnonzero(~(factor.on_grid(codes) | in_range))[:MAX_REPORTED].tolist():
            faults.add(f"The factor does not allow {codes[position]:g}.", position, factor.name)
    faults.raise_any()
    return Candidates(factors, coding.distinct(rows))


def _encode_candidates(factors: Sequence[Factor], listed: Sequence[Any]) -> Rows:
    """All at once if they are sound; else one by one, to say where the faults are."""
    try:
        if all(len(conditions) == len(factors) for conditions in listed):
            return coding.encode(factors, listed)
    except (InvalidInput, KeyError, TypeError):
        pass
    faults = Faults()
    for position, conditions in enumerate(listed):
        with faults.at(position):
            coding.encode_one(factors, conditions)
        if len(faults.found) >= MAX_REPORTED:
            break
    raise InvalidInput(*faults.found)


class SearchSpace(Frozen):
    """Every combination of the factors' settings, or only the listed candidates."""

    factors: tuple[Factor, ...] = Field(min_length=1, max_length=MAX_FACTORS)
    candidates: (
        Annotated[
            Candidates,
            PlainValidator(_read_candidates, json_schema_input_type=list[Conditions]),
            PlainSerializer(Candidates.conditions),
        ]
        | None
    ) = None
    """Only these conditions are suggested, not the whole grid."""
    fixed: dict[Name, Label | Number] = Field(default={}, max_length=MAX_FACTORS)
    """Conditions that do not vary."""

    @field_validator("factors")
    @classmethod
    def _distinct_names(cls, factors: tuple[Factor, ...]) -> tuple[Factor, ...]:
        refuse_repeats(factor.name for factor in factors)
        return factors

    @model_validator(mode="after")
    def _fixed_apart_from_factors(self) -> Self:
        faults = Faults()
        for name in sorted(self.fixed.keys() & {factor.name for factor in self.factors}):
            faults.add("This is a factor too; a condition either varies or is fixed.", "fixed", name)
        faults.raise_any()
        return self

    @property
    def size(self) -> int:
        return len(self.candidates.rows) if self.candidates else math.prod(factor.count for factor in self.factors)

    def listed(self) -> Rows | None:
        """Every condition, unless there are too many to list."""
        if self.candidates:
            return self.candidates.rows
        if self.size > MAX_CANDIDATES:
            return None
        strides = np.cumprod([1, *(factor.count for factor in self.factors)])
        serial = np.arange(self.size)
        return np.column_stack([f.grid(serial // strides[at] % f.count) for at, f in enumerate(self.factors)])

    def contains(self, rows: Rows) -> Mask:
        """Which rows could be suggested."""
        if self.candidates:
            listed = self.candidates.rows
            return coding.among(rows, listed[coding.among(listed, rows)])  # sorts the few rows, not the many
        return reduce(np.logical_and, (f.on_grid(codes) for f, codes in zip(self.factors, rows.T, strict=True)))

    def check_conditions(self, conditions: object) -> Conditions:
        """A result's conditions in their standard form. They may repeat the fixed ones."""
        if isinstance(conditions, dict):
            conditions = {name: to for name, to in conditions.items() if (name, to) not in self.fixed.items()}
        return self.decode(np.array([coding.encode_one(self.factors, conditions)]))[0]

    def encode(self, conditions: Sequence[Conditions]) -> Rows:
        return coding.encode(self.factors, conditions)

    def decode(self, rows: Rows) -> list[Conditions]:
        return coding.decode(self.factors, rows)
