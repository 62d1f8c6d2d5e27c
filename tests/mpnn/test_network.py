import numpy as np
import pytest
import torch

from yieldloop.chemistry.molecules import Reaction
from yieldloop.mpnn.batching import batch_molecules, batch_reactions
from yieldloop.mpnn.graphs import ATOM_WIDTH, BOND_VECTORS, graph_of
from yieldloop.mpnn.network import Network

CPU = torch.device("cpu")
MOLECULES = ["C/C=C/C(=O)N[C@@H](C)c1ccncc1", "[Na+]", "N#CC1CC1/C=C\\Br", "OB(O)c1cccs1", "O"]


@pytest.fixture
def network():
    network = Network.untrained({"base": 3}, seed=0)
    generator = torch.Generator().manual_seed(1)
    for name, weight in network.named_parameters():
        if "bias" in name:  # they start at zero, which would hide one that is misplaced
            weight.data.normal_(std=0.05, generator=generator)
    return network


def test_outputs_and_gradients_equal_those_of_dgl(network, monkeypatch):
    monkeypatch.setenv("DGLBACKEND", "pytorch")
    pytest.importorskip("dgl")
    from benchmarks.message_passing import DglEncoder, dgl_batch

    graphs, ours = [graph_of(smiles) for smiles in MOLECULES], network.encoder
    vectors = [ours(batch_molecules(graphs, CPU)), DglEncoder(ours)(dgl_batch(graphs))]
    assert vectors[0].std(dim=0).mean() > 0.01
    torch.testing.assert_close(*vectors, atol=1e-5, rtol=1e-4)
    gradients = [torch.autograd.grad(vector.square().mean(), list(ours.parameters())) for vector in vectors]
    torch.testing.assert_close(*gradients, atol=1e-6, rtol=1e-3)


def test_the_order_of_atoms_and_reactants_does_not_matter(network):
    reactions = [
        Reaction(("CC(=O)O", "NCc1ccccc1"), ("CC(=O)NCc1ccccc1",)),
        Reaction(("c1ccc(CN)cc1", "OC(C)=O"), ("c1ccccc1CNC(C)=O",)),
        Reaction(("CC(=O)NCc1ccccc1",), ("CC(=O)O", "NCc1ccccc1")),
    ]
    first, redrawn, backwards = network.embed(batch_reactions(reactions, CPU))
    torch.testing.assert_close(first, redrawn, atol=1e-5, rtol=1e-4)
    assert not torch.allclose(first, backwards, atol=1e-3)


def test_a_reaction_is_not_swayed_by_its_batch(network, suzuki, amidation):
    alone, together = (network.embed(batch_reactions(batch, CPU)) for batch in ([suzuki], [amidation, suzuki]))
    torch.testing.assert_close(alone[0], together[1], atol=1e-5, rtol=1e-4)


def test_a_reaction_without_any_bond(network):
    assert network.embed(batch_reactions([Reaction(("[Cl-]",), ("Cl",))], CPU)).isfinite().all()


def test_every_tensor_follows_the_network_to_its_device(network, suzuki):
    """Torch refuses to mix its `meta` device with the CPU, as it does CUDA."""
    network = network.to("meta")
    logits = network(network.embed(batch_reactions([suzuki], network.device)))
    assert logits["base"].device.type == "meta"


@pytest.mark.parametrize(
    "pair", [("C/C=C/C", "C/C=C\\C"), ("C[C@H](N)O", "C[C@@H](N)O"), ("C1CCCCC1", "C1CC1.C1CC1"), ("CO", "C[O-]")]
)
def test_features_tell_apart(pair):
    first, second = (
        np.concatenate([graph.atoms.sum(axis=0), BOND_VECTORS[graph.bonds[:, 2]].sum(axis=0)])
        for graph in map(graph_of, pair)
    )
    assert (first != second).any()


def test_odd_atoms_fall_in_the_last_slots():
    assert graph_of("F[U](F)(F)(F)(F)F.[Ti+4]").atoms.shape == (8, ATOM_WIDTH)
