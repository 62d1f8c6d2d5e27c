"""Put loose fragments back together into catalogue reagents.

Text mining splits salts and complexes at their dots and mixes them up, so that a Suzuki coupling arrives as
`O.O=C([O-])[O-].[K+].[K+].Cl[Pd]Cl.[Fe+2]...`, with the two halves of dppf somewhere after it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from rdkit import Chem

from yieldloop.chemistry.catalogue import Reagent, reagents
from yieldloop.chemistry.molecules import TRANSITION_METALS, parse, standardise

Pieces = Counter[str]


@dataclass(frozen=True)
class _Recipe:
    reagent: Reagent
    pieces: Pieces
    is_complex: bool
    size: int


def match_fragments(fragments: Iterable[str]) -> tuple[list[Reagent], list[str]]:
    """The reagents that the fragments make up, the largest first, and the pieces that are left over."""
    pool = Counter(piece for fragment in fragments for piece in pieces_of(fragment))
    index = _recipes()
    candidates = {id(recipe): recipe for piece in sorted(pool) for recipe in index.get(_skeleton(piece), ())}
    recipes = sorted(candidates.values(), key=lambda recipe: (not recipe.is_complex, -recipe.size))
    found = [recipe.reagent for recipe in recipes if _take(recipe, pool)]
    # Many records name an ion once, however many the formula has.
    found += [recipe.reagent for recipe in recipes if not recipe.is_complex and _take_once(recipe, pool)]
    return list(dict.fromkeys(found)), list(+pool)


@lru_cache(maxsize=16_384)
def pieces_of(smiles: str) -> tuple[str, ...]:
    """The ions and molecules of a structure, once its bonds to metals are broken."""
    return tuple(standardise(smiles).split("."))


@lru_cache(maxsize=16_384)
def metals_in(piece: str) -> frozenset[str]:
    return frozenset(atom.GetSymbol() for atom in parse(piece).GetAtoms() if atom.GetAtomicNum() in TRANSITION_METALS)


@cache
def _recipes() -> dict[str, list[_Recipe]]:
    """By the skeleton of their largest piece."""
    solvents = {piece for one in reagents() if one.role == "solvent" and one.smiles for piece in pieces_of(one.smiles)}
    index = defaultdict(list)
    for reagent in reagents():
        pieces = pieces_of(reagent.smiles) if reagent.smiles else ()
        # Loose water beside LiOH is far more often the solvent than the water of a hydrate.
        if pieces and (len(pieces) == 1 or solvents.isdisjoint(pieces)):
            is_complex = len(pieces) > 1 and any(map(metals_in, pieces))
            needed = Counter(map(_skeleton, pieces) if is_complex else pieces)
            size = sum(parse(piece).GetNumAtoms() for piece in pieces)
            index[_skeleton(max(pieces, key=len))].append(_Recipe(reagent, needed, is_complex, size))
    return index


def _take(recipe: _Recipe, pool: Pieces) -> bool:
    """Remove the recipe's pieces from the pool, if they are all there."""
    missing, taken = recipe.pieces.copy(), Pieces()
    for piece in pool.elements():
        key = _skeleton(piece) if recipe.is_complex else piece
        if missing[key]:
            missing[key] -= 1
            taken[piece] += 1
    if missing.total():
        return False
    pool -= taken
    return True


def _take_once(recipe: _Recipe, pool: Pieces) -> bool:
    return _take(_Recipe(recipe.reagent, Counter(recipe.pieces.keys()), False, recipe.size), pool)


@lru_cache(maxsize=16_384)
def _skeleton(piece: str) -> str:
    """Without charges, hydrogens or stereochemistry, which drawings of one complex do not agree on."""
    molecule = Chem.RWMol(parse(piece))
    Chem.RemoveStereochemistry(molecule)
    for bond in _cyclopentadienyl_bonds(molecule):
        bond.SetBondType(Chem.BondType.SINGLE)
        for part in (bond, bond.GetBeginAtom(), bond.GetEndAtom()):
            part.SetIsAromatic(False)
    for atom in molecule.GetAtoms():
        atom.SetFormalCharge(0)
        atom.SetNumExplicitHs(0)
        atom.SetNumRadicalElectrons(0)
        atom.SetNoImplicit(True)
    molecule.UpdatePropertyCache(strict=False)
    return str(Chem.MolToSmiles(molecule))


def _cyclopentadienyl_bonds(molecule: Chem.Mol) -> Iterator[Chem.Bond]:
    """Parted from its iron, a ferrocene's ring turns up as an anion, a diene or plain cyclopentane."""
    rings = molecule.GetRingInfo()
    for atoms, bonds in zip(rings.AtomRings(), rings.BondRings(), strict=True):
        if len(atoms) == 5 and all(molecule.GetAtomWithIdx(atom).GetAtomicNum() == 6 for atom in atoms):
            yield from map(molecule.GetBondWithIdx, bonds)
