"""`db`, `doctor` and `history`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ._options import AsJson, store
from ._output import print_json, say, text

if TYPE_CHECKING:
    from ..db.local import LocalServer

app = typer.Typer()
db = typer.Typer(help="Migrate and set up the database, or run the local one.", no_args_is_help=True)
app.add_typer(db, name="db")


@app.command()
def history(
    conversation: Annotated[str, typer.Argument(help="A session id, or a learner for their latest conversation.")],
    limit: Annotated[int, typer.Option(min=0, help="How many of the newest messages.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show a conversation."""
    from ..db.store import run
    from ..storage.conversations import Conversation, list_conversations

    chosen = Conversation(conversation)
    if not run(store(), chosen.describe()) and (latest := run(store(), list_conversations(conversation, 1))):
        chosen = Conversation(latest[0].id)
    messages = [row.as_message() for row in run(store(), chosen.page(limit)).rows]
    if as_json:
        return print_json(messages)
    say(f"Conversation {chosen.id}" if messages else f"No messages for {conversation!r}.", style="bold")
    for message in messages:
        speaker = text(message.role, "bold cyan" if message.role == "user" else "bold")
        say(text(f"{message.position} ", "dim"), speaker, text(f" {message.created_at:%Y-%m-%d %H:%M} UTC", "dim"))
        say(message.content, indent=2)


@app.command()
def doctor(as_json: AsJson = False) -> None:
    """Say which store and models are in use, what is missing, and what to type."""
    from ._doctor import examine

    findings = examine()
    healthy = all(finding.ok for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": findings})
    for finding in [] if as_json else findings:
        sign = text("✓ ", "blue") if finding.ok else text("✕ ", "bold red")
        say(sign, text(f"{finding.name}: ", "bold"), finding.found)
        if finding.advice:
            say(finding.advice, style="dim", indent=2)
    raise typer.Exit(not healthy)


@db.command()
def migrate(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Change nothing, and estimate the pause.")] = False,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to keep trying while the tables are in use.")] = 60,
    as_json: AsJson = False,
) -> None:
    """Apply the missing migrations to DATABASE_URL, or to the local database, and repair grants and policies."""
    from ..db.connect import configured_target
    from . import _migrating

    target = configured_target(default_local=True, sql=True)
    url = target if isinstance(target, str) else _local().start()
    if dry_run:
        _migrating.show_plan(url, as_json=as_json)
    else:
        _migrating.apply(url, wait, as_json=as_json)


@db.command()
def keygen(as_json: AsJson = False) -> None:
    """Print a new key for STUDYMATE_ENCRYPTION_KEY. Keep a copy of it: a lost key is lost data."""
    from ..storage.encryption import new_key

    if as_json:
        return print_json({"key": new_key()})
    print(new_key())


@db.command()
def encrypt(as_json: AsJson = False) -> None:
    """Bring every stored row to the first key of STUDYMATE_ENCRYPTION_KEY, and retire the others."""
    from ..storage.encryption import encrypt_store

    def show_table(name: str, rows: int) -> None:
        if rows and not as_json:
            say(f"{name}: {rows:,} encrypted", style="dim")

    outcome = encrypt_store(store(), show_table)
    if as_json:
        print_json(outcome)
        raise typer.Exit(not outcome.done)
    if outcome.done:
        say(f"Everything is encrypted with the key {outcome.key}. Rows changed: {outcome.rows:,}.")
    for key_id in outcome.keys_to_drop:
        say(f"The old key {key_id} can go from STUDYMATE_ENCRYPTION_KEY. Earlier backups still need it.")
    for key_id, rows in outcome.unreadable.items():
        say(
            f"Rows that name the key {key_id} and cannot be opened: {rows:,}. That key is not set, or they are damaged."
        )
    if outcome.unreadable_in:
        say(f"Look for them in these conversations or learners: {', '.join(outcome.unreadable_in)}")
    if outcome.busy:
        say(f"Rows that stayed in use: {outcome.busy:,}.")
    if not outcome.done:
        say("Not finished. Keep every key, and run this again.")
    raise typer.Exit(not outcome.done)


@db.command()
def start(as_json: AsJson = False) -> None:
    """Start the local PostgreSQL, installing and migrating it if need be."""
    from ..db.migrate import migrate as apply_migrations

    apply_migrations(_local().start())
    status(as_json)


@db.command()
def stop(as_json: AsJson = False) -> None:
    """Stop the local PostgreSQL. Its data stays."""
    _local().stop()
    status(as_json)


@db.command()
def status(as_json: AsJson = False) -> None:
    """Say whether the local PostgreSQL is running, and where."""
    server = _local()
    url = server.url if server.is_running() else None
    if as_json:
        return print_json({"running": bool(url), "home": str(server.home), "version": server.major, "url": url})
    if url:
        say(f"PostgreSQL {server.major} is running in {server.home}\n{url}")
    else:
        say(f"The local PostgreSQL in {server.home} is {'stopped' if server.major else 'not set up yet'}.")


def _local() -> "LocalServer":
    from ..db.connect import local_home
    from ..db.local import LocalServer

    return LocalServer(local_home())
