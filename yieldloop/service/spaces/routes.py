from typing import Annotated

from fastapi import APIRouter, Body, Response

from yieldloop.service.campaigns.examples import FACTORS
from yieldloop.service.http.calls import CHEMISTS, READERS, Call, Post, called_by, posted_by
from yieldloop.service.http.paging import Page, Paged
from yieldloop.service.http.schemas import PathId
from yieldloop.service.spaces import actions
from yieldloop.service.spaces.schemas import NewSpace, SpaceSummary, SpaceView

router = APIRouter(prefix="/spaces", tags=["Search spaces"])


@router.post("", status_code=201, response_model=SpaceView)
def create_space(
    new: Annotated[NewSpace, Body(examples=[{"name": "Suzuki kit", "factors": FACTORS}])],
    post: Annotated[Post, posted_by(CHEMISTS)],
) -> Response:
    """Keep factors for use again. A campaign that gives the space's id as `space_id` starts from a copy."""
    return post.answer(actions.create, new, post.caller)


@router.get("")
def list_spaces(paging: Paged, call: Annotated[Call, called_by(READERS)]) -> Page[SpaceSummary]:
    return call.read(actions.page, paging)


@router.get("/{space_id}")
def get_space(space_id: PathId, call: Annotated[Call, called_by(READERS)]) -> SpaceView:
    return call.read(actions.view, space_id)
