from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from yieldloop.design.plan import Plan
from yieldloop.errors import Faults
from yieldloop.service.campaigns import plans, tally
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.experiments import actions as experiments
from yieldloop.service.experiments.tables import Experiment, number_in
from yieldloop.service.http.paging import Page, Paging
from yieldloop.service.keys.tables import Key
from yieldloop.service.refusals import Conflict
from yieldloop.service.results.checking import Checked, check
from yieldloop.service.results.schemas import NewResults, Receipt, Receipts, ResultView
from yieldloop.service.results.tables import Result


def record(session: Session, campaign_id: str, new: NewResults, caller: Key) -> Receipts:
    """Store all of the results, or none."""
    campaign = Campaign.find(session, campaign_id, lock=True)
    plan = plans.load(session, campaign.plan_id)
    results = check(session, campaign.id, plan, new.results)
    _place(session, campaign, plan, results)
    clashes, receipts = Faults(), []
    for position, result in enumerate(results):
        experiment = result.experiment
        assert experiment
        if experiment.values == result.values:
            receipts.append(Receipt(experiment_id=experiment.id, effect="unchanged"))
        elif experiment.values is None or result.posted.correction:
            effect = "recorded" if experiment.values is None else "corrected"
            receipts.append(Receipt(experiment_id=experiment.id, effect=effect))
            session.add(_append(campaign, plan, experiment, result, caller))
        else:
            clashes.add(f"Experiment {experiment.id} has {experiment.values} already.", "results", position, "values")
    if clashes.found:
        advice = 'To replace them, add `"correction": true` and a `reason`; to add a replicate, post its `conditions`.'
        raise Conflict(f"{clashes.found[0].message} {advice}", *clashes.found)
    tally.refresh(session, campaign)
    return Receipts(results=receipts, campaign_status=campaign.status)


def _place(session: Session, campaign: Campaign, plan: Plan, results: Sequence[Checked]) -> None:
    """Give each result that came by its conditions a running experiment that has them, or else a new one."""
    loose = [result for result in results if result.experiment is None]
    if not loose:
        return
    named, waiting = {result.experiment for result in results}, defaultdict(list)
    running = select(Experiment).where(Experiment.campaign_id == campaign.id, Experiment.status == "running")
    for experiment in session.scalars(running.order_by(Experiment.number.desc())):
        if experiment not in named:
            waiting[experiment.fingerprint].append(experiment)
    for result in loose:
        if matches := waiting.get(experiments.fingerprint(result.conditions)):
            result.experiment = matches.pop()
    loose = [result for result in loose if result.experiment is None]
    started = experiments.start(session, campaign, plan, [result.conditions for result in loose])
    for result, experiment in zip(loose, started, strict=True):
        result.experiment = experiment


def _append(campaign: Campaign, plan: Plan, experiment: Experiment, result: Checked, caller: Key) -> Result:
    if experiment.status == "running":
        campaign.running, campaign.measured = campaign.running - 1, campaign.measured + 1
    campaign.last_result += 1
    experiment.status, experiment.values, experiment.shortfall = "measured", result.values, -plan.merit(result.values)
    experiments.add_annotations(experiment, result.posted)
    return Result(
        campaign_id=campaign.id,
        number=campaign.last_result,
        experiment_number=experiment.number,
        values=result.values,
        key_id=caller.id,
        **result.posted.model_dump(include={"correction", "reason", "references", "notes"}),
    )


def page(session: Session, campaign_id: str, paging: Paging, experiment_id: str | None) -> Page[ResultView]:
    query = select(Result).where(Result.campaign_id == Campaign.find(session, campaign_id).id)
    if experiment_id:
        query = query.where(Result.experiment_number == number_in(campaign_id, experiment_id))
    return paging.page(session, query.options(joinedload(Result.key)), Result.number, ResultView)
