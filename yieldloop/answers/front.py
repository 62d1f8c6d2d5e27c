"""The Pareto front."""

import numpy as np

from yieldloop.design.answers import Measurement
from yieldloop.snapshot import Snapshot


def front(snapshot: Snapshot) -> list[Measurement]:
    """Of the results that have all their values and keep all bounds; the best by the first objective first."""
    plan = snapshot.plan
    whole = [r for r in snapshot.results if len(r.values) == len(plan.objectives) and plan.merit(r.values) is not None]
    aims = [objective for objective in plan.objectives if objective.goal != "bound"]
    merits = np.array([[each.merit(r.values[each.name]) for each in aims] for r in whole]).reshape(-1, len(aims))
    left, kept = np.lexsort(-merits.T[::-1]), []
    while len(left):
        kept.append(whole[left[0]])
        left = left[(merits[left] > merits[left[0]]).any(axis=1)]
    return [Measurement(**vars(result)) for result in kept]
