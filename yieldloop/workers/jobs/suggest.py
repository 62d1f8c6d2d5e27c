"""Fill a batch."""

from functools import partial

from yieldloop.service.batches import actions as batches
from yieldloop.service.batches.basis import present_basis, snapshot_at
from yieldloop.service.batches.tables import Batch
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.jobs.tables import Job
from yieldloop.service.store.database import Store
from yieldloop.strategies.suggest import suggest
from yieldloop.workers import registry
from yieldloop.workers.running import Commit


def compute(store: Store, job: Job) -> Commit:
    with store.reading() as session:
        batch = Batch.find(session, job.id)
        basis = present_basis(session, Campaign.find(session, batch.campaign_id))
        snapshot = snapshot_at(session, batch.campaign_id, basis)
    suggested = suggest(snapshot, batch.size, basis.seed, registry.knowledge(store, basis.models, basis.history))
    return partial(batches.fill, batch_id=batch.id, basis=basis, suggested=suggested)
