"""The alignment graph (section 4.1.2): each atom's slot is its path from phosphorus, by CIP priority at each branch."""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from rdkit import Chem
from torch import Tensor

from yieldloop.chemistry.molecules import canonical, parse

Slot = tuple[int, ...]  # () is phosphorus; (0, 1) is the second branch of its first substituent
ROUNDS = 5  # of message passing, at most
SPHERES = 6  # how far the CIP rules look; a tie beyond that goes to RDKit's canonical order


@lru_cache(maxsize=4096)
def slots_of(ligand: str) -> dict[int, Slot]:
    """By atom of the canonical SMILES. An atom that closes a ring belongs to the senior of its parents."""
    molecule = parse(canonical(ligand))
    Chem.Kekulize(molecule)
    root = next(atom for atom in molecule.GetAtoms() if atom.GetSymbol() == "P")
    slots: dict[int, Slot] = {root.GetIdx(): ()}
    waiting = deque([root])
    while waiting:
        parent = waiting.popleft()
        children = [atom for atom in parent.GetNeighbors() if atom.GetIdx() not in slots]
        for rank, child in enumerate(sorted(children, key=lambda atom: _priority(atom, parent), reverse=True)):
            slots[child.GetIdx()] = (*slots[parent.GetIdx()], rank)
            waiting.append(child)
    return slots


def _priority(atom: Chem.Atom, parent: Chem.Atom) -> list[list[list[int]]]:
    """CIP's first rule: atomic numbers, sphere by sphere, with duplicate atoms for ring closures and multiple bonds."""
    spheres, frontier = [[[atom.GetAtomicNum()]]], [(atom, (parent.GetIdx(), atom.GetIdx()))]
    for _ in range(SPHERES):
        spheres.append(sorted((_substituents(tip, path[-2]) for tip, path in frontier), reverse=True))
        frontier = [
            (onward, (*path, onward.GetIdx()))
            for tip, path in frontier
            for onward in tip.GetNeighbors()
            if onward.GetIdx() not in path
        ]
    return spheres


def _substituents(atom: Chem.Atom, behind: int) -> list[int]:
    numbers = []
    for bond in atom.GetBonds():
        other = bond.GetOtherAtom(atom)
        order = {Chem.BondType.DOUBLE: 2, Chem.BondType.TRIPLE: 3}.get(bond.GetBondType(), 1)
        numbers += [other.GetAtomicNum()] * (order - (other.GetIdx() == behind))
    return sorted(numbers, reverse=True)


def layout_of(ligands: Iterable[str]) -> list[Slot]:
    """Every slot that any of the ligands fills, layer by layer."""
    return sorted({slot for ligand in ligands for slot in slots_of(ligand).values()}, key=lambda at: (len(at), at))


@dataclass(frozen=True)
class Round:
    """One round of message passing, on the kinds of atom that it can tell apart. Kind 0 is an empty slot.

    Every atom starts as 1, so atoms with like surroundings have like states, and each kind is computed once.
    """

    senders: Tensor  # (messages,), kinds of the round before
    receivers: Tensor  # (messages,)
    orders: Tensor  # (messages, 1, 1)
    inbox: Tensor  # (kinds, messages), how many of each message a kind receives
    before: Tensor  # (kinds,), what each kind was in the round before
    filling: Tensor  # (ligands, slots), the kind in each slot


def rounds_of(ligands: Sequence[str], layout: Sequence[Slot]) -> list[Round]:
    """An atom whose slot is not in the layout passes messages, but is not read out."""
    bonds = {
        (ligand, atom.GetIdx()): [(b.GetOtherAtomIdx(atom.GetIdx()), b.GetBondTypeAsDouble()) for b in atom.GetBonds()]
        for ligand in ligands
        for atom in parse(canonical(ligand)).GetAtoms()
    }
    atom_in = {(ligand, slot): (ligand, atom) for ligand in ligands for atom, slot in slots_of(ligand).items()}
    kind_of, rounds = dict.fromkeys(bonds, 1), []
    for _ in range(ROUNDS):
        heard = {
            atom: (kind_of[atom], tuple(sorted((kind_of[atom[0], other], order) for other, order in its)))
            for atom, its in bonds.items()
        }
        kinds = {kind: number for number, kind in enumerate([(0, ()), *sorted(set(heard.values()))])}
        kind_of = {atom: kinds[kind] for atom, kind in heard.items()}
        filling = [[kind_of[atom_in[at, slot]] if (at, slot) in atom_in else 0 for slot in layout] for at in ligands]
        rounds.append(_round(list(kinds), torch.tensor(filling)))
    return rounds


def _round(kinds: Sequence[tuple[int, tuple[tuple[int, float], ...]]], filling: Tensor) -> Round:
    received = [Counter((sender, own, order) for sender, order in heard) for own, heard in kinds]
    messages = sorted({message for counts in received for message in counts})
    senders, receivers, orders = (torch.tensor(column) for column in zip(*messages, strict=True))
    inbox = torch.tensor([[float(counts[message]) for message in messages] for counts in received])
    return Round(senders, receivers, orders[:, None, None], inbox, torch.tensor([own for own, _ in kinds]), filling)
