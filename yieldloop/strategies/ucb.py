"""Picking by a Gaussian process's upper confidence bound, with batches as in Desautels et al. (2014)."""

import math

import numpy as np

from yieldloop.design.rows import Rows
from yieldloop.snapshot import Prediction, Snapshot, Vector
from yieldloop.strategies.chooser import Chooser
from yieldloop.surrogates.posterior import MAX_RESULTS, GaussianProcess, Posterior


class UpperBound(Chooser):
    def __init__(self, snapshot: Snapshot, pool: Rows, size: int, process: GaussianProcess) -> None:
        super().__init__(snapshot, pool)
        self.explanation = (
            f"A Gaussian process fitted to {len(snapshot.results)} results chose the conditions with the highest "
            "predicted value plus uncertainty."
        )
        self.exploration = snapshot.plan.settings.exploration
        running = snapshot.running_rows[-MAX_RESULTS:]
        self.posterior = Posterior(process, np.vstack([pool, running]), size + len(running))
        self.first_sd = self.posterior.sd
        for position in range(len(pool), len(pool) + len(running)):
            self.posterior.count_on(position)

    def bounds(self) -> Vector:
        return (self.posterior.mean + self.exploration * self.posterior.sd)[: len(self.pool)]

    def scores(self) -> Vector:
        return self.bounds()

    def take(self, position: int) -> None:
        self.posterior.count_on(position)

    def predicted(self, position: int) -> dict[str, Prediction]:
        sd = math.sqrt(self.first_sd[position] ** 2 + self.posterior.process.noise)
        return self.scale.prediction(self.posterior.mean[position], sd)
