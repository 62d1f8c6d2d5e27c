from datetime import datetime

from yieldloop.service.http.schemas import View
from yieldloop.service.jobs.tables import JobStatus


class Accepted(View):
    """A job that is committed. The resource that it makes has the same id."""

    id: str


class Work(View):
    id: str
    status: JobStatus
    reason: str | None
    """Why it failed."""
    refused: bool
    """It failed for the state of things, such as a spent budget, and not by a fault of the service."""
    created_at: datetime
