from datetime import datetime
from typing import Annotated, Any

from pydantic import ConfigDict, Discriminator, Field, StrictBool, Tag

from yieldloop.design.base import Frozen, Name
from yieldloop.design.factors import Factor, Setting
from yieldloop.design.objectives import Objective, Values
from yieldloop.design.plan import Brief, Plan, StrategyName, StrategySettings
from yieldloop.design.rows import Conditions
from yieldloop.progress import Status
from yieldloop.service.http.schemas import Id, View


class Labels(Frozen):
    name: Name
    id: Annotated[Id, Field(max_length=64)] | None = None
    """An id of your own, such as a notebook page. If absent, one is made."""
    learn_from: list[Id] | None = Field(default=None, max_length=1000)
    """The campaigns to learn from. If absent, the whole lab; if empty, none."""
    practice: StrictBool = False
    """Its results are simulated: only a campaign that names it in `learn_from` learns from them."""


class NewCampaign(Plan, Labels):
    """A campaign with factors of its own."""


class NewCampaignInSpace(Brief, Labels):
    """A campaign in a search space that was kept."""

    space_id: Id


def _form(body: Any) -> str:
    return "<in space>" if isinstance(body, dict) and "space_id" in body else "<own factors>"


CampaignRequest = Annotated[
    Annotated[NewCampaign, Tag("<own factors>")] | Annotated[NewCampaignInSpace, Tag("<in space>")],
    Discriminator(_form),
]


class Bookmark(View):
    """A campaign at one moment."""

    model_config = ConfigDict(frozen=True)

    plan_id: str
    last_experiment: int
    last_result: int


class Best(View):
    experiment_id: str
    conditions: Conditions
    values: Values


class CampaignSummary(View):
    id: str
    name: str
    status: Status
    reason: str | None
    """Why no batch can be had now, if none can."""
    practice: bool
    measured: int
    running: int
    best: Best | None
    created_at: datetime
    updated_at: datetime


class CampaignView(CampaignSummary):
    size: int
    """How many conditions the space holds."""
    reaction_smiles: str | None
    factors: tuple[Factor, ...]
    fixed: dict[str, Setting]
    objectives: tuple[Objective, ...]
    strategy: StrategyName
    settings: StrategySettings
    target: float | None
    budget: int | None
    favoured: dict[str, tuple[Setting, ...]]
    start_from: Conditions | None
    seed: int
    learn_from: list[str] | None
