from sqlalchemy.orm import Session

from yieldloop.design.answers import InsightRequest
from yieldloop.service.answers.schemas import NewPredictions
from yieldloop.service.campaigns import plans
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.jobs import actions as jobs
from yieldloop.service.jobs.schemas import Accepted


def request_predictions(session: Session, campaign_id: str, new: NewPredictions) -> Accepted:
    conditions = plans.load(session, Campaign.find(session, campaign_id).plan_id).check_each(new.conditions)
    return Accepted(id=jobs.enqueue(session, "predict", {"campaign_id": campaign_id, "conditions": conditions}).id)


def request_insights(session: Session, campaign_id: str, new: InsightRequest) -> Accepted:
    asked = {"campaign_id": Campaign.find(session, campaign_id).id, "question": new.model_dump()}
    return Accepted(id=jobs.enqueue(session, "explain", asked).id)
