"""Drawing conditions from a grid of any size."""

from collections.abc import Sequence

import numpy as np

from yieldloop.design.factors import Factor
from yieldloop.design.rows import Rows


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
