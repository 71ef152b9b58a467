"""Running the application on uvicorn, for `studymate serve`."""

import socket
from collections.abc import Callable, Sequence

import uvicorn

from ...db.store import Store
from ...errors import StudyMateError
from ._app import NEEDS_TOKENS, application, make_site
from ._guard import LOOPBACK_NAMES
from ._link import PrintedLink
from ._site import Site


def serve(
    store: Store,
    *,
    host: str,
    port: int,
    courses: Sequence[str],
    auth: bool,
    public_url: str | None,
    allow_origins: Sequence[str],
    announce: Callable[[str], None],
) -> None:
    """`announce` is given the address to open, once the port is ours."""
    site = make_site(store, None, courses=courses, auth=auth, public_url=public_url)
    if isinstance(site.entrance, PrintedLink) and host not in LOOPBACK_NAMES:
        raise StudyMateError(f"Serving on {host} {NEEDS_TOKENS}")
    _run(site, allow_origins, host, port, announce)


def serve_demo(store: Store, *, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Whatever the settings say, it asks no model and admits only the link's holder."""
    if host not in LOOPBACK_NAMES:
        raise StudyMateError("--demo serves this machine only. Leave out --host.")
    site = Site(store=store, llm=False, courses=[], entrance=PrintedLink(), public_origin=None, is_simulated=True)
    _run(site, (), host, port, announce)


def _run(site: Site, allow_origins: Sequence[str], host: str, port: int, announce: Callable[[str], None]) -> None:
    # No access log, since addresses hold the link's key, learners' ids and what they search for.
    config = uvicorn.Config(
        application(site, allow_origins), log_level="warning", access_log=False, server_header=False
    )
    with _listen(host, port) as listener:
        announce(_address_to_open(site, host, port))
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise StudyMateError(f"Cannot listen: {error.strerror}. Choose another --port or --host.") from None


def _address_to_open(site: Site, host: str, port: int) -> str:
    origin = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if isinstance(site.entrance, PrintedLink):
        return f"{origin}/enter?key={site.entrance.key}"
    return site.public_origin or origin
