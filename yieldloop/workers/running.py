"""Running one job, the same way under either runner: claim it, compute outside any transaction, commit in one."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from importlib import import_module

from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.orm import Session

from yieldloop.errors import CampaignOver, InvalidInput
from yieldloop.service.jobs import actions as jobs
from yieldloop.service.jobs.tables import Job
from yieldloop.service.settings import Settings
from yieldloop.service.store.database import Store
from yieldloop.service.store.tables import Document

MAX_ATTEMPTS = 3
log = logging.getLogger(__name__)

# Each kind of job is a module with a `compute` function. What that returns stores the job's effects.
Commit = Callable[[Session], Document | None]
Compute = Callable[[Store, Job], Commit]


def run_job(store: Store, settings: Settings, job_id: str) -> None:
    """Safe to call any number of times for one job, from any number of workers."""
    lease = timedelta(seconds=settings.lease_seconds)
    try:
        with store.writing() as session:
            job = jobs.claim(session, job_id, lease)
        if job:
            with _renewing(store, job, lease):
                _attempt(store, job)
    except (OperationalError, PoolTimeout):
        log.warning("The store is unavailable; job %s will be tried again.", job_id)


def _attempt(store: Store, job: Job) -> None:
    if job.attempts > MAX_ATTEMPTS:
        return _fail(store, job, f"A worker stopped while running it, {MAX_ATTEMPTS} times.")
    try:
        _compute_and_commit(store, job)
    except (CampaignOver, InvalidInput) as error:
        _fail(store, job, str(error), refused=True)
    except (OperationalError, PoolTimeout):
        raise
    except Exception as error:
        log.exception("Job %s failed.", job.id)
        _fail(store, job, f"The job failed with {type(error).__name__}. The worker's log says more.")


def _compute_and_commit(store: Store, job: Job) -> None:
    compute: Compute = import_module(f"yieldloop.workers.jobs.{job.kind}").compute
    while True:  # a job is overtaken only by work that did finish, so the lab as a whole always gets on
        commit = compute(store, job)
        with suppress(jobs.Overtaken), store.writing() as session:
            if finished := jobs.finish(session, job):
                finished.outcome = commit(session)
            return


def _fail(store: Store, job: Job, reason: str, *, refused: bool = False) -> None:
    with store.writing() as session:
        jobs.fail(session, job, reason, refused=refused)


@contextmanager
def _renewing(store: Store, job: Job, lease: timedelta) -> Iterator[None]:
    """Keep the lease alive for as long as this process is."""
    ended = threading.Event()

    def renew() -> None:
        while not ended.wait(lease.total_seconds() / 4):
            with suppress(OperationalError, PoolTimeout), store.writing() as session:
                jobs.renew(session, job, lease)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        ended.set()
