"""Models from the registry, loaded once in each worker: a version never changes."""

from threading import Lock
from typing import Any, TypeVar

from cachetools import LRUCache, cached

from yieldloop.knowledge import Knowledge
from yieldloop.mpnn.ranker import Ranker
from yieldloop.service.models.tables import Model, ModelKind
from yieldloop.service.store.database import Store

Loadable = TypeVar("Loadable", bound=Ranker)


@cached(LRUCache(8), lock=Lock())
def load(store: Store, kind: type[Loadable], model_id: str) -> Any:
    with store.reading() as session:
        content = Model.find(session, model_id).content
    return kind.from_bytes(content) if content else kind.shipped()


def knowledge(store: Store, models: dict[ModelKind, str]) -> Knowledge:
    return Knowledge(ranker=lambda: load(store, Ranker, models["ranker"]))


def kind_of(content: bytes) -> ModelKind:
    """Raises unless the content is a whole model."""
    Ranker.from_bytes(content)
    return "ranker"
