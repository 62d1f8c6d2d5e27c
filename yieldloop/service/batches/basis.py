"""From the store to a snapshot, by way of a basis: as results are only appended, an old basis still gives its own."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from yieldloop import snapshot
from yieldloop.service.batches.schemas import Basis
from yieldloop.service.campaigns import plans
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.results.tables import Result


def present_basis(session: Session, campaign: Campaign) -> Basis:
    return Basis(
        plan_id=campaign.plan_id,
        last_experiment=campaign.last_experiment,
        last_result=campaign.last_result,
        seed=plans.load(session, campaign.plan_id).seed,
    )


def snapshot_at(session: Session, campaign_id: str, basis: Basis) -> snapshot.Snapshot:
    started = session.execute(
        select(Experiment.number, Experiment.conditions)
        .where(Experiment.campaign_id == campaign_id, Experiment.number <= basis.last_experiment)
        .order_by(Experiment.number)
    ).all()
    posted = session.execute(
        select(Result.experiment_number, Result.values)
        .where(Result.campaign_id == campaign_id, Result.number <= basis.last_result)
        .order_by(Result.number)
    )
    latest = {number: values for number, values in posted if values}
    return snapshot.Snapshot(
        plans.load(session, basis.plan_id),
        results=[snapshot.Result(conditions, latest[number]) for number, conditions in started if number in latest],
        running=[conditions for number, conditions in started if number not in latest],
    )
