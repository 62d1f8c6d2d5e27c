"""Whether retraining helps, judged on reactions that neither the current model nor its rival has seen."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

import numpy as np
from scipy import stats

from yieldloop.snapshot import Snapshot, Vector

Model = TypeVar("Model")

FOLDS = 4
LEAST_REACTIONS, LEAST_RESULTS = 3, 8
SIGNIFICANCE = 0.025


class Learner(Protocol[Model]):
    def fit(self, campaigns: Sequence[Snapshot]) -> Model:
        """The base model, taught these campaigns and no others."""

    def predict(self, model: Model, campaign: Snapshot) -> Vector:
        """A score for each of the campaign's results, from its conditions alone."""


@dataclass(frozen=True)
class Verdict:
    better: bool
    reason: str
    # Spearman's correlation of scores with results, averaged over the held-out reactions.
    score: float | None = None
    current_score: float | None = None


@dataclass(frozen=True)
class Trial(Generic[Model]):
    learner: Learner[Model]
    campaigns: Sequence[Snapshot]

    def against(self, current: Model, seen: Collection[str]) -> Verdict:
        """Cross-validate over the reactions that are not among those `seen` by the current model."""
        telling = [each for each in self.campaigns if len(each.results) >= LEAST_RESULTS and each.has_contrast]
        unseen = sorted({subject(each) for each in telling} - set(seen))
        if len(unseen) < LEAST_REACTIONS:
            needed = f"{LEAST_REACTIONS} new reactions with {LEAST_RESULTS} results each"
            return Verdict(False, f"It cannot be judged: that takes {needed}, and there are {len(unseen)}.")
        pairs = []
        for fold in (unseen[start::FOLDS] for start in range(min(FOLDS, len(unseen)))):
            rival = self.learner.fit([each for each in self.campaigns if subject(each) not in fold])
            for reaction in fold:
                held_out = [each for each in telling if subject(each) == reaction]
                pairs.append([self._score(model, held_out) for model in (rival, current)])
        return _verdict(*np.array(pairs).T)

    def _score(self, model: Model, campaigns: Sequence[Snapshot]) -> float:
        return float(np.mean([_correlation(self.learner.predict(model, each), each.merits) for each in campaigns]))


def subject(campaign: Snapshot) -> str:
    """Campaigns that make one product are held out together."""
    reaction = campaign.plan.reaction
    return ".".join(sorted(reaction.products)) if reaction else ""


def _correlation(scores: Vector, merits: Vector) -> float:
    return float(stats.spearmanr(scores, merits).statistic) if np.ptp(scores) > 1e-12 else 0.0


def _verdict(scores: Vector, current_scores: Vector) -> Verdict:
    """A one-sided paired t-test, so that luck alone seldom replaces a model."""
    gains = scores - current_scores
    better = bool(gains.mean() > stats.t.isf(SIGNIFICANCE, len(gains) - 1) * stats.sem(gains))
    how = "clearly better" if better else "no better, within the sampling error,"
    reason = f"It ranks {len(gains)} held-out reactions {how} than the current model."
    return Verdict(better, reason, round(float(scores.mean()), 4), round(float(current_scores.mean()), 4))
