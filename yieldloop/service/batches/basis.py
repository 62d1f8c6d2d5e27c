"""From the store to a snapshot, by way of a basis: as results are only appended, an old basis still gives its own."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from yieldloop import snapshot
from yieldloop.service.batches.schemas import Basis
from yieldloop.service.campaigns import plans
from yieldloop.service.campaigns.relatives import relatives
from yieldloop.service.campaigns.schemas import Bookmark
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.models.actions import current_ids
from yieldloop.service.results.tables import Result


def present_basis(session: Session, campaign: Campaign) -> Basis:
    plan = plans.load(session, campaign.plan_id)
    return Basis(
        **dict(Bookmark.model_validate(campaign)),
        models=current_ids(session),
        history=relatives(session, campaign) if plan.strategy == "hdo" else {},
        seed=plan.seed,
    )


def snapshot_at(session: Session, campaign_id: str, bookmark: Bookmark) -> snapshot.Snapshot:
    started = session.execute(
        select(Experiment.number, Experiment.conditions)
        .where(Experiment.campaign_id == campaign_id, Experiment.number <= bookmark.last_experiment)
        .order_by(Experiment.number)
    ).all()
    posted = session.execute(
        select(Result.experiment_number, Result.values)
        .where(Result.campaign_id == campaign_id, Result.number <= bookmark.last_result)
        .order_by(Result.number)
    )
    latest = {number: values for number, values in posted if values}
    return snapshot.Snapshot(
        plans.load(session, bookmark.plan_id),
        results=[snapshot.Result(conditions, latest[number]) for number, conditions in started if number in latest],
        running=[conditions for number, conditions in started if number not in latest],
    )
