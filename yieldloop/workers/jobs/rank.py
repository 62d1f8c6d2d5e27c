"""Rank conditions for a reaction."""

from yieldloop.design.ranking import RankingRequest
from yieldloop.ranking import rank
from yieldloop.service.jobs.tables import Job
from yieldloop.service.models.actions import current_ids
from yieldloop.service.store.database import Store
from yieldloop.workers import registry
from yieldloop.workers.running import Commit


def compute(store: Store, job: Job) -> Commit:
    with store.reading() as session:
        models = current_ids(session)
    ranking = rank(RankingRequest.model_validate(job.request), registry.knowledge(store, models))
    return lambda _: ranking.model_dump() | {"model_id": models["ranker"]}
