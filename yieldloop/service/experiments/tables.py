from datetime import datetime
from typing import Literal

from sqlalchemy import Double, ForeignKey, Index, Text, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from yieldloop.service.store.tables import Document, Table, now

ExperimentStatus = Literal["running", "measured"]


class Experiment(Table):
    """Its status, values and references sum up its results."""

    __tablename__ = "experiments"
    __table_args__ = (
        UniqueConstraint("campaign_id", "reservation"),
        Index(None, "campaign_id", "shortfall", "number"),
        Index(None, "campaign_id", "status", "number"),
    )

    campaign_id: Mapped[str] = mapped_column(ForeignKey("campaigns.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    batch_id: Mapped[str | None] = mapped_column(ForeignKey("batches.id"), index=True)
    conditions: Mapped[Document]
    fingerprint: Mapped[str]  # of the conditions
    # The fingerprint again, if it was suggested. Being unique, it keeps a condition from going to two robots.
    reservation: Mapped[str | None]
    in_space: Mapped[bool]
    predicted: Mapped[Document | None]
    scores: Mapped[Document | None]

    status: Mapped[ExperimentStatus] = mapped_column(Text)
    values: Mapped[Document | None]
    shortfall: Mapped[float | None] = mapped_column(Double)  # minus the merit: the best comes first in the index
    references: Mapped[Document] = mapped_column(default=dict)
    notes: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def id(self) -> str:
        return experiment_id(self.campaign_id, self.number)


def experiment_id(campaign_id: str, number: int) -> str:
    return f"{campaign_id}.{number}"


def number_in(campaign_id: str, experiment_id: str) -> int:
    """The number in an experiment's id; 0, which none has, if the id is not of this campaign."""
    campaign, _, number = experiment_id.rpartition(".")
    return int(number) if campaign == campaign_id and number.isdecimal() and len(number) < 10 else 0
