"""Constraints in the form that rows are tested by. Each can also nudge a row that breaks it towards passing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from yieldloop.design.factors import Codes, ContinuousFactor, DiscreteFactor, Factor
from yieldloop.design.rows import Mask, Rows

ROUNDS = 60
TOLERANCE = 1e-9

Span = tuple[float, float]


def survey(factor: Factor, count: int = 2000) -> Codes:
    """A factor's grid, or an even spread over it, with both ends."""
    return factor.grid(np.linspace(0, factor.count - 1, min(factor.count, count)).round().astype(np.int64))


@dataclass(frozen=True)
class Forbidden:
    """Broken by a row whose every named column is among some codes, or within a span."""

    label: str
    where: Mapping[int, list[float] | Span]

    def _hits(self, column: int, codes: Codes) -> Mask:
        given = self.where[column]
        return (given[0] <= codes) & (codes <= given[1]) if isinstance(given, tuple) else np.isin(codes, given)

    def broken(self, rows: Rows) -> Mask:
        broken = np.ones(len(rows), dtype=bool)
        for column in self.where:
            broken &= self._hits(column, rows[:, column])
        return broken

    def nudge(self, factors: Sequence[Factor], rows: Rows, rng: np.random.Generator, attempt: int) -> Rows:
        surveys = {column: survey(factors[column]) for column in self.where}
        exits = [(at, free) for at, codes in surveys.items() if len(free := codes[~self._hits(at, codes)])]
        chosen = rng.integers(len(exits) or 1, size=len(rows))
        for number, (column, free) in enumerate(exits):
            rows[chosen == number, column] = rng.choice(free, int((chosen == number).sum()))
        return rows


@dataclass(frozen=True)
class Linear:
    """Broken by a row whose weighted sum lies outside a span."""

    label: str
    weights: Mapping[int, float]
    span: Span

    def _shortfall(self, rows: Rows) -> Codes:
        sums: Codes = rows[:, list(self.weights)] @ np.array(list(self.weights.values()))
        return np.asarray(sums.clip(*self.span) - sums)

    def broken(self, rows: Rows) -> Mask:
        sizes: Codes = np.abs(rows[:, list(self.weights)]) @ np.abs(list(self.weights.values()))
        return np.abs(self._shortfall(rows)) > TOLERANCE * sizes

    def nudge(self, factors: Sequence[Factor], rows: Rows, rng: np.random.Generator, attempt: int) -> Rows:
        """First all terms move by their room, which keeps a mixture's shape; then one makes up the rest."""
        numbers = [f for at in self.weights if isinstance(f := factors[at], DiscreteFactor | ContinuousFactor)]
        columns, weights, shortfall = list(self.weights), np.array(list(self.weights.values())), self._shortfall(rows)
        ends = np.where(shortfall[:, None] * weights > 0, [f.high for f in numbers], [f.low for f in numbers])
        room = ends - rows[:, columns]  # (rows, terms)
        if attempt:
            room *= rng.integers(len(columns), size=(len(rows), 1)) == np.arange(len(columns))
        reach = room @ weights
        moved = rows[:, columns] + room * (shortfall / np.where(reach, reach, np.inf)).clip(0, 1)[:, None]
        rows[:, columns] = np.column_stack([_snap(f, codes, rng) for f, codes in zip(numbers, moved.T, strict=True)])
        return rows


Check = Forbidden | Linear


def _snap(factor: DiscreteFactor | ContinuousFactor, codes: Codes, rng: np.random.Generator) -> Codes:
    """To a neighbour on the grid, by chance, so that a small nudge is not always rounded away."""
    if isinstance(factor, DiscreteFactor):
        positions = np.interp(codes, factor.values, np.arange(factor.count))
    else:
        positions = (codes - factor.low) / factor.spacing
    return factor.grid(np.floor(positions.round(6) + rng.random(len(codes))).clip(0, factor.count - 1).astype(np.int64))


def allowed(checks: Sequence[Check], rows: Rows) -> Mask:
    passing = np.ones(len(rows), dtype=bool)
    for check in checks:
        passing &= ~check.broken(rows)
    return passing


def repair(checks: Sequence[Check], factors: Sequence[Factor], rows: Rows, rng: np.random.Generator) -> Rows:
    """The rows, nudged until they pass; those that never do are dropped. Rejection alone would never meet a mixture."""
    rows, failing = rows.copy(), np.arange(len(rows))
    for attempt in range(ROUNDS):
        if not len(failing := failing[~allowed(checks, rows[failing])]):
            break
        for check in checks:
            if len(breaking := failing[check.broken(rows[failing])]):
                rows[breaking] = check.nudge(factors, rows[breaking], rng, attempt)
    return rows[allowed(checks, rows)]
