"""Pages, rendered on the server. Each module has a `router`, which `_app.py` includes."""
