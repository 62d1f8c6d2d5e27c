"""The edge network (Gilmer et al. 2017) and the set2set readout (Vinyals et al. 2016), in plain torch."""

import torch
from torch import Tensor, nn

from yieldloop.mpnn.batching import Molecules


class EdgeNetwork(nn.Module):
    """Sends each atom's state along its bonds, through a matrix made from the bond's vector.

    This is DGL's `NNConv` with a sum. That makes a matrix for every edge at every step, but a batch of thousands of
    edges holds only about ten distinct bond vectors: so make ten matrices, once, and multiply edges in blocks.
    """

    def __init__(self, bond_width: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.to_matrix = nn.Linear(bond_width, width * width)
        self.bias = nn.Parameter(torch.zeros(width))

    def matrices(self, molecules: Molecules) -> tuple[Tensor, ...]:
        """One [width, width] matrix for each kind of bond present."""
        flat: Tensor = self.to_matrix(molecules.bond_vectors)
        return flat.view(-1, self.width, self.width).unbind()

    def forward(self, states: Tensor, molecules: Molecules, matrices: tuple[Tensor, ...]) -> Tensor:
        """[atoms, width] -> the sum of the messages that each atom receives, [atoms, width]."""
        received = self.bias.expand_as(states)
        if not matrices:  # nothing but lone atoms
            return received
        blocks = states.index_select(0, molecules.senders).split(molecules.edges_per_kind)
        messages = torch.cat([block @ matrix for block, matrix in zip(blocks, matrices, strict=True)])  # [edges, width]
        return received.index_add(0, molecules.receivers, messages)


class Set2Set(nn.Module):
    """Pools each molecule's atoms by rounds of attention, so that their order does not matter."""

    def __init__(self, width: int, steps: int) -> None:
        super().__init__()
        self.steps = steps
        self.lstm = nn.LSTMCell(2 * width, width)

    def forward(self, states: Tensor, molecules: Molecules) -> Tensor:
        """[atoms, width] -> [molecules, 2 * width]."""
        pooled = states.new_zeros(molecules.count, 2 * states.shape[1])
        memory = None
        for _ in range(self.steps):
            memory = self.lstm(pooled, memory)
            query = memory[0]  # [molecules, width]
            attention = _softmax_by_molecule((states * query.index_select(0, molecules.owners)).sum(1), molecules)
            readout = torch.zeros_like(query).index_add(0, molecules.owners, attention[:, None] * states)
            pooled = torch.cat([query, readout], dim=1)
        return pooled


def _softmax_by_molecule(logits: Tensor, molecules: Molecules) -> Tensor:
    blank = logits.new_zeros(molecules.count)
    largest = blank.scatter_reduce(0, molecules.owners, logits.detach(), "amax", include_self=False)
    weights = (logits - largest[molecules.owners]).exp()
    return weights / blank.index_add(0, molecules.owners, weights).index_select(0, molecules.owners)
