"""The network's priority for a combination of conditions: equation 4 of Kwon et al. (2022)."""

import numpy as np

from yieldloop.chemistry.molecules import Reaction
from yieldloop.design.factors import ReagentFactor
from yieldloop.design.rows import Rows
from yieldloop.design.space import SearchSpace
from yieldloop.mpnn.ranker import CONDITION_TYPES, Ranker
from yieldloop.snapshot import Vector


def min_max(values: Vector) -> Vector:
    """From 0 to 1 (equation 7); all 0 if they are all alike."""
    scaled: Vector = (values - values.min()) / (np.ptp(values) or 1)
    return scaled


class Priority:
    """The sum, over the factors that the network knows, of each level's normalised probability."""

    def __init__(self, ranker: Ranker, reaction: Reaction | None, space: SearchSpace) -> None:
        self.by_column: dict[int, Vector] = {}
        self.outside_vocabulary: dict[str, list[str]] = {}  # levels that were scored from their structure
        for column, factor in enumerate(space.factors):
            if reaction and isinstance(factor, ReagentFactor) and factor.role in CONDITION_TYPES:
                scores = ranker.scores(reaction, factor.role, [level.structure for level in factor.levels])
                self.by_column[column] = min_max(np.array([score.probability for score in scores]))
                if novel := [name for name, score in zip(factor.names, scores, strict=True) if not score.in_vocabulary]:
                    self.outside_vocabulary[factor.name] = novel

    def __call__(self, rows: Rows) -> Vector:
        return sum((table[rows[:, at].astype(int)] for at, table in self.by_column.items()), np.zeros(len(rows)))

    @property
    def caveat(self) -> str:
        lacking = " The network had no say: it needs a reaction, and a catalyst, ligand, base or solvent that varies."
        return "" if self.by_column else lacking
