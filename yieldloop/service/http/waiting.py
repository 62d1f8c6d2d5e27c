"""Giving a job a short while, so that quick work needs no second request."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from sqlalchemy.orm import Session

from yieldloop.service.http.calls import Call
from yieldloop.service.jobs import actions as jobs
from yieldloop.service.jobs.schemas import Accepted, Work
from yieldloop.service.jobs.tables import JobKind
from yieldloop.service.refusals import Conflict, JobFailed


def accepted(view: type[Work]) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI entry of a route that may answer before its work is done."""
    return {202: {"model": view, "description": "GET the `Location` until its `status` is `ready` or `failed`."}}


async def answer_when_done(
    call: Call, kind: JobKind, job: str, location: str, view: Callable[[Session, str], Work]
) -> Response:
    """Ring for the work that an action has just accepted, and answer with its view, done or not."""
    job_id = Accepted.model_validate_json(job).id
    await _wait(call, job_id, kind)
    work = await run_in_threadpool(call.read, view, job_id)
    if work.status == "failed":
        raise (Conflict if work.refused else JobFailed)(str(work.reason))
    headers = {"Location": f"{location}/{job_id}"} | ({"Retry-After": "1"} if work.status == "pending" else {})
    return Response(work.model_dump_json(), 202 if work.status == "pending" else 201, headers, "application/json")


async def _wait(call: Call, job_id: str, kind: JobKind) -> None:
    """Holds no thread and no connection, so waiting robots cannot starve those that bring results."""

    def ring_unless_ended() -> Future[None] | None:
        return None if call.read(jobs.has_ended, job_id) else call.lab.ring(job_id, kind)

    started = time.monotonic()
    finished = await run_in_threadpool(ring_unless_ended)
    while (waited := time.monotonic() - started) < call.lab.settings.wait_seconds:
        if finished:
            await asyncio.wait([asyncio.wrap_future(finished)], timeout=call.lab.settings.wait_seconds - waited)
            finished = None
        else:
            await asyncio.sleep(0.005 + waited / 10)
        if await run_in_threadpool(call.read, jobs.has_ended, job_id):
            return
