from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.jobs.tables import Job, JobStatus
from yieldloop.service.store.tables import Document, Resource


class Batch(Resource):
    __tablename__ = "batches"
    __table_args__ = (Index(None, "campaign_id", "serial"),)
    noun = "batch"

    id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), unique=True, sort_order=-1)
    campaign_id: Mapped[str] = mapped_column(ForeignKey("campaigns.id"))
    key_id: Mapped[str] = mapped_column(ForeignKey("keys.id"))
    size: Mapped[int]
    fixed: Mapped[Document]
    explanation: Mapped[str | None]
    details: Mapped[Document | None]
    basis: Mapped[Document | None]  # a `Basis`

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)
    experiments: Mapped[list[Experiment]] = relationship(order_by=Experiment.number, viewonly=True)

    @property
    def status(self) -> JobStatus:
        return self.job.status

    @property
    def reason(self) -> str | None:
        return self.job.reason

    @property
    def refused(self) -> bool:
        return self.job.refused
