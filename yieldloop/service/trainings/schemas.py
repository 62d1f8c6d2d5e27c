from datetime import datetime

from yieldloop.service.http.schemas import View
from yieldloop.service.jobs.schemas import Work
from yieldloop.service.models.schemas import ModelView


class Material(View):
    """How much there is to learn from. Both only grow, so equal counts mean that nothing is new."""

    results: int
    reaction_files: int


class TrainingView(Work):
    material: Material | None = None
    skipped: bool = False
    """Nothing was new since the training before."""
    models: list[ModelView] = []
    """What it made, as of its end. One that is `current` was promoted."""


class ReactionFileView(View):
    id: str
    reactions: int
    left_out: list[str]
    created_at: datetime
