"""Jobs on threads of the server's own process."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

from yieldloop.service.jobs.tables import JobKind
from yieldloop.service.lab import Lab
from yieldloop.service.settings import Settings
from yieldloop.service.store.database import Store
from yieldloop.workers.running import run_job
from yieldloop.workers.sweeping import sweep
from yieldloop.workers.warming import warm_up

SUGGESTERS = 2  # so that one large batch does not hold up every small one
log = logging.getLogger(__name__)


@contextmanager
def embedded_lab(settings: Settings, store: Store) -> Iterator[Lab]:
    """A lab that runs its own jobs until the block ends. Those left waiting are taken up at the next start."""
    suggesters, stopping = ThreadPoolExecutor(SUGGESTERS, "suggest"), threading.Event()

    def ring(job_id: str, kind: JobKind) -> Future[None]:
        return suggesters.submit(run_job, lab, job_id)

    lab = Lab(settings, store, ring)
    warm_up()
    sweeper = threading.Thread(target=_keep_sweeping, args=(lab, stopping), daemon=True)
    sweeper.start()
    try:
        yield lab
    finally:
        stopping.set()
        sweeper.join()
        suggesters.shutdown(cancel_futures=True)


def _keep_sweeping(lab: Lab, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            sweep(lab)
        except Exception:
            log.exception("A sweep failed; the next is in %g s.", lab.settings.sweep_seconds)
        stopping.wait(lab.settings.sweep_seconds)
