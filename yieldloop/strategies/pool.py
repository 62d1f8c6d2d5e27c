"""The untried conditions that a batch is picked from: all of them, or the promising part of a large space."""

from collections.abc import Callable, Sequence

import numpy as np

from yieldloop.design.factors import Factor
from yieldloop.design.rows import Rows, among, distinct
from yieldloop.snapshot import Snapshot, Vector

POOL = 4096
GENERATIONS, PARENTS, OFFSPRING = 8, 128, 2048

Promise = Callable[[Rows], Vector]


def untried_pool(snapshot: Snapshot, size: int, rng: np.random.Generator, promise: Promise | None = None) -> Rows:
    """In random order. Of a space beyond the pool's size, three quarters by `promise` and the rest by chance."""
    limit, listed = max(POOL, 4 * size), snapshot.plan.listed()
    if listed is None:
        rows = _untried(snapshot, np.vstack([latin_hypercube(snapshot.plan.factors, n, rng) for n in (size, limit)]))
        rows = _evolve(snapshot, rows, promise, rng) if promise else rows
    else:
        rows = rng.permutation(listed[~among(listed, snapshot.tried_rows)])
    if promise is None or len(rows) <= limit:
        return rows[:limit]
    by_chance, rest = np.split(rows, [limit // 4])
    return np.vstack([by_chance, _most_promising(rest, promise(rest), limit - len(by_chance))])


def latin_hypercube(factors: Sequence[Factor], count: int, rng: np.random.Generator) -> Rows:
    """Rows in which each factor's settings are spread evenly, whatever the size of the grid."""
    columns = []
    for factor in factors:
        if factor.count <= count:
            rounds = np.tile(np.arange(factor.count), (-(-count // factor.count), 1))
            positions = rng.permuted(rounds, axis=1).ravel()[:count]
        else:
            positions = (rng.permutation(count) * factor.count + rng.integers(factor.count, size=count)) // count
        columns.append(factor.grid(positions))
    return np.column_stack(columns)


def _untried(snapshot: Snapshot, rows: Rows) -> Rows:
    return distinct(rows[snapshot.plan.contains(rows) & ~among(rows, snapshot.tried_rows)])


def _most_promising(rows: Rows, promises: Vector, count: int) -> Rows:
    return rows[np.argsort(-promises, kind="stable")[:count]]


def _evolve(snapshot: Snapshot, rows: Rows, promise: Promise, rng: np.random.Generator) -> Rows:
    """Climb a grid that cannot be listed, by crossing and mutating the most promising rows. Returns all it met."""
    factors, promises = snapshot.plan.factors, promise(rows)
    best_measured = _most_promising(snapshot.measured_rows, snapshot.merits, PARENTS // 8)
    for _ in range(GENERATIONS):
        parents = np.vstack([best_measured, _most_promising(rows, promises, PARENTS)])
        mothers, fathers = (parents[rng.integers(len(parents), size=OFFSPRING)] for _ in range(2))
        draws = rng.random(mothers.shape)
        children: Rows = np.where(draws > 0.7, fathers, mothers)
        children = np.where(draws < 1 / (len(factors) + 1), latin_hypercube(factors, OFFSPRING, rng), children)
        children = _untried(snapshot, children[~among(children, rows)])
        rows, promises = np.vstack([rows, children]), np.concatenate([promises, promise(children)])
    return rows
