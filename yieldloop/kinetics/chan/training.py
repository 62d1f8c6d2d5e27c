"""The two stages of training, with the rules that stop or reject a candidate (section 5), for all of them at once."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from yieldloop.kinetics.chan.network import Candidate, Encoder, Weights, barrier_parts, first_weights
from yieldloop.kinetics.eyring import Eyring

WINDOW, REVERSALS, RESTLESS, SETTLED = 10, 0.8, 0.2, 1e-4
TYPICAL_RATE = 4.0  # the rules' thresholds are for the paper's rates, whose mean is about this
LONGEST_GRADIENT = 10.0  # the second stage starts with k far off, and Adam would remember that for thousands of steps
LARGEST_LN_K = 30.0  # above the measured one; keeps a wild candidate's loss finite


@dataclass(frozen=True)
class Rates:
    ligands: Tensor  # (pairs,), numbers of the encoder's ligands
    sigmas: Tensor  # (pairs, 2)
    k: Tensor  # (pairs,)

    def __getitem__(self, rows: Tensor) -> "Rates":
        return Rates(self.ligands[rows], self.sigmas[rows], self.k[rows])


@dataclass(frozen=True)
class Trained:
    weights: Tensor  # (weights, C)
    rejected: Tensor  # (C,)


class _Adam:
    """With a learning rate and a clipped gradient for each candidate, so that none affects another."""

    def __init__(self, weights: Tensor) -> None:
        self.weights, self.steps = weights, 0
        self.mean, self.square = torch.zeros_like(weights), torch.zeros_like(weights)

    @torch.no_grad()
    def step(self, gradient: Tensor, rates: Tensor) -> None:
        self.steps += 1
        gradient = gradient.nan_to_num(0, 0, 0)
        gradient /= (gradient.norm(dim=0) / LONGEST_GRADIENT).clamp(min=1)
        self.mean.lerp_(gradient, 0.1)
        self.square.lerp_(gradient.square(), 0.001)
        spread = (self.square / (1 - 0.999**self.steps)).sqrt() + 1e-7
        self.weights.addcdiv_(self.mean * rates, spread, value=-1 / (1 - 0.9**self.steps))
        Weights.of(self.weights).keep_signs()


def train(
    encoder: Encoder, candidates: Sequence[Candidate], rates: Rates, eyring: Eyring, slots: int, epochs: int, batch: int
) -> Trained:
    barrier = float(eyring.barrier(rates.k.log().mean()))
    weights = torch.stack([first_weights(each, slots, barrier) for each in candidates], 1)
    Weights.of(weights).keep_signs()
    optimiser, order = _Adam(weights.requires_grad_()), torch.Generator().manual_seed(0)
    learning_rates, cutoffs = torch.tensor([(each.learning_rate, each.cutoff) for each in candidates]).T
    on_rates, stopped, rejected = torch.zeros(3, len(candidates), dtype=torch.bool)
    epochs_on_rates, recent = torch.zeros(len(candidates)), deque[Tensor](maxlen=WINDOW + 2)
    for _ in range(epochs):
        losses = []
        for rows in torch.randperm(len(rates.k), generator=order).split(batch):
            loss = _loss(Weights.of(weights), encoder, rates[rows], eyring, on_rates, float(rates.k.mean()))
            optimiser.step(torch.autograd.grad(loss.sum(), weights)[0], learning_rates * ~stopped)
            losses.append(loss.detach() * len(rows) / len(rates.k))
        recent.append(torch.stack(losses).sum(0))
        epochs_on_rates += on_rates
        on_rates = on_rates | (recent[-1] < cutoffs)
        if (judged := (epochs_on_rates >= WINDOW + 2) & ~stopped).any():
            restless, settled = verdicts(torch.stack(list(recent)))
            rejected, stopped = rejected | (judged & restless), stopped | (judged & (restless | settled))
        if stopped.all():
            break
    return Trained(weights.detach(), rejected | ~on_rates)


def _loss(weights: Weights, encoder: Encoder, rates: Rates, eyring: Eyring, on_rates: Tensor, mean: float) -> Tensor:
    """(C,): the mean absolute error, of the barrier or of k by each candidate's stage, plus the penalty."""
    barrier = torch.add(*barrier_parts(weights, encoder(weights), rates.ligands, rates.sigmas))
    k = rates.k[:, None]
    ratio = (eyring.ln_k(barrier) - k.log()).clamp(max=LARGEST_LN_K).exp()
    errors = torch.where(on_rates, (ratio - 1) * (k * TYPICAL_RATE / mean), barrier - eyring.barrier(k.log()))
    return errors.abs().mean(0) + weights.penalty()


def verdicts(losses: Tensor) -> tuple[Tensor, Tensor]:
    """Which candidates fluctuate too much, and which have converged, from their last (WINDOW + 2, C) losses."""
    changes = losses.diff(dim=0)
    reversals, size = (changes[1:] * changes[:-1] < 0).sum(0), changes[1:].abs().mean(0)
    return (reversals >= REVERSALS * WINDOW) & (size > RESTLESS), size < SETTLED
