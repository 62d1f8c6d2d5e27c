from typing import Annotated

from fastapi import APIRouter, Body, Response

from yieldloop.progress import Status
from yieldloop.service.campaigns import actions
from yieldloop.service.campaigns.examples import CAMPAIGNS
from yieldloop.service.campaigns.schemas import CampaignRequest, CampaignSummary, CampaignView
from yieldloop.service.http.calls import CHEMISTS, READERS, Call, Post, called_by, posted_by
from yieldloop.service.http.paging import Page, Paged
from yieldloop.service.http.schemas import CampaignId

router = APIRouter(prefix="/campaigns", tags=["Campaigns"])


@router.post("", status_code=201, response_model=CampaignView)
def create_campaign(
    new: Annotated[CampaignRequest, Body(openapi_examples=CAMPAIGNS)], post: Annotated[Post, posted_by(CHEMISTS)]
) -> Response:
    """**Step 1.** Describe a reaction and the conditions worth trying. The answer shows each structure, role and unit
    as it was understood.
    """
    return post.answer(actions.create, new, post.caller)


@router.get("")
def list_campaigns(
    paging: Paged, call: Annotated[Call, called_by(READERS)], status: Status | None = None
) -> Page[CampaignSummary]:
    return call.read(actions.page, paging, status)


@router.get("/{campaign_id}")
def get_campaign(campaign_id: CampaignId, call: Annotated[Call, called_by(READERS)]) -> CampaignView:
    """**Step 4.** The best result so far, the progress and the status. While it is `active`, go back to step 2."""
    return call.read(actions.view, campaign_id)
