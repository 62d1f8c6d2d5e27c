from datetime import datetime

from yieldloop.service.http.schemas import View
from yieldloop.service.models.tables import StoredKind


class ModelView(View):
    id: str
    kind: StoredKind
    current: bool
    description: str
    score: float | None
    """How well it ranks held-out campaigns: Spearman's correlation with their results."""
    rival_id: str | None
    """The model that was current when this one was trained. Promote it to roll back."""
    rival_score: float | None
    created_at: datetime
    promoted_at: datetime | None
