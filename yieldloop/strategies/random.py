"""`random`: the baseline that every other strategy has to beat."""

import numpy as np

from yieldloop.knowledge import Knowledge
from yieldloop.snapshot import Snapshot, Vector
from yieldloop.strategies.chooser import Chooser
from yieldloop.strategies.pool import untried_pool


class Draw(Chooser):
    explanation = "Drawn at random from the untried conditions."

    def scores(self) -> Vector:
        return np.zeros(len(self.pool))  # the pool's own order is random


def chooser(snapshot: Snapshot, knowledge: Knowledge, size: int, rng: np.random.Generator) -> Chooser:
    return Draw(snapshot, untried_pool(snapshot, size, rng))
