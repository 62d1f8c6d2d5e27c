"""Making a retried request count once."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from yieldloop.errors import Fault, InvalidInput
from yieldloop.service.http.tables import Reply
from yieldloop.service.store.database import insert_if_new
from yieldloop.service.store.tables import now

KEPT = timedelta(days=30)


def once(session: Session, key_id: str, idempotency_key: str, fingerprint: str, act: Callable[[Session], str]) -> str:
    """The reply's row goes in first, in the action's own transaction.

    So a retry that overlaps the first try waits on the row's primary key, and then finds either the first answer or,
    if that try failed, no trace of it.
    """
    this = (Reply.key_id == key_id) & (Reply.idempotency_key == idempotency_key)
    if insert_if_new(session, Reply, key_id=key_id, idempotency_key=idempotency_key, fingerprint=fingerprint):
        answer = act(session)
        session.execute(update(Reply).where(this).values(answer=answer))
        return answer
    first = session.scalars(select(Reply).where(this)).one()
    if first.fingerprint != fingerprint:
        raise InvalidInput(Fault("This key was used for another request. Send a new one.", ("Idempotency-Key",)))
    return str(first.answer)


def forget_old(session: Session) -> None:
    session.execute(delete(Reply).where(Reply.created_at < now() - KEPT))
