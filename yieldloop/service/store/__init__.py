"""The database, which is the truth: connections, transactions and what all tables share."""
