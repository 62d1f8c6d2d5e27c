import numpy as np
import pytest

from yieldloop import Campaign, InvalidInput, Plan

FACTORS = [
    {"name": "base", "kind": "reagent", "levels": ["NaOtBu", "K3PO4"]},
    {"name": "solvent", "kind": "reagent", "levels": ["DMF", "THF", "toluene"]},
    {"name": "temperature_c", "kind": "discrete", "values": [25, 60, 100, 120]},
]
SHARES = [{"name": name, "kind": "continuous", "low": 0, "high": 1} for name in "abcde"]


def clash(**fields):
    with pytest.raises(InvalidInput) as refused:
        Plan(**fields)
    return str(refused.value)


@pytest.mark.parametrize("more", [[], SHARES], ids=["listed", "too large to list"])
def test_forbidden_combinations_and_boiling_solvents_are_never_suggested(more):
    exclude = [{"base": ["NaOtBu"], "solvent": ["DMF"]}, {"base": ["K3PO4"], "temperature_c": {"max": 59}}]
    campaign = Campaign(factors=FACTORS + more, exclude=exclude, below_boiling=True)
    seen = set()
    for _ in range(1 + 2 * bool(more)):
        for experiment in campaign.ask(60):
            seen.add(tuple(experiment.conditions.values())[:3])
            campaign.tell(experiment, experiment.conditions["temperature_c"] / 2)
    hottest = {"DMF": 120, "THF": 60, "toluene": 100}
    allowed = {("NaOtBu", s, t) for s in ("THF", "toluene") for t in (25, 60, 100) if t <= hottest[s]}
    allowed |= {("K3PO4", s, t) for s in hottest for t in (60, 100, 120) if t <= hottest[s]}
    assert seen <= allowed if more else (seen, campaign.status) == (allowed, "exhausted")


def test_a_mixture_and_a_tight_limit_hold_while_the_search_climbs():
    limits = [{"weights": {"a": 2, "b": -1}, "max": 0.1}, {"weights": {"e": 1}, "min": 0.3, "max": 0.33}]
    campaign, means = Campaign(factors=SHARES, mixtures=[{"factors": list("abcde")}], limits=limits), []
    for _ in range(3):
        batch = campaign.ask(24)
        a, b, c, d, e = np.array([list(each.conditions.values()) for each in batch]).T
        assert len(batch) == 24
        np.testing.assert_allclose(a + b + c + d + e, 1)
        assert ((2 * a - b <= 0.1 + 1e-9) & (e >= 0.3) & (e <= 0.33)).all()
        means.append(c.mean())
        for experiment in batch:
            campaign.tell(experiment, 100 * experiment.conditions["c"])
    assert means[2] > 1.5 * means[0]


def test_boiling_points_apply_to_what_is_fixed_and_to_kelvin():
    kelvin = {"name": "t", "kind": "discrete", "unit": "K", "values": [300, 350]}
    assert Plan(factors=[kelvin], fixed={"solvent": "THF"}, below_boiling=True).size == 1
    assert Plan(factors=FACTORS[1:2], fixed={"temperature_c": 100}, below_boiling=True).size == 2
    own = {"name": "solvent", "kind": "reagent", "levels": [{"name": "blend 4", "smiles": None}]}
    assert "boiling_points_c" in clash(factors=[own, kelvin], below_boiling=True)
    assert Plan(factors=[own, kelvin], below_boiling=True, boiling_points_c={"blend 4": 90}).size == 2


@pytest.mark.parametrize("more", [[], SHARES], ids=["listed", "too large to list"])
def test_constraints_that_leave_nothing_are_refused_by_name(more):
    exclude = [{"base": ["NaOtBu"], "solvent": ["DMF"]}, {"solvent": ["DMF", "toluene"]}, {"temperature_c": [25, 60]}]
    message = clash(factors=FACTORS + more, exclude=exclude, below_boiling=True)
    assert "exclude[1] and exclude[2] and below_boiling (THF) together" in message


def test_a_mixture_that_cannot_add_up_is_refused():
    limits = [{"weights": {"a": 1, "b": 1}, "min": 1.2}]
    assert "limits[0] and mixtures[0]" in clash(factors=SHARES, mixtures=[{"factors": list("abcde")}], limits=limits)


def test_text_in_a_constraint_is_only_ever_a_name():
    message = clash(
        factors=FACTORS,
        exclude=[{"__import__('os')": ["x"]}, {"base": "1+1"}],
        limits=[{"weights": {"base": 1}, "max": 1}],
    )
    assert [line.partition(":")[0] for line in message.splitlines()] == [
        "exclude[0].__import__('os')",
        "exclude[1].base",
        "limits[0]",
    ]
