from sqlalchemy import select
from sqlalchemy.orm import Session

from yieldloop.design.plan import Brief, Plan
from yieldloop.errors import Faults
from yieldloop.progress import Status
from yieldloop.service.campaigns import plans
from yieldloop.service.campaigns.schemas import CampaignSummary, CampaignView, NewCampaign, NewCampaignInSpace
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.http.paging import Page, Paging
from yieldloop.service.keys.tables import Key
from yieldloop.service.refusals import Conflict
from yieldloop.service.spaces.tables import Space
from yieldloop.service.store.database import insert_if_new
from yieldloop.service.store.tables import new_id


def create(session: Session, new: NewCampaign | NewCampaignInSpace, caller: Key) -> CampaignView:
    _check_references(session, new)
    if isinstance(new, NewCampaign):
        plan = Plan.model_construct(**{name: getattr(new, name) for name in Plan.model_fields})
    else:
        plan = Plan(**new.model_dump(include=set(Brief.model_fields)), **Space.find(session, new.space_id).definition)
    labels = {"id": new.id or new_id(), "name": new.name, "practice": new.practice, "learn_from": new.learn_from}
    if not insert_if_new(session, Campaign, **labels, plan_id=plans.save(session, plan), key_id=caller.id):
        raise Conflict(f"There is a campaign {new.id!r} already. Carry on with it, or choose another `id`.")
    return view(session, str(labels["id"]))


def _check_references(session: Session, new: NewCampaign | NewCampaignInSpace) -> None:
    faults = Faults()
    if new.learn_from:
        known = set(session.scalars(select(Campaign.id).where(Campaign.id.in_(new.learn_from))))
        for position, campaign_id in enumerate(new.learn_from):
            if campaign_id not in known:
                faults.add(f"There is no campaign {campaign_id!r}.", "learn_from", position)
    if isinstance(new, NewCampaignInSpace) and not session.scalar(select(Space.id).where(Space.id == new.space_id)):
        faults.add(f"There is no search space {new.space_id!r}.", "space_id")
    faults.raise_any()


def view(session: Session, campaign_id: str) -> CampaignView:
    campaign = Campaign.find(session, campaign_id)
    plan = plans.load(session, campaign.plan_id)
    # The plan's parts are valid already, and checking their structures again would be slow.
    return CampaignView.model_construct(
        **dict(CampaignSummary.model_validate(campaign)), **dict(plan), size=plan.size, learn_from=campaign.learn_from
    )


def page(session: Session, paging: Paging, status: Status | None) -> Page[CampaignSummary]:
    query = select(Campaign).where(Campaign.status == status) if status else select(Campaign)
    return paging.page(session, query, Campaign.serial, CampaignSummary)
