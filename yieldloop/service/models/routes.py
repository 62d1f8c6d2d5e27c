from typing import Annotated

from fastapi import APIRouter, Response

from yieldloop.service.http.calls import ADMINS, READERS, Call, Post, called_by, posted_by
from yieldloop.service.http.paging import Page, Paged
from yieldloop.service.http.schemas import PathId
from yieldloop.service.models import actions
from yieldloop.service.models.schemas import ModelView

router = APIRouter(prefix="/models", tags=["Models"])


@router.get("")
def list_models(paging: Paged, call: Annotated[Call, called_by(READERS)]) -> Page[ModelView]:
    """Every version, with its score beside that of the model it was up against."""
    return call.read(actions.page, paging)


@router.get("/{model_id}")
def get_model(model_id: PathId, call: Annotated[Call, called_by(READERS)]) -> ModelView:
    return call.read(actions.view, model_id)


@router.post("/{model_id}/promotion", response_model=ModelView)
def promote_model(model_id: PathId, post: Annotated[Post, posted_by(ADMINS)]) -> Response:
    """Make it current, from the next batch on. To roll back, promote an earlier one."""
    return post.answer(actions.promote, model_id, status=200)
