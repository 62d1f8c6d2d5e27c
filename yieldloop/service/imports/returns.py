"""Uploaded results, as a request to post them."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from yieldloop.errors import Fault, InvalidInput
from yieldloop.files.returns import Posted
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.experiments.actions import find
from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.imports.schemas import ImportView
from yieldloop.service.keys.tables import Key
from yieldloop.service.refusals import Conflict
from yieldloop.service.results import actions as results
from yieldloop.service.results.schemas import NewResults
from yieldloop.sheets import Grid


def campaign_named_in(session: Session, grids: Iterable[Grid]) -> str | None:
    """A batch's file has its experiments' ids in its first column."""
    for grid in grids:
        first = [row[0] for row in grid[:50] if row]
        if "experiment_id" in map(str.lower, first):
            named = {id.rpartition(".")[0] for id in first if id.isprintable()}
            return session.scalar(select(Campaign.id).where(Campaign.id.in_(named)))
    return None


@dataclass(frozen=True)
class Returned:
    campaign_id: str
    posted: dict[int, Posted]  # by row
    notes: list[str]
    plate: int | None
    caller: Key

    @property
    def _wells_without_a_plate(self) -> set[str]:
        return {each["well"] for each in self.posted.values() if each.get("well") and not (each["plate"] or self.plate)}

    def _running_plates(self, session: Session) -> list[int]:
        running = select(Experiment.plate).where(
            Experiment.campaign_id == self.campaign_id, Experiment.status == "running"
        )
        return sorted(filter(None, session.scalars(running.distinct())))

    def refuse_a_doubtful_repeat(self, session: Session, first: ImportView) -> None:
        """Two plates can read alike, as two that failed do. That must not be mistaken for one upload sent twice."""
        if self._wells_without_a_plate:
            before = find(session, self.campaign_id, first.results[0].experiment_id).plate
            if others := [plate for plate in self._running_plates(session) if plate != before]:
                message = (
                    f"These very values were taken for plate {before}. If they are plate {others[0]}'s too, say so."
                )
                raise InvalidInput(Fault(message, ("plate",)))

    def record(self, session: Session) -> ImportView:
        plates = self._running_plates(session) if self._wells_without_a_plate else [self.plate or 0]
        if len(plates) != 1:
            raise InvalidInput(Fault(f"Say which plate this is. Running now: {plates or 'none'}.", ("plate",)))
        placed = [
            each | {"plate": each["plate"] or plates[0]} if each.get("well") else each for each in self.posted.values()
        ]
        try:
            receipts = results.record(session, self.campaign_id, NewResults(results=placed), self.caller)
        except InvalidInput as error:
            raise InvalidInput(*self._in_the_file(error.faults)) from None
        except Conflict as error:
            clashes = self._in_the_file(error.faults)
            raise Conflict(f"{clashes[0]} Post a correction for it, or clear its cell.", *clashes) from None
        return ImportView(campaign_id=self.campaign_id, results=receipts.results, notes=self.notes)

    def _in_the_file(self, faults: Iterable[Fault]) -> list[Fault]:
        places = [f"well {each['well']}" if each.get("well") else f"row {row}" for row, each in self.posted.items()]
        return [
            Fault(f.message, (places[int(f.location[1])], *f.location[3:])) if f.location[1:] else f for f in faults
        ]
