"""Reaching PostgreSQL: the transports, the migrator and the local server."""
