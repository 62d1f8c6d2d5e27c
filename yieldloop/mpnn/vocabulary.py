"""The reagents that one output of the network knows, and how any other reagent is scored from them."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from yieldloop.chemistry.similarity import tanimoto
from yieldloop.mpnn.roles import NONE

# A neighbour counts by its Tanimoto similarity to this power, so that close analogues decide.
_SHARPNESS = 4
# The average reagent counts as one neighbour of this similarity, and so decides when nothing is alike.
_UNRELATED = 0.25


class Vocabulary:
    def __init__(self, structures: Iterable[str]) -> None:
        self.structures = tuple(structures)
        self.slots = {structure: slot for slot, structure in enumerate(self.structures)}
        self.mixture = lru_cache(maxsize=4096)(self._mixture)

    def __len__(self) -> int:
        return len(self.structures)

    def _mixture(self, structure: str) -> NDArray[np.float64]:
        """Weights over the vocabulary, [reagents], that sum to 1: the known reagents that stand in for this one."""
        if structure in self.slots:
            return np.eye(1, len(self), self.slots[structure]).ravel()
        reagents = np.array([known != NONE for known in self.structures])
        average = reagents / reagents.sum() if reagents.any() else np.full(len(self), 1 / len(self))
        similarity = tanimoto([structure], self.structures)[0]
        weights = similarity**_SHARPNESS + _UNRELATED**_SHARPNESS * average
        return np.asarray(weights / weights.sum())
