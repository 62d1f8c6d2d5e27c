"""Reading is done first, outside any transaction; then one transaction stores all of it, or nothing."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from io import BytesIO

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from yieldloop.errors import Fault, InvalidInput
from yieldloop.files.archive import Archive
from yieldloop.files.reading import Reading, open_file, read_opened
from yieldloop.files.returns import Posted, read_returns
from yieldloop.mpnn.examples import read_examples
from yieldloop.service.campaigns import plans
from yieldloop.service.campaigns.tables import Campaign
from yieldloop.service.experiments.tables import Experiment
from yieldloop.service.imports.loading import load
from yieldloop.service.imports.schemas import ImportedCampaign, ImportOptions, ImportView
from yieldloop.service.imports.tables import Import
from yieldloop.service.keys.tables import Key
from yieldloop.service.refusals import Conflict, Forbidden
from yieldloop.service.results import actions as results
from yieldloop.service.results.schemas import NewResults
from yieldloop.service.store.database import Store, insert_if_new
from yieldloop.service.store.tables import new_id
from yieldloop.service.trainings.actions import keep_file
from yieldloop.sheets import Grid, write_text

Storing = Callable[[Session], ImportView]


def prepare(store: Store, data: bytes, filename: str, options: ImportOptions, caller: Key) -> Storing:
    opened = open_file(data, filename, options)
    if not isinstance(opened, Archive) and (campaign_id := options.campaign_id or _campaign_named_in(store, opened)):
        with store.reading() as session:
            plan = plans.load(session, Campaign.find(session, campaign_id).plan_id)
        posted, notes = read_returns(opened, plan, options)
        content = json.dumps([campaign_id, options.plate, list(posted.values())], sort_keys=True).encode()
        return partial(_once, content, caller, options, partial(_record, campaign_id, posted, notes, options, caller))
    if caller.role == "robot":
        raise Forbidden("A robot can upload only results; give their `campaign_id`.")
    reading = read_opened(opened, filename, options)
    table = write_text([["reaction_smiles", "agents", "yield"], *reading.reactions]) if reading.reactions else b""
    content = b"".join(replace(each, name="").to_json() for each in reading.campaigns) + table
    return partial(_once, content, caller, options, _keeping(reading, table, options, caller))


def _campaign_named_in(store: Store, grids: dict[str, Grid]) -> str | None:
    """A batch's file has its experiments' ids in its first column."""
    for grid in grids.values():
        first = [row[0] for row in grid[:50] if row]
        if "experiment_id" in map(str.lower, first):
            with store.reading() as session:
                return session.scalar(
                    select(Campaign.id).where(
                        Campaign.id.in_({id.rpartition(".")[0] for id in first if id.isprintable()})
                    )
                )
    return None


def _once(content: bytes, caller: Key, options: ImportOptions, storing: Storing, session: Session) -> ImportView:
    if options.dry_run:
        with session.begin_nested() as trial:
            answer = storing(session)
            trial.rollback()
        return answer
    digest, import_id = hashlib.sha256(content).hexdigest(), new_id()
    if not insert_if_new(session, Import, id=import_id, digest=digest, key_id=caller.id):
        return ImportView.model_validate(session.scalar(select(Import.answer).where(Import.digest == digest)))
    answer = storing(session).model_copy(update={"id": import_id})
    session.execute(update(Import).where(Import.id == import_id).values(answer=answer.model_dump(mode="json")))
    return answer


def _keeping(reading: Reading, table: bytes, options: ImportOptions, caller: Key) -> Storing:
    examples = read_examples(BytesIO(table)) if table and not options.practice else None
    left_out = [
        f"Not kept for retraining: {count} rows with {why}."
        for why, count in (examples.skipped if examples else {}).items()
    ]

    def keep(session: Session) -> ImportView:
        ids = [None if options.dry_run else load(session, each, caller.id, caller.name) for each in reading.campaigns]
        if examples:
            keep_file(session, table, examples, caller)
        return ImportView(
            campaign_id=next(iter(ids), None),
            campaigns=list(map(_summary, ids, reading.campaigns)),
            training_reactions=len(examples.examples) if examples else 0,
            columns=reading.columns,
            notes=reading.notes + left_out,
        )

    return keep


def _summary(campaign_id: str | None, archive: Archive) -> ImportedCampaign:
    plan, measured = archive.plan, sum(bool(entry.record.values) for entry in archive.experiments)
    counts = {
        "measured": measured,
        "experiments": len(archive.experiments),
        "candidates": plan.candidates and plan.size,
    }
    return ImportedCampaign.model_validate(dict(plan) | counts | {"id": campaign_id, "name": archive.name})


def _record(
    campaign_id: str, posted: dict[int, Posted], notes: list[str], options: ImportOptions, caller: Key, session: Session
) -> ImportView:
    lacking = [each for each in posted.values() if each.get("well") and not each.get("plate")]
    plate = options.plate or (_running_plate(session, campaign_id) if lacking else None)
    new = NewResults(
        results=[
            each | {"plate": plate} if each.get("well") and not each["plate"] else each for each in posted.values()
        ]
    )
    places = [f"well {each['well']}" if each.get("well") else f"row {number}" for number, each in posted.items()]

    def in_the_file(faults: tuple[Fault, ...] | list[Fault]) -> list[Fault]:
        return [Fault(fault.message, (places[int(fault.location[1])], *fault.location[3:])) for fault in faults]

    try:
        receipts = results.record(session, campaign_id, new, caller)
    except InvalidInput as error:
        raise InvalidInput(*in_the_file(error.faults)) from None
    except Conflict as error:
        clashes = in_the_file(error.faults)
        raise Conflict(f"{clashes[0]} Post a correction for it, or clear its cell.", *clashes) from None
    return ImportView(campaign_id=campaign_id, results=receipts.results, notes=notes)


def _running_plate(session: Session, campaign_id: str) -> int:
    running = (Experiment.campaign_id == campaign_id) & (Experiment.status == "running")
    plates = sorted(filter(None, session.scalars(select(Experiment.plate).where(running).distinct())))
    if len(plates) != 1:
        raise InvalidInput(
            Fault(f"Say which plate this is. Running now: {', '.join(map(str, plates)) or 'none'}.", ("plate",))
        )
    return plates[0]


def view(session: Session, import_id: str) -> ImportView:
    return ImportView.model_validate(Import.find(session, import_id).answer)
