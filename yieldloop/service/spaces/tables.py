from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from yieldloop.service.store.tables import Document, Resource


class Space(Resource):
    __tablename__ = "spaces"
    noun = "search space"

    name: Mapped[str]
    definition: Mapped[Document] = mapped_column(deferred=True)  # a `SearchSpace`
    key_id: Mapped[str] = mapped_column(ForeignKey("keys.id"))
