"""Running the application on uvicorn, for `studymate serve`."""

import gc
import logging
import socket

import uvicorn
from fastapi import FastAPI

from ...config import Settings
from ...db.store import Store
from ...errors import StudyMateError
from ...safety.alerting import Alerts
from ._app import NEEDS_TOKENS, application, make_site
from ._guard import LOOPBACK_NAMES
from ._sign_ins import SignIns
from ._site import Site

__all__ = ["LOOPBACK_NAMES", "address_to_open", "application", "demo_site", "listen", "make_site", "own_origin", "run"]

log = logging.getLogger(__name__)


def demo_site(store: Store) -> Site:
    """Whatever the settings say, it asks no model, alerts nobody and admits only the link's holder."""
    return Site(
        store=store,
        llm=False,
        courses=[],
        sign_ins=SignIns(store, None),
        public_origin=None,
        is_simulated=True,
        alerts=Alerts(),
    )


def listen(host: str, port: int, *, has_tokens: bool) -> socket.socket:
    """Comes before the link is printed, which would otherwise hand its key to whatever else has the port."""
    if not has_tokens and host not in LOOPBACK_NAMES:
        raise StudyMateError(f"Serving on {host} {NEEDS_TOKENS}")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise StudyMateError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from None


def own_origin(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def address_to_open(site: Site, listener: socket.socket) -> str:
    origin = own_origin(*listener.getsockname()[:2])
    if not site.has_tokens:
        return f"{origin}/enter?key={site.sign_ins.link_key}"
    return site.public_origin or origin


def run(app: FastAPI, listener: socket.socket) -> None:
    proxies = Settings.load().trusted_proxies  # uvicorn would not look in `.env`.
    if app.state.site.public_origin and not proxies and listener.getsockname()[0] not in LOOPBACK_NAMES:
        log.warning("If the proxy is on another host, name it in FORWARDED_ALLOW_IPS, or all users share its address.")
    # No access log, since addresses hold the link's key, learners' ids and what they search for.
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        server_header=False,
        forwarded_allow_ips=proxies,
    )
    gc.freeze()  # Or else each full collection stops every request while it walks all that has been imported.
    uvicorn.Server(config).run([listener])
