"""A campaign's progress, kept on its own row so that summaries and lists cost the same at any size."""

from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from yieldloop.design.plan import Plan
from yieldloop.progress import Progress
from yieldloop.service.campaigns import plans
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.experiments.actions import fingerprint
from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.store.tables import now


def progress(session: Session, campaign: Campaign) -> Progress:
    plan, covered = plans.load(session, campaign.plan_id), campaign.last_experiment
    if 2 * covered >= plan.size:  # only then can the exact count matter: each covers what was planned, and what was run
        covered = _covered(session, campaign, plan)
    return Progress(
        plan, campaign.measured, campaign.running, covered, campaign.best and campaign.best["values"], campaign.hold
    )


def _covered(session: Session, campaign: Campaign, plan: Plan) -> int:
    ours = Experiment.campaign_id == campaign.id
    answered = Experiment.status.in_(("measured", "infeasible")) & (cast(Experiment.deviations, Text) != "{}")
    ran = [each.conditions for each in session.scalars(select(Experiment).where(ours, answered))]
    elsewhere = {fingerprint(each) for each, inside in zip(ran, plan.contains(plan.encode(ran)), strict=True) if inside}
    planned = select(func.count(Experiment.fingerprint.distinct())).where(ours, Experiment.in_space, Experiment.settled)
    return len(elsewhere) + session.scalars(planned.where(Experiment.fingerprint.not_in(elsewhere))).one()


def refresh(session: Session, campaign: Campaign) -> None:
    """Call it last in any transaction that changes the campaign's experiments."""
    ranked = select(Experiment).where(Experiment.campaign_id == campaign.id, Experiment.shortfall.is_not(None))
    best = session.scalar(ranked.order_by(Experiment.shortfall, Experiment.number).limit(1))
    campaign.best = {"experiment_id": best.id, "conditions": best.conditions, "values": best.values} if best else None
    state = progress(session, campaign)
    campaign.status, campaign.reason, campaign.updated_at = campaign.hold or state.status, state.reason, now()
