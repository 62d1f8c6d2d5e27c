"""How alike two substances can be expected to behave."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from yieldloop.chemistry.similarity import tanimoto
from yieldloop.chemistry.substances import Substance

Table = NDArray[np.float64]

# The shares of a substance's effect that go with each of these. The rest is its own.
BY_STRUCTURE, BY_FAMILY, BY_TRAITS = 0.3, 0.15, 0.25
TRAIT_REACH = 1.4


def likeness(these: Sequence[Substance], those: Sequence[Substance]) -> Table:
    """(these, those), and 1 for the same substance. It is a sum of kernels, so it is one too."""
    table = BY_STRUCTURE * tanimoto([each.structure for each in these], [each.structure for each in those])
    table += BY_FAMILY * _equal([each.family for each in these], [each.family for each in those])
    theirs = _by_traits(those)
    for names, (rows, points) in _by_traits(these).items():
        if names in theirs:
            columns, others = theirs[names]
            distances = np.square(points[:, None] - others[None]).sum(axis=-1)
            table[np.ix_(rows, columns)] += BY_TRAITS * np.exp(-distances / (2 * TRAIT_REACH**2))
    return np.maximum(table, _equal([each.key for each in these], [each.key for each in those]))


def _equal(these: Sequence[str | None], those: Sequence[str | None]) -> Table:
    code_of = {label: code for code, label in enumerate(these) if label}
    ours, theirs = [code_of.get(each or "", -1) for each in these], [code_of.get(each or "", -2) for each in those]
    return np.equal.outer(ours, theirs).astype(np.float64)


def _by_traits(substances: Sequence[Substance]) -> dict[tuple[str, ...], tuple[list[int], Table]]:
    """Only those with the same kinds of trait can be compared: a base's are not a phosphine's."""
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for position, each in enumerate(substances):
        if each.traits:
            groups[tuple(name for name, _ in each.traits)].append(position)
    return {
        names: (positions, np.array([[value for _, value in substances[at].traits] for at in positions]))
        for names, positions in groups.items()
    }
