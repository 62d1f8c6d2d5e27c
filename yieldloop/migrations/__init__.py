"""The store's Alembic migrations."""
