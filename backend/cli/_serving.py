"""`serve`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from ..errors import StudyMateError
from ._options import store, wait_for
from ._output import say

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="Anything but loopback needs access tokens.")] = "127.0.0.1",
    demo: Annotated[bool, typer.Option("--demo", help="Show a simulated class. Needs no key or account.")] = False,
    courses: Annotated[
        list[str] | None,
        typer.Option("--course", help="A course file to serve beside the saved ones; may be repeated."),
    ] = None,
    auth: Annotated[bool, typer.Option("--auth", help="Require Supabase access tokens.")] = False,
    public_url: Annotated[str | None, typer.Option(help="The address that browsers use, behind a proxy.")] = None,
    allow_origins: Annotated[
        list[str] | None,
        typer.Option("--allow-origin", help="Another site whose scripts may call the API; may be repeated."),
    ] = None,
) -> None:
    """Serve the HTTP API, the teacher's console and the learner's page."""
    if demo and (courses or auth or public_url):
        raise StudyMateError("--demo has its own course and needs no account, so it takes no option about either.")
    from ..config import Settings
    from ..db.migrate import migrate
    from ..integrations.http import serving
    from ..safety.alerting import Alerts

    # As for Ctrl+C, so that the demonstration's database is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if demo:
            return _serve_demo(host, port, allow_origins or [])
        alerts = Alerts.of(served_at=public_url or serving.own_origin(host, port))
        site = serving.make_site(store(), None, alerts, courses=courses or [], auth=auth, public_url=public_url)
        application = serving.application(site, allow_origins or [])
        with serving.listen(host, port, has_tokens=site.has_tokens) as listener:
            if database_url := Settings.load().database_url:
                migrate(database_url)
            _announce(serving.address_to_open(site, listener), is_secret=not site.has_tokens)
            serving.run(application, listener)


def _serve_demo(host: str, port: int, allow_origins: list[str]) -> None:
    from ..db.scratch import scratch_store
    from ..integrations.http import serving
    from ._demo_class import simulate_class

    if host not in serving.LOOPBACK_NAMES:
        raise StudyMateError("--demo serves this machine only. Leave out --host.")
    with serving.listen(host, port, has_tokens=False) as listener, scratch_store(f"demo_{port}") as scratch:
        say("Making a simulated class of 30. No learner in it is real, no model is used, and nothing is kept.")
        site = serving.demo_site(scratch)
        application = serving.application(site, allow_origins)
        wait_for(simulate_class(scratch))
        _announce(serving.address_to_open(site, listener), is_secret=True)
        serving.run(application, listener)


def _announce(address: str, *, is_secret: bool) -> None:
    # Printed plainly, so that a narrow terminal does not break the link.
    print(f"Open {address}", flush=True)
    if is_secret:
        say("That link is the only way in, and works on this machine until you stop the server.", style="dim")
