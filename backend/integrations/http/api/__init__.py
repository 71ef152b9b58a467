"""The routes under /v1. Each module has a `router`, which `_app.py` includes."""
