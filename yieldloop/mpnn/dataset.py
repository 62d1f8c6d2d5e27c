"""What a training run learns from: a split by product, a vocabulary per type, and the target of each example."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from yieldloop.mpnn.examples import CONDITION_TYPES, NONE, Example, Reading, stable_draw
from yieldloop.mpnn.vocabulary import Vocabulary

# Of the products. The rest are trained on.
VALIDATION_SHARE = 0.05
TEST_SHARE = 0.10
FAILED_BELOW = 5.0  # percent yield


@dataclass(frozen=True)
class Split:
    train: list[Example]
    validation: list[Example]
    test: list[Example]


def without_failures(reading: Reading) -> Reading:
    """Training teaches the network to copy its examples, so it must not see those that did not work."""
    worked = [one for one in reading.examples if one.yield_percent is None or one.yield_percent >= FAILED_BELOW]
    failed = Counter({f"a yield under {FAILED_BELOW:.0f}%": len(reading.examples) - len(worked)})
    return replace(reading, examples=worked, skipped=reading.skipped + failed)


def split_by_product(examples: Sequence[Example]) -> Split:
    """A product's part follows from its structure alone, so it stays there when the file grows."""
    split = Split([], [], [])
    for example in examples:
        draw = stable_draw(".".join(sorted(example.reaction.products)))
        if draw < TEST_SHARE:
            split.test.append(example)
        elif draw < TEST_SHARE + VALIDATION_SHARE:
            split.validation.append(example)
        else:
            split.train.append(example)
    return split


def vocabularies_of(examples: Sequence[Example], min_count: int) -> dict[str, Vocabulary]:
    """Per type, "none" and then each reagent used at least `min_count` times, the commonest first."""
    vocabularies = {}
    for kind in CONDITION_TYPES:
        counts = Counter(structure for example in examples for structure in example.reagents.get(kind, ()))
        common = [structure for structure, count in counts.most_common() if count >= min_count and structure != NONE]
        vocabularies[kind] = Vocabulary([NONE, *common])
    return vocabularies


def targets_of(examples: Sequence[Example], vocabularies: Mapping[str, Vocabulary]) -> dict[str, Tensor]:
    """Per type, [examples, reagents]: a row shares 1 among the reagents used, and is 0 where they are not known."""
    targets = {}
    for kind, vocabulary in vocabularies.items():
        target = torch.zeros(len(examples), len(vocabulary))
        cells = target.numpy()
        for row, example in enumerate(examples):
            used = example.reagents.get(kind, ())
            for structure in vocabulary.slots.keys() & used:
                cells[row, vocabulary.slots[structure]] = 1 / len(used)
        targets[kind] = target
    return targets


def digest_of(examples: Sequence[Example]) -> str:
    """Tells whether a checkpoint was trained on these very examples."""
    digest = hashlib.sha256()
    for example in examples:
        reaction = example.reaction
        digest.update(repr((reaction.reactants, reaction.products, sorted(example.reagents.items()))).encode())
    return digest.hexdigest()
