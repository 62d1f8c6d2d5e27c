import pytest

from yieldloop.chemistry.catalogue import structure_of
from yieldloop.mpnn.roles import assign_roles, name_of

PPH3 = "c1ccc(P(c2ccccc2)c2ccccc2)cc1"
BOUND_PPH3 = "[P](c1ccccc1)(c1ccccc1)c1ccccc1"
HALF_DPPF = "c1ccc(P(c2ccccc2)[c-]2cccc2)cc1"


def named(agents=(), **typed):
    reagents, _ = assign_roles(agents, {kind: [cell] for kind, cell in typed.items()})
    return {kind: " + ".join(sorted(map(name_of, used))) for kind, used in reagents.items()}


def test_loose_fragments_are_put_back_together():
    fragments = f"C1COCCO1.O.O=C([O-])[O-].[Cl][Pd][Cl].[Cs+].[Cs+].[Fe+2].{HALF_DPPF}.{HALF_DPPF}"
    expected = {"catalyst": "Pd(dppf)Cl2", "ligand": "dppf", "base": "Cs2CO3", "solvent": "1,4-dioxane"}
    assert named([fragments]) == expected


@pytest.mark.parametrize(
    ("agents", "catalyst", "ligand", "base"),
    [
        (f"[Pd]({BOUND_PPH3})({BOUND_PPH3})({BOUND_PPH3}){BOUND_PPH3}", "Pd(PPh3)4", "PPh3", "none"),
        ("CC(=O)O.CC(=O)O.[Pd].CC(C)(C)[O-].[Na+]", "Pd(OAc)2", "none", "NaOtBu"),
        ("CC(=O)[O-].CC(=O)[O-].[Pd+2].O=C([O-])[O-].[K+]", "Pd(OAc)2", "none", "K2CO3"),
        ("CC(=O)O.[Pd].[H][H]", "Pd/C", "none", "none"),
        (f"CCOC(=O)N=NC(=O)OCC.{PPH3}", "none", "none", "none"),
        ("[Li][OH].O", "none", "none", "LiOH"),
        ("XPhos Pd G3; K3PO4; THF", "XPhos Pd G3", "XPhos", "K3PO4"),
    ],
)
def test_roles(agents, catalyst, ligand, base):
    found = named([agents])
    assert (found["catalyst"], found["ligand"], found["base"]) == (catalyst, ligand, base)


def test_what_is_not_recognised_does_not_teach_none():
    assert named(["[Au+3].CCN(CC)CC"]) == {"base": "Et3N"}
    assert assign_roles(["our secret mix; THF"], {}) == ({"solvent": (structure_of("THF"),)}, ["our secret mix"])
    assert named([""]) == {}


def test_a_column_decides_the_role():
    assert named(solvent="pyridine", base="") == {"solvent": "pyridine", "base": "none"}
    assert named(solvent="C1CCOC1.O") == {"solvent": "THF + water"}
    assert named(catalyst="Pd(PPh3)4", ligand="") == {"catalyst": "Pd(PPh3)4", "ligand": "PPh3"}
    assert named(ligand="CCCCCP(C)CC") == {"ligand": "CCCCCP(C)CC"}
