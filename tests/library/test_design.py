import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yieldloop import ContinuousFactor, DiscreteFactor, InvalidInput, Objective, Plan, ReagentFactor
from yieldloop.design.rows import among
from yieldloop.design.units import infer_unit

FACTORS = [
    {"name": "ligand", "kind": "reagent", "levels": ["XPhos", "none"]},
    {"name": "t", "kind": "discrete", "values": [1, 2]},
]


def faults(build, **fields):
    with pytest.raises(InvalidInput) as refused:
        build(**fields)
    return {fault.field: fault.message for fault in refused.value.faults}


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("temperature_c", "°C"),
        ("Temp (°C)", "°C"),
        ("Time [h]", "h"),
        ("concentration_m", "M"),
        ("pd_mol_percent", "mol%"),
        ("Pd (mol%)", "mol%"),
        ("base_equiv", "equiv"),
        ("Yield", "%"),
        ("ph", None),
        ("reagent_c", None),
    ],
)
def test_units_are_read_from_names(name, unit):
    assert infer_unit(name) == unit


def test_levels_keep_their_names_and_may_share_a_structure():
    levels = ["KOtBu", {"name": "old bottle", "smiles": "CC(C)(C)O[K]"}, {"name": "NCS", "smiles": None}, "None"]
    first, second, unknown, nothing = ReagentFactor(name="base", levels=levels).levels
    assert (first.name, first.structure) == ("KOtBu", second.structure)
    assert (unknown.structure, nothing.structure) == (None, "")


def test_repeats_are_refused():
    assert "only once" in faults(DiscreteFactor, name="t", values=[0.3, 0.1 + 0.2])["values"]
    assert "only once" in faults(Plan, factors=[FACTORS[0], FACTORS[0]])["factors"]
    assert faults(Plan, factors=FACTORS, fixed={"t": 1}).keys() == {"fixed.t"}


def test_bad_candidates_are_named():
    candidates = [{"ligand": "XPhos", "t": 1}, {"ligand": "Xphos", "t": True}, {"t": 2}, "XPhos"]
    found = faults(Plan, factors=FACTORS, candidates=candidates)
    assert found.keys() == {"candidates[1].ligand", "candidates[1].t", "candidates[2].ligand", "candidates[3]"}
    assert "Did you mean 'XPhos'" in found["candidates[1].ligand"]
    assert faults(Plan, factors=FACTORS, candidates=[{"ligand": "none", "t": 3}]).keys() == {"candidates[0].t"}


def test_a_plan_survives_json():
    plan = Plan(factors=FACTORS, candidates=[{"ligand": "none", "t": 2.0}] * 2, objectives=[Objective(name="ee")])
    assert plan.size == 1
    assert Plan.model_validate_json(plan.model_dump_json()) == plan


@given(st.integers(-500, 500), st.integers(1, 60), st.sampled_from([0.001, 0.1, 0.25, 0.3, 7]))
def test_a_range_lists_the_numbers_that_a_chemist_would_type(start, steps, step):
    typed = [round((start + at) * step, 3) for at in range(steps + 1)]
    plan = Plan(factors=[ContinuousFactor(name="x", low=typed[0], high=typed[-1], step=step)])
    assert [each["x"] for each in plan.decode(plan.listed())] == typed
    assert plan.contains(plan.encode([{"x": x} for x in typed])).all()
    assert not plan.contains(plan.encode([{"x": x + step / 2} for x in typed])).any()


ROWS = st.lists(st.tuples(st.integers(0, 3), st.integers(-2, 2)), max_size=12)


@given(ROWS, ROWS)
def test_among_is_membership(these, those):
    rows, others = (np.array(each, dtype=float).reshape(-1, 2) for each in (these, those))
    assert among(rows, others).tolist() == [row in those for row in these]
