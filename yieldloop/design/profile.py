"""A plan in a few words, by which the most relevant of many earlier campaigns are found without reading them."""

from collections.abc import Mapping
from typing import Self, TypeVar

from yieldloop.chemistry.similarity import tanimoto
from yieldloop.design.base import Frozen
from yieldloop.design.context import group_of, substances, tags_of
from yieldloop.design.factors import CategoricalFactor, ReagentFactor
from yieldloop.design.plan import Plan

MAX_RELATIVES = 12

Key = TypeVar("Key")


class Profile(Frozen):
    tags: frozenset[str]
    reactants: str | None
    objective: str
    tried: frozenset[str]  # what its factors are about, their levels, and those levels' families

    @classmethod
    def of(cls, plan: Plan) -> Self:
        tried = {group_of(factor) for factor in plan.factors}
        for factor in plan.factors:
            if isinstance(factor, ReagentFactor | CategoricalFactor):
                tried |= {
                    word for each in substances(factor) for word in (each.structure or each.key, each.family) if word
                }
        reactants = ".".join(plan.reaction.reactants) if plan.reaction else None
        objective = plan.objectives[0]
        return cls(tags=tags_of(plan), reactants=reactants, objective=objective.name.lower(), tried=frozenset(tried))

    def reaction_likeness(self, other: "Profile") -> float:
        """From 0.1 to 1: mostly the kind of reaction and of objective, and a little its substrates."""
        either = self.tags | other.tags
        kind = len(self.tags & other.tags) / len(either) if either else 1.0
        unknown = not (self.reactants and other.reactants)
        substrates = 0.5 if unknown else float(tanimoto([self.reactants], [other.reactants])[0, 0])
        return (0.2 + 0.65 * kind + 0.15 * substrates) * (1 if self.objective == other.objective else 0.7)

    def relatives(self, others: Mapping[Key, "Profile"]) -> list[Key]:
        """The most relevant first; of equals, the later."""
        overlap = {key: len(self.tried & other.tried) for key, other in reversed(list(others.items()))}
        roughly = sorted(overlap, key=lambda key: -overlap[key] * (1 + len(self.tags & others[key].tags)))
        near = [key for key in roughly[: 8 * MAX_RELATIVES] if overlap[key]]
        return sorted(near, key=lambda key: -overlap[key] * self.reaction_likeness(others[key]))[:MAX_RELATIVES]
