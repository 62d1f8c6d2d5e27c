import pytest
import torch

from yieldloop.chemistry.catalogue import structure_of
from yieldloop.chemistry.molecules import parse_reaction
from yieldloop.mpnn.examples import Example
from yieldloop.mpnn.ranker import Ranker


@pytest.fixture(autouse=True)
def one_thread():
    """Matrices this small are faster on one thread."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="session")
def shipped():
    return Ranker.shipped()


@pytest.fixture(scope="session")
def suzuki():
    return parse_reaction("COC(=O)c1ccc(Br)cn1.COc1ccc(B(O)O)cc1>>COC(=O)c1ccc(-c2ccc(OC)cc2)cn1")


@pytest.fixture(scope="session")
def amidation():
    return parse_reaction("O=C(O)c1ccc(Cl)cc1.NCc1ccccn1>>O=C(NCc1ccccn1)c1ccc(Cl)cc1")


@pytest.fixture(scope="session")
def notebook():
    """Made-up rows of (reaction SMILES, catalyst, base), in which the conditions follow from the kind of reaction."""
    tails = [start + "C" * length for start in ("C", "FC", "COC", "N#CC", "CC(C)", "ClC") for length in range(5)]
    couplings = [
        (f"{tail}c1ccc(Br)cc1.OB(O)c1ccccc1>>{tail}c1ccc(-c2ccccc2)cc1", "Pd(OAc)2", "K2CO3") for tail in tails
    ]
    amides = [(f"{tail}C(=O)Cl.NCc1ccccc1>>{tail}C(=O)NCc1ccccc1", "none", "Et3N") for tail in tails]
    return couplings + amides


@pytest.fixture(scope="session")
def notebook_examples(notebook):
    return [
        Example(parse_reaction(text), {"catalyst": (structure_of(catalyst) or "",), "base": (structure_of(base),)})
        for text, catalyst, base in notebook
    ]
