"""Campaigns and batches as tables, in forms that `reading` and `returns` take back."""

import gzip
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

from yieldloop.design.factors import NumberFactor, ReagentFactor
from yieldloop.design.objectives import Objective
from yieldloop.design.plan import Plan
from yieldloop.design.plates import ROW_NAMES, Well
from yieldloop.design.rows import Conditions, among
from yieldloop.design.units import infer_unit
from yieldloop.files.archive import Archive, Entry
from yieldloop.files.components import components
from yieldloop.files.headings import Heading
from yieldloop.files.ord import write_ord
from yieldloop.sheets import Cell, write_text, write_workbook

CampaignFormat = Literal["csv", "xlsx", "surf", "ord", "json"]
BatchFormat = Literal["csv", "xlsx"]
SUFFIXES = {"surf": "tsv", "ord": "pb.gz"}
NO_EMAIL = "unknown@example.invalid"
_SURF_ROLES = {"substrate": "startingmat", "photocatalyst": "catalyst"} | {
    r: r for r in ("catalyst", "ligand", "additive", "solvent")
}

Row = dict[str, Cell]


def write_campaign(archive: Archive, form: CampaignFormat, email: str = NO_EMAIL) -> bytes:
    match form:
        case "json":
            return archive.to_json()
        case "ord":
            return gzip.compress(write_ord(archive, email), mtime=0)
        case "surf":
            return write_text(_lines(list(_surf(archive))), "\t", for_excel=False)
    rows = [{"entry": number} | _row(archive.plan, entry) for number, entry in enumerate(archive.experiments, 1)]
    return write_text(_lines(rows)) if form == "csv" else write_workbook({"Experiments": _lines(rows)})


def write_batch(plan: Plan, entries: Mapping[str, Entry], form: BatchFormat) -> bytes:
    """A row for each well, under its experiment's id, with its result's cells to fill in."""
    rows = [
        {"experiment_id": id} | _to_run(plan, entry)
        for id, entry in sorted(entries.items(), key=lambda pair: _place(pair[1]))
    ]
    return _with_maps(
        [{key: cell for key, cell in row.items() if not key.endswith("smiles")} for row in rows], entries.values(), form
    )


def write_next_plate(archive: Archive, new: Sequence[Entry], form: BatchFormat) -> bytes:
    """All that a next suggestion needs: the experiments so far, the new ones, and any candidates that are left."""
    plan, entries = archive.plan, [*archive.experiments, *sorted(new, key=_place)]
    rows = [{"plate": None, "well": None} | _to_run(plan, entry) for entry in entries]
    if plan.candidates:
        left = plan.decode(
            plan.candidates.rows[~among(plan.candidates.rows, plan.encode([each.planned for each in entries]))]
        )
        pending: Row = {_heading(plan.objectives[0], first=True): "PENDING", "outcome": None}
        rows += [_row(plan, Entry(conditions)) | pending for conditions in left]
    return _with_maps(rows, new, form)


def _place(entry: Entry) -> tuple[int, Well]:
    return entry.plate or 0, Well.named(entry.well or "A1")


def _to_run(plan: Plan, entry: Entry) -> Row:
    expected = {f"predicted {name}": each.mean for name, each in (entry.predicted or {}).items()}
    return _row(plan, entry) | {"notes": entry.notes} | ({"purpose": entry.purpose} if entry.purpose else {}) | expected


def _with_maps(rows: Sequence[Row], entries: Collection[Entry], form: BatchFormat) -> bytes:
    if form == "csv":
        return write_text(_lines(rows))
    plates = sorted({entry.plate for entry in entries if entry.plate})
    maps = {f"Plate map {plate}": _plate_map([entry for entry in entries if entry.plate == plate]) for plate in plates}
    return write_workbook({"Results": _lines(rows)} | maps)


def _lines(rows: Sequence[Row]) -> list[list[Cell]]:
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    return [list(headings), *([row.get(heading) for heading in headings] for row in rows)]


def _row(plan: Plan, entry: Entry) -> Row:
    record = entry.record
    row: Row = {"plate": entry.plate, "well": entry.well} if entry.well else {}
    row |= {"reaction_smiles": plan.reaction_smiles} if plan.reaction_smiles else {}
    row |= _conditions(plan, record.conditions)
    row |= {
        _heading(each, first=not at): (record.values or {}).get(each.name) for at, each in enumerate(plan.objectives)
    }
    row |= {"outcome": record.status} | {f"ref_{name}": text for name, text in entry.references.items()}
    return row | ({"notes": entry.notes} if entry.notes else {})


def _conditions(plan: Plan, conditions: Conditions) -> Row:
    row: Row = {}
    for factor in plan.factors:
        unit = factor.unit if isinstance(factor, NumberFactor) and factor.unit != infer_unit(factor.name) else None
        row[factor.name + f" [{unit}]" * bool(unit)] = conditions[factor.name]
        if isinstance(factor, ReagentFactor):
            row[f"{factor.name}_smiles"] = factor.levels[int(factor.encode(conditions[factor.name]))].smiles
    return row | plan.fixed


def _heading(objective: Objective, *, first: bool) -> str:
    heading = objective.name + f" [{objective.unit}]" * bool(objective.unit)
    return heading if first and Heading(heading).meaning in ("yield", "area", "conversion") else f"obj_{heading}"


def _plate_map(entries: Sequence[Entry]) -> list[list[Cell]]:
    shown = {Well.named(str(each.well)): "\n".join(map(str, each.record.conditions.values())) for each in entries}
    rows, columns = (range(max(positions) + 1) for positions in zip(*shown, strict=True))
    return [
        ["", *(column + 1 for column in columns)],
        *([ROW_NAMES[row], *(shown.get(Well(row, column)) for column in columns)] for row in rows),
    ]


def _surf(archive: Archive) -> Iterator[Row]:
    """SURF numbers each role's columns, and gives yields as fractions."""
    plan = archive.plan
    slots: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for number, entry in enumerate(archive.experiments, 1):
        if not (values := entry.record.values):
            continue
        parts = components(plan, entry.record.conditions)
        row: Row = {
            "rxn_id": f"{archive.name} {number}",
            "temperature_deg_c": parts.temperature_c,
            "time_h": parts.time_h,
        }
        for part in parts.reagents:
            if part.label not in slots:
                counts[role := _SURF_ROLES.get(part.role or "", "reagent")] += 1
                slots[part.label] = f"{role}_{counts[role]}"
            row |= {f"{slots[part.label]}_name": part.name, f"{slots[part.label]}_smiles": part.smiles}
        row |= parts.others | {"product_1_smiles": parts.product}
        for at, objective in enumerate(plan.objectives):
            kind, value = Heading(objective.name).meaning, values.get(objective.name)
            if not at and objective.unit == "%" and kind in ("yield", "area"):
                row[f"product_1_{kind}"] = value and round(value / 100, 14)
            else:
                row[_heading(objective, first=False)] = value
        yield row | {"comment": entry.notes}
