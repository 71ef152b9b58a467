"""Holding a database's grants and policies to what the migrations give, since a restore can lose or widen them.

access.json is the catalogue of a newly migrated database. `make recordings` writes it, and a test keeps it true.
An app's own objects, roles and policies are left alone.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from . import _ledger
from ._altering import DEFAULT_WAIT, Connection, Progress, connected, patiently, silently
from ._catalogue import API_ROLES, Access, read_access

# Calls lock these in this order, and whoever does the same is seldom in a deadlock with them.
_LOCKED_FIRST = ("public.studymate_enrolments", "public.chat_sessions", "public.chat_history")
# Before version 16, only a superuser could hand out BYPASSRLS.
_MAY_CREATE = """
    select rolsuper or rolcreaterole,
           rolsuper or rolcreaterole and rolbypassrls and current_setting('server_version_num')::int >= 160000
    from pg_roles where rolname = current_user
"""
_SWITCHED_OFF = """
    select format('alter table %s enable trigger %I', tgrelid::regclass, tgname)
    from pg_trigger join pg_proc on pg_proc.oid = tgfoid
    where tgenabled = 'D' and pronamespace = to_regnamespace('studymate_private') order by 1
"""
_LOST_OWNERS = """
    select count(*) from public.studymate_enrolments e join public.chat_sessions s on s.id = e.session_id
    where s.user_id is null
"""


@dataclass(frozen=True, kw_only=True)
class Audit:
    """How a database differs from what the migrations give."""

    # The statements that would put it right.
    repairs: list[str]
    # Tables and functions that are gone, which only a restore can bring back.
    missing_objects: list[str]
    # The app's own policies on our tables. Policies add up, so each can widen access.
    other_policies: list[str]


@cache
def _expected() -> Access:
    return Access(**json.loads(Path(__file__).with_name("access.json").read_text(encoding="utf-8")))


def our_tables() -> list[str]:
    """In the order to lock them."""
    return list(dict.fromkeys([*_LOCKED_FIRST, *_expected().secured]))


def audit(url: str) -> Audit | None:
    """None where the schema is not this release's, so that what it should hold is unknown."""
    with connected(url, "Checking access") as connection, connection.transaction():
        return _audit(connection)


def repair(url: str, *, wait: float = DEFAULT_WAIT, progress: Progress = silently) -> list[str]:
    """Put back the roles, grants, policies and triggers, all or nothing. Returns the statements that it ran."""
    with connected(url, "Repairing access") as connection:

        def run_repairs() -> list[str]:
            found = _audit(connection)
            if not found or not found.repairs:
                return []
            connection.execute("; ".join([*found.repairs, "notify pgrst, 'reload schema'"]).encode())
            return found.repairs

        return patiently(connection, run_repairs, our_tables(), wait, progress)


def count_lost_owners(url: str) -> int:
    """The tutor's conversations always have an owner, so one without shows that `chat_sessions` was not restored."""
    with connected(url, "Checking owners") as connection:
        [(count,)] = connection.execute(_LOST_OWNERS)
        return int(count)


def _audit(connection: Connection) -> Audit | None:
    if _ledger.missing(connection) or _ledger.is_of_a_later_release(connection):
        return None
    expected, found = _expected(), read_access(connection)
    roles = {name for (name,) in connection.execute("select rolname from pg_roles")}
    new_roles = _roles_to_create(connection, roles)
    repairs = [
        *new_roles.values(),
        *_grant_repairs(expected, found, {"public", *roles, *new_roles}),
        *_policy_repairs(expected, found),
        *(statement for (statement,) in connection.execute(_SWITCHED_OFF)),
    ]
    on_our_tables = [name for name in found.policies if name.rpartition(" on ")[2] in expected.secured]
    return Audit(
        repairs=repairs,
        missing_objects=[name for name in expected.grants if name not in found.grants],
        other_policies=[name for name in on_our_tables if name not in expected.policies],
    )


def _roles_to_create(connection: Connection, existing: set[str]) -> dict[str, str]:
    """Where they cannot be made, everything works without them."""
    [(may_create, may_create_bypassing)] = connection.execute(_MAY_CREATE)
    possible = {}
    if may_create:
        possible = {role: f"create role {role} nologin" for role in API_ROLES if role != "service_role"}
    if may_create_bypassing:
        possible["service_role"] = "create role service_role nologin bypassrls"
    return {role: statement for role, statement in possible.items() if role not in existing}


def _grant_repairs(expected: Access, found: Access, roles: set[str]) -> Iterator[str]:
    for name, wanted in expected.grants.items():
        if name not in found.grants:
            continue
        for role in ("public", *API_ROLES):
            rights = _rights_of(role, wanted)
            held = _rights_of(role, found.grants[name])
            if role not in roles or held == rights:
                continue
            if held:
                yield f"revoke all on {name} from {role}"
            if rights:
                yield f"grant {', '.join(rights)} on {name} to {role}"


def _rights_of(role: str, grants: list[str]) -> list[str]:
    return [grant.removesuffix(f" to {role}") for grant in grants if grant.endswith(f" to {role}")]


def _policy_repairs(expected: Access, found: Access) -> Iterator[str]:
    for table in expected.secured:
        if table not in found.secured and f"table {table}" in found.grants:
            yield f"alter table {table} enable row level security"
    for name, definition in expected.policies.items():
        if f"table {name.rpartition(' on ')[2]}" not in found.grants:
            continue
        if _without_casts(found.policies.get(name, "")) == _without_casts(definition):
            continue
        if name in found.policies:
            yield f"drop policy {name}"
        yield f"create policy {name} {definition}"


def _without_casts(definition: str) -> str:
    """An app's `chat_history` may have varchar columns, which the catalogue shows cast to text."""
    return re.sub(r"\(([\w.]+)\)::text", r"\1", definition)
