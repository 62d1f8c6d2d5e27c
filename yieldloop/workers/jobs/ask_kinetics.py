"""Answer a question with a kinetics model."""

from yieldloop.kinetics.model import KineticsModel
from yieldloop.service.jobs.tables import Job
from yieldloop.service.store.database import Store
from yieldloop.workers import registry
from yieldloop.workers.running import Commit


def compute(store: Store, job: Job) -> Commit:
    assert job.request
    model_id = job.request["model_id"]
    answer = registry.load(store, KineticsModel, model_id).ask(**job.request["question"])
    return lambda _: answer.model_dump() | {"model_id": model_id}
