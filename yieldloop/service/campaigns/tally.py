"""A campaign's progress, kept on its own row so that summaries and lists cost the same at any size."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from yieldloop.progress import Progress
from yieldloop.service.campaigns import plans
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.store.tables import now


def progress(session: Session, campaign: Campaign) -> Progress:
    plan, covered = plans.load(session, campaign.plan_id), campaign.last_experiment
    if covered >= plan.size:  # only then can the exact count matter
        counting = select(func.count(Experiment.fingerprint.distinct()))
        covered = session.scalars(
            counting.where(Experiment.campaign_id == campaign.id, Experiment.in_space, Experiment.settled)
        ).one()
    return Progress(
        plan, campaign.measured, campaign.running, covered, campaign.best and campaign.best["values"], campaign.hold
    )


def refresh(session: Session, campaign: Campaign) -> None:
    """Call it last in any transaction that changes the campaign's experiments."""
    ranked = select(Experiment).where(Experiment.campaign_id == campaign.id, Experiment.shortfall.is_not(None))
    best = session.scalar(ranked.order_by(Experiment.shortfall, Experiment.number).limit(1))
    campaign.best = {"experiment_id": best.id, "conditions": best.conditions, "values": best.values} if best else None
    state = progress(session, campaign)
    campaign.status, campaign.reason, campaign.updated_at = campaign.hold or state.status, state.reason, now()
