"""Ranking conditions for a reaction that has no results."""

from yieldloop.chemistry.molecules import parse_reaction
from yieldloop.design.plan import Plan
from yieldloop.design.ranking import RankedConditions, RankedReagent, Ranking, RankingRequest
from yieldloop.knowledge import Knowledge
from yieldloop.mpnn.ranker import CONDITION_TYPES
from yieldloop.snapshot import Snapshot
from yieldloop.strategies.suggest import suggest


def rank(request: RankingRequest, knowledge: Knowledge | None = None) -> Ranking:
    knowledge, reaction = knowledge or Knowledge(), parse_reaction(request.reaction_smiles)
    reagents = {
        kind: [
            RankedReagent(name=each.name, smiles=each.smiles or None, probability=round(each.probability, 4))
            for each in knowledge.ranker().best(reaction, kind, request.count)
        ]
        for kind in CONDITION_TYPES
    }
    if request.space is None:
        return Ranking(reagents=reagents)
    plan = Plan(**dict(request.space), reaction_smiles=request.reaction_smiles, strategy="mpnn")
    batch = suggest(Snapshot(plan), request.count, plan.seed, knowledge)
    best = [
        RankedConditions(conditions=each.conditions, priority=round(each.scores["network"], 4))
        for each in batch.experiments
    ]
    return Ranking(reagents=reagents, combinations=best, outside_vocabulary=batch.details["outside_vocabulary"])
