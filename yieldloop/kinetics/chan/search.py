"""Optuna's search for candidates, and the choice of the ten best (section 4.2.2). No test row comes in here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import optuna
import torch
from torch import Tensor

from yieldloop.errors import InvalidInput
from yieldloop.kinetics.chan.network import Candidate, Encoder, Weights, barrier_parts
from yieldloop.kinetics.chan.training import TYPICAL_RATE, Rates, train
from yieldloop.kinetics.eyring import Eyring
from yieldloop.kinetics.study import Search

MEMBERS, LEAST_R2, GREATEST_MAE = 10, 0.8, 1.5


@dataclass(frozen=True)
class Member:
    candidate: Candidate
    weights: Tensor  # (weights,)
    r2: float  # of k, on the validation rows
    passed: bool  # the paper's thresholds


def r_squared(measured: Tensor, predicted: Tensor) -> Tensor:
    """Along the first axis."""
    return 1 - (predicted - measured).square().mean(0) / measured.var(0, correction=0).clamp(min=1e-30)


def best_members(
    encoder_for: Callable[[Sequence[Candidate]], Encoder],
    slots: int,
    training: Rates,
    validation: Rates,
    eyring: Eyring,
    search: Search,
) -> list[Member]:
    """Those that pass the thresholds; where none does, the best of the rest, marked as such."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=search.seed, constant_liar=True)
    study, members = optuna.create_study(direction="maximize", sampler=sampler), []
    for _ in range(search.waves):
        trials = [study.ask() for _ in range(search.side_by_side)]
        candidates = [_candidate(trial, search.seed) for trial in trials]
        encoder = encoder_for(candidates)
        trained = train(encoder, candidates, training, eyring, slots, search.epochs, search.batch_size)
        r2, mae = _scores(Weights.of(trained.weights), encoder, validation, eyring)
        passed = (r2 > LEAST_R2) & (mae * TYPICAL_RATE / training.k.mean() < GREATEST_MAE)
        for at, trial in enumerate(trials):
            if trained.rejected[at] or not r2[at].isfinite():
                study.tell(trial, state=optuna.trial.TrialState.PRUNED)
            else:
                study.tell(trial, float(r2[at]))
                members.append(Member(candidates[at], trained.weights[:, at], float(r2[at]), bool(passed[at])))
    if not members:
        raise InvalidInput("Every candidate of chan-2023 was rejected. Widen the `search`, or use the default method.")
    return sorted([each for each in members if each.passed] or members, key=lambda each: -each.r2)[:MEMBERS]


def _candidate(trial: optuna.Trial, seed: int) -> Candidate:
    return Candidate(
        learning_rate=trial.suggest_categorical("learning_rate", [0.0005, 0.001, 0.002, 0.005]),
        width=trial.suggest_int("width", 2, 4),
        rounds=trial.suggest_int("rounds", 3, 5),
        cutoff=trial.suggest_categorical("cutoff", [5.0, 6.0, 7.0]),
        seed=seed * 100_000 + trial.number,
    )


def _scores(weights: Weights, encoder: Encoder, rates: Rates, eyring: Eyring) -> tuple[Tensor, Tensor]:
    k = eyring.ln_k(torch.add(*barrier_parts(weights, encoder(weights), rates.ligands, rates.sigmas))).exp()
    return r_squared(rates.k[:, None], k), (k - rates.k[:, None]).abs().mean(0)
