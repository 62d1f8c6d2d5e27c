"""Refusing an oversized request before any of it is read."""

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from yieldloop.service.http.problems import problem

MAX_BODY = 64 * 2**20


class RefuseOversized:
    """Starlette's limit stops a body of unstated length; to a stated one it would answer in plain text."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = RequestBodyLimitMiddleware(app, MAX_BODY)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        oversized = scope["type"] == "http" and int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY
        answer = problem(413, f"A request's body may hold up to {MAX_BODY // 2**20} MiB.") if oversized else self.app
        await answer(scope, receive, send)
