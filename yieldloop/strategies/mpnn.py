"""`mpnn`: the network's ranking from the top down, whatever the results."""

import numpy as np

from yieldloop.knowledge import Knowledge
from yieldloop.snapshot import Snapshot, Vector
from yieldloop.strategies.chooser import Chooser
from yieldloop.strategies.pool import untried_pool
from yieldloop.strategies.priority import Priority


class ByPriority(Chooser):
    def __init__(self, snapshot: Snapshot, size: int, rng: np.random.Generator, priority: Priority) -> None:
        super().__init__(snapshot, untried_pool(snapshot, size, rng, priority))
        self.priorities = priority(self.pool)
        self.explanation = f"The untried conditions that the network ranks highest.{priority.caveat}"
        self.details = {"outside_vocabulary": priority.outside_vocabulary}

    def scores(self) -> Vector:
        return self.priorities

    def reasons(self, position: int) -> dict[str, float]:
        return {"network": float(self.priorities[position])}


def chooser(snapshot: Snapshot, knowledge: Knowledge, size: int, rng: np.random.Generator) -> Chooser:
    return ByPriority(snapshot, size, rng, Priority(knowledge.ranker(), snapshot.plan.reaction, snapshot.plan))
