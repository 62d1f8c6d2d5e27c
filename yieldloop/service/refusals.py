"""Why a use case declines a request that is well formed."""

from yieldloop.errors import Fault


class Refusal(Exception):
    status: int

    def __init__(self, detail: str, *faults: Fault) -> None:
        super().__init__(detail)
        self.faults = faults


class Unauthenticated(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class JobFailed(Refusal):
    status = 500
