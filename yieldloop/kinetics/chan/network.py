"""Many candidate networks as one tensor program (section 5). The last axis of every tensor runs over the candidates."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from yieldloop.kinetics.chan.alignment import ROUNDS, Round

WIDEST = 4  # message; a narrower candidate has the rest masked
PENALTY = 0.01  # on the heads' squared weights. The paper gives no size, so this is Keras's default


@dataclass(frozen=True)
class Candidate:
    """What the search chooses."""

    learning_rate: float
    width: int
    rounds: int
    cutoff: float  # kcal/mol of loss, below which the first stage ends
    seed: int


@dataclass(frozen=True)
class Weights:
    """Views of one (weights, candidates) tensor, so that an optimiser's step is a few operations for all."""

    message: Tensor  # (3 * WIDEST, C): on the sender, the receiver and the bond order
    update: Tensor  # (WIDEST, C)
    own: Tensor  # (1, C): the update's weight on the atom's own state
    hammett: Tensor  # (2, C)
    joint: Tensor  # (slots, C): the head of ΔG‡(L-S)
    ligand: Tensor  # (slots, C): the head of ΔG‡(L), not negative
    output: Tensor  # (2, C), not negative

    @staticmethod
    def sizes(slots: int) -> list[int]:
        return [3 * WIDEST, WIDEST, 1, 2, slots, slots, 2]

    @classmethod
    def of(cls, flat: Tensor) -> "Weights":
        return cls(*flat.split(cls.sizes((len(flat) - sum(cls.sizes(0))) // 2)))

    def penalty(self) -> Tensor:
        return PENALTY * torch.cat([self.hammett, self.joint, self.ligand]).square().sum(0)

    def keep_signs(self) -> None:
        self.ligand.clamp_(min=0)
        self.output.clamp_(min=0)


def first_weights(candidate: Candidate, slots: int, barrier: float) -> Tensor:
    """Glorot's, as in Keras, but for the output, which starts at the barrier's scale and not thousands of steps off."""
    generator, width = torch.Generator().manual_seed(candidate.seed), candidate.width
    fans = [3 + width, width + 2, width + 2, slots + 3, slots + 3, slots + 1]
    drawn = [
        (2 * torch.rand(size, generator=generator) - 1) * math.sqrt(6 / fan)
        for size, fan in zip(Weights.sizes(slots), fans, strict=False)
    ]
    return torch.cat([*drawn, torch.full((2,), 2 / 3 * barrier)])


@dataclass(frozen=True)
class MessagePassing:
    """Equations 2 and 3, without biases, and with the same weights in each round."""

    rounds: Sequence[Round]
    candidates: Sequence[Candidate]

    @cached_property
    def _masks(self) -> tuple[Tensor, Tensor]:
        widths, depths = torch.tensor([(each.width, each.rounds) for each in self.candidates]).T
        return (torch.arange(WIDEST)[:, None] < widths).float(), (torch.arange(ROUNDS)[:, None] + 1 == depths).float()

    def __call__(self, weights: Weights) -> Tensor:
        """(ligands, slots, C)"""
        in_width, is_last = self._masks
        on_sender, on_receiver, on_order = weights.message.split(WIDEST)
        update, depths = weights.update * in_width, {each.rounds for each in self.candidates}
        state, read = torch.tensor([[0.0], [1.0]]).expand(2, len(self.candidates)), []  # (kinds, C): presence
        for depth, step in enumerate(self.rounds[: max(depths)], 1):
            sent, own = state.index_select(0, step.senders)[:, None], state.index_select(0, step.receivers)[:, None]
            messages = leaky_relu((step.orders * on_order).addcmul(sent, on_sender).addcmul(own, on_receiver))
            summed = step.inbox @ (messages * update).sum(1)
            state = leaky_relu(summed.addcmul(state.index_select(0, step.before), weights.own))
            if depth in depths:
                read.append((state * is_last[depth - 1]).index_select(0, step.filling.flatten()))
        return sum(read[1:], read[0]).view(*self.rounds[0].filling.shape, -1)


Encoder = Callable[[Weights], Tensor]  # gives (ligands, slots, C), or (ligands, slots, 1) for a fixed descriptor


def barrier_parts(weights: Weights, states: Tensor, ligands: Tensor, sigmas: Tensor) -> tuple[Tensor, Tensor]:
    """ΔG‡(L) and ΔG‡(L-S), each (pairs, C), for pairs given by their ligand's number and (σm, σp)."""
    alone = (states * weights.ligand).sum(1).sigmoid() * weights.output[0]
    joint = (states * weights.joint).sum(1).index_select(0, ligands) + sigmas @ weights.hammett
    return alone.index_select(0, ligands), joint.sigmoid() * weights.output[1]
