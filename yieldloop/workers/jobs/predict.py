"""Predict what some conditions of a campaign would give."""

from yieldloop.answers.predictions import predict
from yieldloop.service.jobs.tables import Job
from yieldloop.service.store.database import Store
from yieldloop.workers import registry
from yieldloop.workers.running import Commit


def compute(store: Store, job: Job) -> Commit:
    assert job.request
    _, snapshot, knowledge = registry.present(store, job.request["campaign_id"])
    forecasts = predict(snapshot, snapshot.plan.check_each(job.request["conditions"]), knowledge)
    return lambda _: {"predictions": [forecast.model_dump() for forecast in forecasts]}
