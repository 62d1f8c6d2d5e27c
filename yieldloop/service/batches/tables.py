from datetime import datetime
from typing import Literal, Self

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship

from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.jobs.tables import Job, JobStatus
from yieldloop.service.refusals import NotFound
from yieldloop.service.store.tables import Document, Resource

BatchStatus = Literal[JobStatus, "cancelled", "expired"]


class Batch(Resource):
    __tablename__ = "batches"
    __table_args__ = (Index(None, "campaign_id", "serial"),)
    noun = "batch"

    id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), unique=True, sort_order=-1)
    campaign_id: Mapped[str] = mapped_column(ForeignKey("campaigns.id"))
    key_id: Mapped[str | None] = mapped_column(ForeignKey("keys.id"))  # None from the command line
    size: Mapped[int]
    fixed: Mapped[Document]
    explanation: Mapped[str | None]
    details: Mapped[Document | None]
    basis: Mapped[Document | None]  # a `Basis`
    held: Mapped[bool] = mapped_column(default=False)  # from robots, until a chemist approves it
    approved_by: Mapped[str | None]
    expires_at: Mapped[datetime | None] = mapped_column(index=True)
    ended: Mapped[Literal["cancelled", "expired"] | None] = mapped_column(Text)
    ended_because: Mapped[str | None]

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)
    experiments: Mapped[list[Experiment]] = relationship(order_by=Experiment.number, viewonly=True)

    @classmethod
    def find_in(cls, session: Session, campaign_id: str, id: str) -> Self:
        batch = cls.find(session, id)
        if batch.campaign_id != campaign_id:
            raise NotFound(f"There is no batch {id!r} in the campaign {campaign_id!r}.")
        return batch

    @property
    def status(self) -> BatchStatus:
        """One that ends while it is held has failed, for the robot that waits for it."""
        if self.held:
            return "failed" if self.ended else "pending"
        return self.ended or self.job.status

    @property
    def reason(self) -> str | None:
        return self.ended_because or ("It waits for a chemist's approval." if self.held else self.job.reason)

    @property
    def refused(self) -> bool:
        return self.job.refused or bool(self.held and self.ended)
