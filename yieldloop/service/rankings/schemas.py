from typing import Self

from pydantic import model_validator

from yieldloop.design.ranking import Ranking, RankingRequest
from yieldloop.errors import InvalidInput
from yieldloop.service.http.schemas import Id
from yieldloop.service.jobs.schemas import Work


class NewRanking(RankingRequest):
    space_id: Id | None = None
    """A kept search space, in place of `space`."""

    @model_validator(mode="after")
    def _one_space(self) -> Self:
        if self.space and self.space_id:
            raise InvalidInput("Give `space` or `space_id`, not both.")
        return self


class RankingView(Ranking, Work):
    model_id: str | None = None
