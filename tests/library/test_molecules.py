import csv
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem

from yieldloop.chemistry.molecules import Reaction, canonical, parse, parse_reaction, standardise
from yieldloop.errors import InvalidInput

DRAWINGS = {
    "KOtBu": ["CC(C)(C)[O-].[K+]", "CC(C)(C)O[K]", "[K].OC(C)(C)C", "[K].[O-]C(C)(C)C"],
    "K2HPO4": ["O=P([O-])([O-])O.[K+].[K+]", "[K]OP(=O)(O)O[K]", "[K].[K].OP(O)(O)=O"],
    "K3PO4": ["O=P([O-])([O-])[O-].[K+].[K+].[K+]", "[K].[K].[K].OP(O)(O)=O"],
    "Cs2CO3": ["O=C([O-])[O-].[Cs+].[Cs+]", "[Cs]OC(=O)O[Cs]", "[Cs].[Cs].OC(O)=O"],
    "NaH": ["[H-].[Na+]", "[NaH]", "[Na][H]"],
    "sodium": ["[Na]"],
    "LiHMDS": ["C[Si](C)(C)[N-][Si](C)(C)C.[Li+]", "C[Si](C)(C)N([Li])[Si](C)(C)C"],
    "Pd(OAc)2": ["CC(=O)[O-].CC(=O)[O-].[Pd+2]", "CC(=O)O[Pd]OC(C)=O", "CC(=O)O.CC(=O)O.[Pd]"],
    "CuCl": ["[Cu]Cl", "[Cu+].[Cl-]"],
    "CuCl2": ["Cl[Cu]Cl", "[Cu+2].[Cl-].[Cl-]"],
    "PdCl2(PMe3)2": [
        "CP(C)C.CP(C)C.Cl[Pd]Cl",
        "CP(C)(C)->[Pd](Cl)(Cl)<-P(C)(C)C",
        "C[P](C)(C)[Pd](Cl)(Cl)[P](C)(C)C",
        "CP(C)(C)[Pd](Cl)(Cl)P(C)(C)C",
        "C[P+](C)(C)[Pd-2](Cl)(Cl)[P+](C)(C)C",
    ],
    "allyl dimer": ["C=CC[Pd]Cl", "C=CC[Pd]Cl.C=CC[Pd]Cl", "C=CC[Pd]1<-Cl[Pd](CC=C)<-Cl1"],
    "NHC complex": [
        "CN1C=CN(C)[C]1.[Au]Cl",
        "CN1C=CN(C)C1=[Au]Cl",
        "Cn1cc[n+](C)c1[Au-]Cl",
        "CN1C=CN(C)[C]1->[Au]Cl",
    ],
    "saturated NHC": ["CN1CCN(C)[C]1", "CN1CC[N+](C)=[C-]1"],
    "carbonyl": ["[C-]#[O+].[Ni]", "O=C=[Ni]", "[O+]#C[Ni-]"],
    "ferrocenyl phosphine": [
        "CP(C)[c-]1cccc1.c1cc[cH-]c1.[Fe+2]",
        "CP(C)c1cc[cH-]c1.c1cc[cH-]c1.[Fe+2]",
        "CP(C)C1=CC=CC1[Fe]C1C=CC=C1",
        "CP(C)[C]1[CH][CH][CH][CH]1.[CH]1[CH][CH][CH][CH]1.[Fe]",
        "CP(C)C12C3C4C5C1[Fe]45321678C2C1C6C7C28",
        "CP(C)C1=CCC=C1.C1=CCC=C1.[Fe]",
    ],
    "amine salt": ["CCN(CC)CC.Cl", "CC[NH+](CC)CC.[Cl-]", "CCN(CC)CC.[H+].[Cl-]"],
    "phosphine salt": ["C[PH+](C)C.F[B-](F)(F)F", "CP(C)C.[H+].F[B-](F)(F)F"],
    "uronium": ["COC(N(C)C)=[N+](C)C", "C[O+]=C(N(C)C)N(C)C"],
    "DMSO": ["CS(C)=O", "C[S+](C)[O-]"],
    "adamantyl": ["PC12CC3CC(CC(C3)C1)C2", "P[C@]12C[C@H]3C[C@H](C[C@H](C3)C1)C2"],
    "L-proline": ["OC(=O)[C@@H]1CCCN1", "[O-]C(=O)[C@@H]1CCC[NH2+]1"],
    "D-proline": ["OC(=O)[C@H]1CCCN1"],
}


@pytest.mark.parametrize("reagent", DRAWINGS)
def test_drawings_of_a_reagent_standardise_alike(reagent):
    (standard,) = set(map(standardise, DRAWINGS[reagent]))
    assert standardise(standard) == standard


def test_different_reagents_stay_apart():
    assert len({standardise(drawings[0]) for drawings in DRAWINGS.values()}) == len(DRAWINGS)


def test_the_standard_form_is_ions_and_free_ligands():
    assert standardise("CC(C)(C)O[K]") == "CC(C)(C)[O-].[K+]"
    assert standardise("CN1C=CN(C)C1=[Au]Cl") == "CN1[C]N(C)C=C1.[Au+].[Cl-]"


@settings(max_examples=200)
@given(st.sampled_from([smiles for drawings in DRAWINGS.values() for smiles in drawings]), st.integers(1, 2**30))
def test_atom_order_does_not_matter(smiles, seed):
    (shuffled,) = Chem.MolToRandomSmilesVect(parse(smiles), 1, randomSeed=seed)
    assert standardise(shuffled) == standardise(smiles)


@settings(max_examples=300)
@given(st.lists(st.sampled_from(["C", "O", "N", "P", "Cl", "=", ".", "->", "[Pd]", "[K]", "[O-]", "[H+]"]), max_size=8))
def test_any_text_is_refused_or_standardised_to_a_readable_smiles(tokens):
    try:
        parse("".join(tokens))
    except InvalidInput as error:
        assert "SMILES" in str(error)
    else:
        assert parse(standardise("".join(tokens))).GetNumAtoms() > 0


@pytest.mark.parametrize(
    ("smiles", "cause"),
    [
        ("", "empty"),
        ("CCO ethanol", "a space at position 4"),
        ("CCO·", "'·' at position 4"),
        ("C1CC", "unclosed ring"),
        ("C(C", "parentheses"),
        ("c1cccc1", "kekulize"),
        ("CC(C)(C)(C)C", "valence"),
        ("C" * 501, "limit is 500"),
        ("C" * 2001, "limit is 2,000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_refusal_names_the_cause(smiles, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse(smiles)


def test_rdkit_stays_quiet(capfd):
    standardise("CC[PH+](C)C.F[B-](F)(F)F")
    standardise("[KH]")
    standardise("CC12C3C4C5C1[Fe]45321678C2C1C6C7C28")
    with pytest.raises(InvalidInput):
        parse("C1CCC")
    assert capfd.readouterr().err == ""


def test_threads_get_their_own_reasons():
    def reason(length):
        with pytest.raises(InvalidInput) as refusal:
            parse("C" * length + "X")
        return str(refusal.value)

    with ThreadPoolExecutor(4) as pool:
        for length, message in enumerate(pool.map(reason, range(1, 60)), start=1):
            assert message.endswith(f"position {length + 1}")


def test_changing_a_molecule_leaves_the_cache_alone():
    parse("CCO").GetAtomWithIdx(0).SetAtomicNum(7)
    assert parse("CCO").GetAtomWithIdx(0).GetSymbol() == "C"


def test_canonical_drops_atom_maps():
    assert canonical(" [OH:3][C@H:2]([CH3:1])[CH3:4]\n") == "CC(C)O"


@pytest.mark.parametrize("agents", ["", "CCO.[Pd]", "CP(C)(C)->[Pd]"])
def test_a_reaction_keeps_reactants_and_products(agents):
    assert parse_reaction(f"OC(C)=O.[NH2:1]C>{agents}>CNC(C)=O") == Reaction(("CC(=O)O", "CN"), ("CNC(C)=O",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("CCO", "not a reaction"),
        ("C>>C>>C", "not a reaction"),
        (">>CCO", "no reactants"),
        ("CCO>>", "no products"),
        ("C>Pd>C", "in the agents"),
        ("C1C>>C(", "(?s)in the reactants.*in the products"),
    ],
)
def test_a_bad_reaction_is_refused(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_reaction(text)


def test_every_structure_of_the_screens_is_read(public_data):
    cells = set()
    for path in (public_data / "screens").glob("*.csv"):
        for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()):
            cells |= {(column, text) for column, text in row.items() if column.endswith("_smiles") and text}
    assert len(cells) > 1000
    for column, text in cells:
        if column == "reaction_smiles":
            assert parse_reaction(text).products
        else:
            assert standardise(standardise(text)) == standardise(text)
