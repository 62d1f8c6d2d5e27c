"""Bringing a store's schema up to this release."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from yieldloop.errors import InvalidInput
from yieldloop.service.store.database import Store

MIGRATION_LOCK = 0x7969656C  # any number, as long as every process takes the same


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "yieldloop:migrations")
    return config


def migrate(store: Store) -> None:
    """In one transaction, and one process at a time."""
    with store.writer.begin() as connection:
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        config = alembic_config(connection)
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        if (current := MigrationContext.configure(connection).get_current_revision()) not in {None, *known}:
            raise InvalidInput(f"The store (schema {current}) was written by a newer Yieldloop. Upgrade this one.")
        command.upgrade(config, "head")
