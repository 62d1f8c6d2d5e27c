"""Say what a campaign's results mean."""

from yieldloop.answers.insights import insights
from yieldloop.design.answers import InsightRequest
from yieldloop.service.jobs.tables import Job
from yieldloop.service.store.database import Store
from yieldloop.workers import registry
from yieldloop.workers.running import Commit


def compute(store: Store, job: Job) -> Commit:
    assert job.request
    _, snapshot, knowledge = registry.present(store, job.request["campaign_id"])
    found = insights(snapshot, InsightRequest(**job.request["question"]), knowledge)
    return lambda _: found.model_dump()
