from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from yieldloop.service.store.tables import Resource


class ReactionFile(Resource):
    """Kept as it was uploaded, so that a later catalogue can recognise more of its reagents."""

    __tablename__ = "reaction_files"
    noun = "reaction file"

    digest: Mapped[str] = mapped_column(unique=True)
    content: Mapped[bytes] = mapped_column(deferred=True)
    reactions: Mapped[int]
    left_out: Mapped[list[str]]
    key_id: Mapped[str | None] = mapped_column(ForeignKey("keys.id"))  # None from the command line
