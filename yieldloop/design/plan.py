"""Everything that decides what a campaign suggests, apart from its results."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SkipValidation, field_validator, model_validator

from yieldloop.chemistry.molecules import Reaction, parse_reaction
from yieldloop.design.base import Frozen, Number, refuse_repeats, unknown
from yieldloop.design.factors import Setting
from yieldloop.design.objectives import Objective, Values
from yieldloop.design.rows import Conditions
from yieldloop.design.space import SearchSpace
from yieldloop.errors import Faults, InvalidInput

StrategyName = Literal["hdo", "hdo-2022", "gp-ucb", "mpnn", "random-forest", "random"]

_reaction = lru_cache(maxsize=4096)(parse_reaction)


def _is_a_reaction(smiles: str) -> str:
    _reaction(smiles)
    return smiles


ReactionSmiles = Annotated[str, AfterValidator(_is_a_reaction)]


class StrategySettings(Frozen):
    """The choices that a strategy leaves open. The defaults suit most campaigns."""

    exploration: Number = Field(default=1.5, ge=0, le=100)
    """UCB's weight: how many standard deviations are added to the predicted mean."""
    sources: tuple[Literal["textbook", "screens"], ...] = ("textbook", "screens")
    """`hdo`: the general knowledge that it starts from."""
    narrowed_share: Number = Field(default=0.75, gt=0, le=1)
    """`hdo-2022`: the share of the space, by the network's priority, that the search starts in."""
    handover_trials: Number = Field(default=5, gt=0)
    """`hdo-2022`: after this many results, they weigh as much as the network."""
    satisfying_yield: Number = Field(default=50, gt=0, le=100)
    """`hdo-2022`: while the best yield is under this, the network's weight shrinks in proportion."""


class Brief(Frozen):
    """What a campaign is after, and how it searches."""

    reaction_smiles: Annotated[ReactionSmiles | None, BeforeValidator(lambda smiles: smiles or None)] = None
    """The reaction, as `A.B>>P`."""
    objectives: tuple[Objective, ...] = Field(default=(Objective(),), min_length=1, max_length=1)
    strategy: StrategyName = "hdo"
    settings: StrategySettings = StrategySettings()
    target: Number | None = None
    """The campaign is done once a result is at least this good, by the first objective."""
    budget: int | None = Field(default=None, strict=True, ge=1, le=10**9)
    """The campaign is done once it has this many results."""
    favoured: dict[str, tuple[SkipValidation[Setting], ...]] = {}
    """A hunch: for any factor, the settings that you expect to do well."""
    start_from: SkipValidation[Conditions | None] = None
    """A condition that is known to work. `hdo` suggests it first, and expects more of those like it."""
    seed: int = Field(default=0, strict=True, ge=0, lt=2**63)

    @field_validator("objectives")
    @classmethod
    def _distinct_objectives(cls, objectives: tuple[Objective, ...]) -> tuple[Objective, ...]:
        refuse_repeats(objective.name for objective in objectives)
        return objectives

    @model_validator(mode="after")
    def _target_can_be_measured(self) -> Self:
        faults = Faults()
        if self.target is not None:
            with faults.at("target"):
                self.objectives[0].check(self.target)
        faults.raise_any()
        return self

    @property
    def reaction(self) -> Reaction | None:
        return _reaction(self.reaction_smiles) if self.reaction_smiles else None

    def check_values(self, values: object) -> Values:
        """A result's values as floats. Raises with every one that is wrong."""
        by_name, faults, checked = {objective.name: objective for objective in self.objectives}, Faults(), {}
        if not isinstance(values, Mapping) or not values:
            raise InvalidInput(f'Give the measured values by name, as in {{"{self.objectives[0].name}": 53.2}}.')
        for name, value in values.items():
            with faults.at(name):
                if name not in by_name:
                    raise InvalidInput(unknown("objective", name, by_name))
                checked[name] = by_name[name].check(value)
        faults.raise_any()
        return checked

    def merit(self, values: Values) -> float:
        """Orders results: the higher, the better."""
        return self.objectives[0].sign * values[self.objectives[0].name]


class Plan(Brief, SearchSpace):
    """A brief, and the space to search."""

    @model_validator(mode="after")
    def _hunches_fit_the_space(self) -> Self:
        faults, by_name = Faults(), {factor.name: factor for factor in self.factors}
        for name, settings in self.favoured.items():
            with faults.at("favoured", name):
                if name not in by_name:
                    raise InvalidInput(unknown("factor", name, by_name))
                for setting in settings:
                    by_name[name].encode(setting)
        with faults.at("start_from"):
            if self.start_from is not None and not self.contains(self.encode([self.check_conditions(self.start_from)])):
                raise InvalidInput("This is not a condition of the space. If it was run, post its result instead.")
        faults.raise_any()
        return self
