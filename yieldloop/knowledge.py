"""What a strategy may know beyond the campaign's own results."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from yieldloop.mpnn.ranker import Ranker
from yieldloop.priors.prior import Prior
from yieldloop.snapshot import Snapshot


@dataclass(frozen=True)
class Knowledge:
    """A model is loaded only if the strategy asks for it. The defaults are what a new install knows."""

    ranker: Callable[[], Ranker] = Ranker.shipped
    prior: Callable[[], Prior] = Prior.shipped
    history: Mapping[str, Snapshot] = field(default_factory=dict)  # earlier campaigns, by name
