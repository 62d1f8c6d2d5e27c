from datetime import datetime
from typing import Literal

from sqlalchemy import Double, ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from yieldloop.service.store.tables import Resource

ModelKind = Literal["ranker", "prior"]  # of which one is current
StoredKind = ModelKind | Literal["kinetics"]  # a kinetics model is used by naming it


class Model(Resource):
    __tablename__ = "models"
    noun = "model"

    kind: Mapped[StoredKind] = mapped_column(Text)
    content: Mapped[bytes | None] = mapped_column(deferred=True)  # safetensors; None for the one in the package
    # What it was fine-tuned from. Retraining always starts there, so that a corrected result is truly forgotten.
    base_id: Mapped[str | None] = mapped_column(ForeignKey("models.id"))
    trained_on: Mapped[list[str]] = mapped_column(default=list, deferred=True)  # the lab's products, or substrates
    description: Mapped[str]
    score: Mapped[float | None] = mapped_column(Double)
    rival_id: Mapped[str | None] = mapped_column(ForeignKey("models.id"))
    rival_score: Mapped[float | None] = mapped_column(Double)
    # Its kind, while it is that kind's current model. Being unique, it lets there be only one.
    current_of: Mapped[str | None] = mapped_column(unique=True)
    promoted_at: Mapped[datetime | None]

    @property
    def current(self) -> bool:
        return self.current_of is not None
