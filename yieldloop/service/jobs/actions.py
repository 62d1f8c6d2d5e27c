"""A job's life. A claim is the job's count of attempts: once another worker claims it, the first can do nothing."""

from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from sqlalchemy import ColumnElement, or_, select, update
from sqlalchemy.orm import Session

from yieldloop.service.jobs.schemas import Work
from yieldloop.service.jobs.tables import Job, JobKind
from yieldloop.service.refusals import NotFound
from yieldloop.service.store.tables import Document, now

W = TypeVar("W", bound=Work)


class Overtaken(Exception):
    """What a job computed is out of date, and has to be computed again."""


def enqueue(session: Session, kind: JobKind, request: Document | None = None) -> Job:
    job = Job(kind=kind, request=request)
    session.add(job)
    session.flush()
    return job


def _unclaimed() -> ColumnElement[bool]:
    return (Job.status == "pending") & or_(Job.leased_until.is_(None), Job.leased_until < now())


def _held(job: Job) -> ColumnElement[bool]:
    return (Job.id == job.id) & (Job.attempts == job.attempts) & (Job.status == "pending")


def claim(session: Session, job_id: str, lease: timedelta) -> Job | None:
    """The job, unless it has ended or another worker holds it."""
    claiming = update(Job).where(Job.id == job_id, _unclaimed())
    return session.scalar(claiming.values(attempts=Job.attempts + 1, leased_until=now() + lease).returning(Job))


def renew(session: Session, job: Job, lease: timedelta) -> None:
    session.execute(update(Job).where(_held(job)).values(leased_until=now() + lease))


def finish(session: Session, job: Job) -> Job | None:
    """The job's row, now ready, if the claim still holds. Store the job's effects in the same transaction."""
    return session.scalar(update(Job).where(_held(job)).values(status="ready", ended_at=now()).returning(Job))


def fail(session: Session, job: Job, reason: str, *, refused: bool = False) -> None:
    session.execute(
        update(Job).where(_held(job)).values(status="failed", reason=reason, refused=refused, ended_at=now())
    )


def withdraw(session: Session, job_id: str, reason: str) -> None:
    """End it, if it has not ended. A worker that holds it then has nothing to finish."""
    pending = update(Job).where(Job.id == job_id, Job.status == "pending")
    session.execute(pending.values(status="failed", reason=reason, refused=True, ended_at=now()))


def overdue(session: Session, patience: timedelta) -> list[tuple[str, JobKind]]:
    """The jobs that nobody works on, though their doorbell rang a while ago. They count as rung again."""
    ringing = update(Job).where(_unclaimed(), Job.rung_at < now() - patience).values(rung_at=now())
    return [
        (job_id, kind) for _, job_id, kind in sorted(session.execute(ringing.returning(Job.serial, Job.id, Job.kind)))
    ]


def has_ended(session: Session, job_id: str) -> bool:
    return session.scalar(select(Job.status).where(Job.id == job_id)) != "pending"


def outcome_as(view: type[W], kind: JobKind) -> Callable[[Session, str], W]:
    """The action that reads a resource which is no more than a job and its outcome."""

    def read(session: Session, job_id: str) -> W:
        job = Job.find(session, job_id)
        if job.kind != kind:
            raise NotFound(f"Job {job_id!r} is of another kind: {job.kind}.")
        return view.model_validate(job)

    return read
