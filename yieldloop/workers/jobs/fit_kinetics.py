"""Fit a kinetics model, and put it in the registry under the job's id."""

from sqlalchemy.orm import Session

from yieldloop.kinetics.model import KineticsModel
from yieldloop.service.jobs.tables import Job
from yieldloop.service.models import actions as models
from yieldloop.service.store.database import Store
from yieldloop.service.store.tables import Document
from yieldloop.workers.running import Commit


def compute(store: Store, job: Job) -> Commit:
    assert job.request
    model = KineticsModel.fit(**job.request)
    summary, content, substrates = model.summary, model.to_bytes(), list(model.experience.substrates)
    description = summary.name or f"{summary.method}, on {summary.measurements} rates at {summary.temperature_k:g} K."

    def register(session: Session) -> Document:
        models.add(session, id=job.id, kind="kinetics", content=content, description=description, trained_on=substrates)
        return summary.model_dump()

    return register
