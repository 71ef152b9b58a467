"""Carrying a call to PostgreSQL; migrating; the local server."""
