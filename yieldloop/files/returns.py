"""Results that come back for a campaign's experiments: as a table, or as a grid in the shape of the plate."""

from collections.abc import Iterator
from typing import Any

from yieldloop.design.factors import NumberFactor
from yieldloop.design.plan import Plan
from yieldloop.design.plates import ROW_NAMES
from yieldloop.errors import Fault, InvalidInput
from yieldloop.files import cells
from yieldloop.files.columns import SINGLE, Condition, Uses, assign
from yieldloop.files.entries import Entries
from yieldloop.files.headings import Heading
from yieldloop.files.options import Options
from yieldloop.files.outcomes import Outcomes, read_outcomes
from yieldloop.files.reading import the_table, with_decimal
from yieldloop.files.settings import read_settings
from yieldloop.files.tables import Column, Table
from yieldloop.sheets import Grid

Posted = dict[str, Any]  # as the API takes a result


def read_returns(grids: dict[str, Grid], plan: Plan, options: Options) -> tuple[dict[int, Posted], list[str]]:
    """The results by their place in the file, and notes on the reading."""
    table = (len(grids) == 1 and _plate_as_table(next(iter(grids.values())), plan, options)) or the_table(grids)
    options, by_name = with_decimal(options, table), {each.heading.name: each for each in reversed(table.columns)}
    single = {str(c.heading.meaning): c for c in reversed(table.columns) if c.heading.meaning in SINGLE and c.filled}
    uses = Uses(references=[c for c in table.columns if c.heading.meaning == "reference"], single=single)
    outcomes = list(_outcomes(table, plan, options, by_name))
    entries, ran = Entries(table, uses, outcomes), {}
    for factor in (each for each in plan.factors if Heading(each.name).name in by_name):
        column = by_name[Heading(factor.name).name]
        if isinstance(factor, NumberFactor):
            ran[factor.name] = read_settings(table, Condition(column, is_number=True), options.decimal).of_row
        else:
            spelling = {name.strip().lower(): name for name in factor.names} | {name: name for name in factor.names}
            ran[factor.name] = [
                spelling.get(cell) or spelling.get(cell.lower() or "none", cell) for cell in column.cells
            ]
    posted = {}
    for row in range(len(table.numbers)):
        if (reported := entries.reported(row)) and reported.outcome in ("measured", "failed", "infeasible"):
            references, notes = entries.annotations(row)
            said = {"outcome": reported.outcome, "values": reported.values, "references": references, "notes": notes}
            posted[row] = (
                said | _address(entries, row) | {"conditions": {name: of[row] for name, of in ran.items()} or None}
            )
    if not posted:
        raise InvalidInput("The file has no results yet. Fill them in, save it, and upload it again.")
    numbers = table.numbers if len(set(table.numbers)) == len(table.numbers) else range(1, len(table.numbers) + 1)
    return {numbers[row]: each for row, each in posted.items()}, [note for each in outcomes for note in each.notes]


def _outcomes(table: Table, plan: Plan, options: Options, by_name: dict[str, Column]) -> Iterator[Outcomes]:
    """By the objectives' own names; else the columns that are chosen, or that look like a yield, in their order."""
    named = {aim: by_name[name] for aim in plan.measured if (name := Heading(aim.name).name) in by_name}
    if options.objectives or not named:
        chosen = [table.column(heading) for heading in options.objectives] or [
            c for c in assign(table, options).objectives[:1] if c.heading.meaning == "yield"
        ]
        named = dict(zip(plan.measured, chosen, strict=False))
    if not named:
        headings = "; ".join(each.heading.text for each in table.columns)
        raise InvalidInput(
            Fault(f"Which column holds {plan.measured[0].name}? Choose from: {headings}.", ("objectives",))
        )
    for at, (objective, column) in enumerate(named.items()):
        unit = (None if at else options.unit) or (None if objective.unit == "%" else objective.unit or "a.u.")
        read = read_outcomes(table, column, options, unit)
        yield Outcomes(objective, read.of_row, read.notes)


def _address(entries: Entries, row: int) -> Posted:
    if experiment := entries.cell("experiment", row):
        return {"experiment_id": experiment}
    plate, well = entries.cell("plate", row), entries.cell("well", row)
    return {"well": well, "plate": int(plate) if plate.isdecimal() else None} if well else {}


def _plate_as_table(grid: Grid, plan: Plan, options: Options) -> Table | None:
    """A row of 1, 2, 3 … over rows that start with A, B, C …; or, unlabelled, just the size of the campaign's plate."""
    rows = [(number, row) for number, row in enumerate(grid, 1) if row]
    heads = [at for at, (_, row) in enumerate(rows[:-1]) if _is_plate_heading(row, rows[at + 1][1])]
    if len(heads) > 1:
        raise InvalidInput(
            f"Rows {rows[heads[0]][0]} and {rows[heads[1]][0]} each start a plate. Upload one at a time."
        )
    if heads:
        labels, body = rows[heads[0]][1], rows[heads[0] + 1 :]
        start = next(at for at, cell in enumerate(labels) if cell.lstrip("0") == "1")
        lettered = [
            (number, row[start - 1].upper(), row[start : len(labels)]) for number, row in body if row[start - 1 :]
        ]
    elif plan.plate and len(rows) == plan.plate.rows and all(map(cells.is_result, (c for _, row in rows for c in row))):
        lettered = [(number, letter, row) for (number, row), letter in zip(rows, ROW_NAMES, strict=False)]
    else:
        return None
    wells = [
        (number, f"{letter}{at}", cell)
        for number, letter, row in lettered
        if letter in ROW_NAMES
        for at, cell in enumerate(row, 1)
    ]
    objective = options.objectives[0] if options.objectives else plan.measured[0].name
    columns = [
        Column(Heading("well"), [well for _, well, _ in wells]),
        Column(Heading(objective), [cell for *_, cell in wells]),
    ]
    return Table(columns, [number for number, *_ in wells], [])


def _is_plate_heading(row: list[str], below: list[str]) -> bool:
    start = next((at for at, cell in enumerate(row) if cell.lstrip("0") == "1"), 0)
    counts = [cell.lstrip("0") for cell in row[start:]] == [str(n) for n in range(1, len(row) - start + 1)]
    return bool(start and counts and len(row) - start > 1 and "".join(below[start - 1 : start]).upper() == "A")
