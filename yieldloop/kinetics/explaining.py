"""Why a pair is as fast as it is, and which pairs would teach the most."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from yieldloop.chemistry.molecules import parse
from yieldloop.kinetics.eyring import Eyring
from yieldloop.kinetics.ligands import bonds_from_phosphorus
from yieldloop.kinetics.questions import AtomShare, HammettPlot, HammettPoint
from yieldloop.kinetics.study import Case
from yieldloop.kinetics.substrates import Substrate


class Predictor(Protocol):
    """What each method gives. All is in ln k."""

    def mean(self, cases: Sequence[Case]) -> Tensor:
        """(pairs,)"""

    def doubt(self, cases: Sequence[Case]) -> tuple[Tensor, Tensor]:
        """The (pairs, pairs) covariance of the true values, and the (pairs,) variance of a measurement about them."""

    def atom_effects(self, case: Case) -> Tensor:
        """(the ligand's atoms,)"""

    def parts(self) -> tuple[dict[str, Tensor], dict[str, Any]]:
        """What to store."""


def atom_shares(predictor: Predictor, eyring: Eyring, reference: Case) -> list[AtomShare]:
    """They add up to the barrier of the reference, which is ΔG‡(L)."""
    molecule, shares = parse(reference.ligand.smiles), (-eyring.rt * predictor.atom_effects(reference)).tolist()
    distances = bonds_from_phosphorus(molecule)
    shares[distances.index(0)] += eyring.barrier(predictor.mean([reference]).item()) - sum(shares)
    return [
        AtomShare(atom=atom.GetIdx(), element=atom.GetSymbol(), bonds_from_p=bonds, share=share)
        for atom, bonds, share in zip(molecule.GetAtoms(), distances, shares, strict=True)
    ]


def hammett_plot(predictor: Predictor, reference: Case, substrates: Sequence[Substrate]) -> HammettPlot:
    """Over those of the substrates that the Hammett equation compares with the reference."""
    kind = (reference.substrate.leaving_group, 0, 0)
    series = [each for each in substrates if (each.leaving_group, each.ortho_groups, each.ring_heteroatoms) == kind]
    series.sort(key=lambda each: each.sigma)
    ln_k = predictor.mean([reference, *(Case(reference.ligand, each) for each in series)])
    sigmas, ratios = [each.sigma for each in series], ((ln_k[1:] - ln_k[0]) / math.log(10)).tolist()
    return HammettPlot(
        rho=float(np.polyfit(sigmas, ratios, 1)[0]) if len(set(sigmas)) > 1 else None,
        points=[
            HammettPoint(substrate=each.smiles, sigma=each.sigma, log10_k_ratio=ratio)
            for each, ratio in zip(series, ratios, strict=True)
        ],
    )


def most_informative(predictor: Predictor, cases: Sequence[Case], count: int) -> list[Case]:
    """Each pick takes the most variance off all the cases, given that the earlier picks will have been measured."""
    covariance, noise = predictor.doubt(cases)
    picks: list[int] = []
    for _ in range(min(count, len(cases))):
        variance = covariance.diag() + noise
        gain = covariance.square().sum(0) / variance
        gain[picks] = -1
        picks.append(pick := int(gain.argmax()))
        covariance = covariance - torch.outer(covariance[pick], covariance[pick]) / variance[pick]
    return [cases[pick] for pick in picks]
