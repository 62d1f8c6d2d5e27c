"""A job's life, in this process, where the clock and the faults can be chosen."""

from contextlib import closing
from datetime import timedelta

import pytest

from yieldloop.service.jobs import actions as jobs
from yieldloop.service.jobs.tables import Job
from yieldloop.service.lab import Lab
from yieldloop.service.settings import Settings
from yieldloop.service.store.database import Store
from yieldloop.service.store.schema import migrate
from yieldloop.workers.running import MAX_ATTEMPTS, run_job

LAPSED, LONG = timedelta(seconds=-1), timedelta(hours=1)


@pytest.fixture
def lab(tmp_path):
    settings = Settings(data_dir=tmp_path, database_url=None, broker_url=None)
    with closing(Store(settings)) as store:
        migrate(store)
        yield Lab(settings, store, lambda *_: None)


def act(lab, action, *arguments):
    with lab.store.writing() as session:
        return action(session, *arguments)


def test_a_job_has_one_worker_at_a_time_and_a_lapsed_one_cannot_finish(lab):
    job_id = act(lab, jobs.enqueue, "suggest").id
    stalled = act(lab, jobs.claim, job_id, LAPSED)
    second = act(lab, jobs.claim, job_id, LONG)
    assert act(lab, jobs.claim, job_id, LONG) is None
    assert act(lab, jobs.overdue, LAPSED) == []
    assert act(lab, jobs.finish, stalled) is None
    assert act(lab, jobs.finish, second).status == "ready"


def test_a_job_that_keeps_killing_workers_fails(lab):
    job_id = act(lab, jobs.enqueue, "suggest").id
    for _ in range(MAX_ATTEMPTS):
        act(lab, jobs.claim, job_id, LAPSED)
    assert act(lab, jobs.overdue, LAPSED) == [(job_id, "suggest")]
    run_job(lab.store, lab.settings, job_id)
    assert "worker stopped" in act(lab, Job.find, job_id).reason


def test_a_job_that_raises_fails_with_a_reason(lab):
    job_id = act(lab, jobs.enqueue, "suggest").id  # with no batch to fill
    run_job(lab.store, lab.settings, job_id)
    job = act(lab, Job.find, job_id)
    assert (job.status, job.refused) == ("failed", False)
    assert "failed with" in job.reason
