"""What a reaction's measured yields say about each reagent that was tried."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yieldloop.mpnn.examples import Example

# In points of yield. Below this spread a plate is mostly noise, and its differences are not blown up to full size.
_LEAST_SPREAD = 5.0
_SHRINKAGE = 0.3


@dataclass(frozen=True)
class Effect:
    condition_type: str
    structure: str
    size: float  # in standard deviations of this reaction's yields
    certainty: float  # from 0 to 1, growing with the number of results


def reagent_effects(results: Sequence[Example]) -> list[Effect]:
    """Fit yield as a sum over the reagents used, for results of one reaction that all have a yield.

    Plain means would mislead: an optimiser tries its favourite base mostly with its favourite ligand.
    """
    used = [[(kind, structure) for kind, known in result.reagents.items() for structure in known] for result in results]
    columns = {reagent: column for column, reagent in enumerate(sorted(set().union(*used)))}
    design = np.zeros((len(results), len(columns)))
    for row, reagents in enumerate(used):
        design[row, [columns[reagent] for reagent in reagents]] = 1
    counts = design.sum(axis=0)
    design -= design.mean(axis=0)
    yields = np.array([result.yield_percent for result in results], dtype=float)
    standardised = (yields - yields.mean()) / max(yields.std(), _LEAST_SPREAD)
    sizes = np.linalg.solve(design.T @ design + _SHRINKAGE * np.eye(len(columns)), design.T @ standardised)
    return [
        Effect(*reagent, size=float(size), certainty=float(count / (count + 1)))
        for reagent, size, count in zip(columns, sizes, counts, strict=True)
        if count < len(results)  # a reagent that was in every well has shown nothing
    ]
