"""What a strategy may know beyond the campaign's own results."""

from collections.abc import Callable
from dataclasses import dataclass

from yieldloop.mpnn.ranker import Ranker


@dataclass(frozen=True)
class Knowledge:
    """Each part is fetched only if the strategy asks for it. The defaults are what a new install knows."""

    ranker: Callable[[], Ranker] = Ranker.shipped
