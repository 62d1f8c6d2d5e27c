"""The next batch, as a pure function of a snapshot and a seed."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import numpy as np
import torch

from yieldloop.knowledge import Knowledge
from yieldloop.snapshot import Batch, Experiment, Snapshot
from yieldloop.strategies.chooser import Chooser, Strategy


def suggest(snapshot: Snapshot, size: int, seed: int, knowledge: Knowledge) -> Batch:
    """Up to `size` untried conditions: fewer only where the budget or the space runs out."""
    size = snapshot.progress.allow(size)
    strategy: Strategy = import_module(f"yieldloop.strategies.{snapshot.plan.strategy.replace('-', '_')}").chooser
    with _one_thread():
        chooser = strategy(snapshot, knowledge, size, np.random.default_rng([seed, len(snapshot.tried_rows)]))
        positions = chooser.in_order(_pick(chooser, size))
    experiments = [
        Experiment(conditions, chooser.predicted(position), chooser.reasons(position))
        for position, conditions in zip(positions, snapshot.plan.decode(chooser.pool[positions]), strict=True)
    ]
    return Batch(experiments, chooser.explanation, chooser.details)


def _pick(chooser: Chooser, size: int) -> list[int]:
    free = np.ones(len(chooser.pool), dtype=bool)
    positions = []
    for _ in range(min(size, len(free))):
        position = int(np.flatnonzero(free)[chooser.scores()[free].argmax()])
        chooser.take(position)
        free[position] = False
        positions.append(position)
    return positions


@contextmanager
def _one_thread() -> Iterator[None]:
    """On matrices this small, threads cost more than they save."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
