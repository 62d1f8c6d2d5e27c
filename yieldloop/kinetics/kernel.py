"""The default model's covariance of ln k: a ligand's effect, a substrate's, and how each changes the other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from yieldloop.kinetics.ligands import FEATURES
from yieldloop.kinetics.study import Case
from yieldloop.kinetics.substrates import LEAVING_GROUPS

# A marked difference in each of `FEATURES`.
LIGAND_SCALES = (2.0, 4.0, 5.0, 1.0, 1.0, 1.5, 1.0, 1.0, 3.0, 6.0)
# Where the priors are centred: length scales, of the ligand's features and then of (σm + σp, σm), and the sizes in
# ln k of the terms of `covariance`, in its order. Then come the noise, and how it falls as ln k rises.
LENGTHS = (2.0,) * len(FEATURES) + (1.0, 2.0)
SIZES = (1.0, 0.5, 0.15, 0.3, 1.5, 0.1, 0.3, 0.1, 0.15, 0.05, 0.05)
TYPICAL = torch.tensor([*map(math.log, (*LENGTHS, *SIZES, 0.1)), 0.0], dtype=torch.float64)
OFFSET, OTHER_KIND = 4.0, 2.0  # variances: of the mean, and for an ortho group, a ring heteroatom or a leaving group


@dataclass(frozen=True)
class Points:
    """Pairs, as positions among their distinct ligands and substrates, on which the kernels are worked out."""

    ligands: list[str]
    substrates: list[str]
    bulk: Tensor  # (ligands, features)
    sigmas: Tensor  # (substrates, 2)
    kinds: Tensor  # (substrates, kinds)
    ligand_at: Tensor  # (pairs,)
    substrate_at: Tensor  # (pairs,)

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "Points":
        ligands = {each: at for at, each in enumerate(dict.fromkeys(case.ligand for case in cases))}
        substrates = {each: at for at, each in enumerate(dict.fromkeys(case.substrate for case in cases))}
        counts = _table([each.counts for each in ligands])
        counts[:, 0] = 7 * counts[:, 0].log1p()  # crowding saturates; 7 keeps one atom worth 1 around PCy3's six
        kinds = [
            (each.ortho_groups, each.ring_heteroatoms, *(each.leaving_group == name for name in LEAVING_GROUPS))
            for each in substrates
        ]
        return cls(
            [each.smiles for each in ligands],
            [each.smiles for each in substrates],
            counts / _table(LIGAND_SCALES),
            _table([(each.sigma, each.sigma_meta) for each in substrates]),
            _table(kinds),
            torch.tensor([ligands[case.ligand] for case in cases]),
            torch.tensor([substrates[case.substrate] for case in cases]),
        )


@dataclass(frozen=True)
class Kernel:
    settings: Tensor  # laid out as `TYPICAL`
    view: Tensor  # (features,): 1 for those that it looks at
    centre: Tensor  # (features,): the mean of the measured ligands

    def covariance(self, these: Points, those: Points) -> Tensor:
        lengths, sizes = self.settings[:-2].exp().split([len(LENGTHS), len(SIZES)])
        one, other = ((each.bulk - self.centre) * self.view / lengths[:-2] for each in (these, those))
        like_ligand, same_ligand = _matern(one, other), _same(these.ligands, those.ligands)
        like_substrate = _matern(these.sigmas / lengths[-2:], those.sigmas / lengths[-2:])
        same_substrate, hammett = _same(these.substrates, those.substrates), these.sigmas[:, :1] @ those.sigmas[:, :1].T
        any_ligand, any_substrate, v = torch.ones_like(like_ligand), torch.ones_like(hammett), sizes.square()
        other_kind = OTHER_KIND * these.kinds @ those.kinds.T
        terms = [
            (OFFSET + v[0] * like_ligand + v[1] * one @ other.T + v[2] * same_ligand, any_substrate),
            (any_ligand, v[3] * like_substrate + v[4] * hammett + v[5] * same_substrate + other_kind),
            (v[6] * like_ligand + v[7] * same_ligand, hammett),  # each ligand has its own ρ
            (v[8] * like_ligand + v[9] * same_ligand, like_substrate),
            (v[10] * like_ligand, same_substrate),
        ]
        products = [
            by_ligand[these.ligand_at][:, those.ligand_at] * by_substrate[these.substrate_at][:, those.substrate_at]
            for by_ligand, by_substrate in terms
        ]
        return sum(products[1:], products[0])

    def noise(self, above_mean: Tensor) -> Tensor:
        """A measurement's variance, given how far its ln k lies above the mean: slow reactions may be noisier."""
        return (2 * self.settings[-2] - self.settings[-1] * above_mean.clamp(-4, 4)).exp()


def _table(rows: Sequence[object]) -> Tensor:
    return torch.tensor(rows, dtype=torch.float64)


def _matern(these: Tensor, those: Tensor) -> Tensor:
    reach = (5 * (these[:, None] - those).square().sum(-1) + 1e-12).sqrt()
    return (1 + reach + reach.square() / 3) * (-reach).exp()


def _same(these: Sequence[str], those: Sequence[str]) -> Tensor:
    code_of = {name: code for code, name in enumerate(these)}
    return (_table([code_of[name] for name in these])[:, None] == _table([code_of.get(n, -1) for n in those])).double()
