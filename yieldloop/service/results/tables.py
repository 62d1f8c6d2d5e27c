from datetime import datetime

from sqlalchemy import ForeignKey, ForeignKeyConstraint, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from yieldloop.service.experiments.tables import Experiment, experiment_id
from yieldloop.service.keys.tables import Key
from yieldloop.service.store.tables import Document, Table, now


class Result(Table):
    """Never changed or deleted. An experiment's latest result supersedes its earlier ones."""

    __tablename__ = "results"
    __table_args__ = (
        ForeignKeyConstraint(["campaign_id", "experiment_number"], ["experiments.campaign_id", "experiments.number"]),
        Index(None, "campaign_id", "experiment_number"),
    )

    campaign_id: Mapped[str] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    experiment_number: Mapped[int]
    values: Mapped[Document | None]
    correction: Mapped[bool]
    reason: Mapped[str | None]
    references: Mapped[Document]
    notes: Mapped[str | None]
    key_id: Mapped[str] = mapped_column(ForeignKey("keys.id"))
    created_at: Mapped[datetime] = mapped_column(default=now)

    experiment: Mapped[Experiment] = relationship()  # has a new experiment inserted before its result
    key: Mapped[Key] = relationship()

    @property
    def experiment_id(self) -> str:
        return experiment_id(self.campaign_id, self.experiment_number)

    @property
    def posted_by(self) -> str:
        return self.key.name
