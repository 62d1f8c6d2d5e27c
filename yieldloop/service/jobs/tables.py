from datetime import datetime
from typing import Literal

from sqlalchemy import Index, Text
from sqlalchemy.orm import Mapped, mapped_column

from yieldloop.service.store.tables import Document, Resource, now

JobKind = Literal["suggest", "predict", "explain", "rank", "train", "fit_kinetics", "search_kinetics", "ask_kinetics"]
JobStatus = Literal["pending", "ready", "failed"]
Queue = Literal["suggest", "train"]

QUEUE_OF: dict[JobKind, Queue] = {
    "suggest": "suggest",
    "predict": "suggest",
    "explain": "suggest",
    "rank": "suggest",
    "train": "train",
    "fit_kinetics": "suggest",
    "search_kinetics": "train",
    "ask_kinetics": "suggest",
}


class Job(Resource):
    __tablename__ = "jobs"
    __table_args__ = (Index(None, "kind", "serial"),)
    noun = "job"

    kind: Mapped[JobKind] = mapped_column(Text)
    status: Mapped[JobStatus] = mapped_column(Text, default="pending", index=True)
    request: Mapped[Document | None]
    outcome: Mapped[Document | None]
    reason: Mapped[str | None]  # why it failed
    refused: Mapped[bool] = mapped_column(default=False)  # it failed for the state of things, not by a fault
    attempts: Mapped[int] = mapped_column(default=0)
    leased_until: Mapped[datetime | None]
    rung_at: Mapped[datetime] = mapped_column(default=now)
    ended_at: Mapped[datetime | None]
