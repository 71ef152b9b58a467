"""Who may do what in a database, as its own catalogue tells it."""

from dataclasses import dataclass

from ._altering import Connection

API_ROLES = ("anon", "authenticated", "service_role")

# A null list of rights means PostgreSQL's default. MAINTAIN is left out, since it exists only from version 17.
_GRANTS = """
    with objects (name, namespace, owner, rights, column_name) as (
      select 'schema ' || oid::regnamespace, oid, nspowner, coalesce(nspacl, acldefault('n', nspowner)), null::text
      from pg_namespace where nspname <> 'public'
      union all
      select case relkind when 'S' then 'sequence ' else 'table ' end || oid::regclass,
             relnamespace, relowner, relacl, null
      from pg_class where relkind in ('r', 'p', 'v', 'm', 'S')
      union all
      select 'table ' || c.oid::regclass, relnamespace, relowner, attacl, quote_ident(attname)
      from pg_class c join pg_attribute on attrelid = c.oid where attacl is not null and not attisdropped
      union all
      select 'routine ' || oid::regprocedure, pronamespace, proowner, coalesce(proacl, acldefault('f', proowner)), null
      from pg_proc where pronamespace in (to_regnamespace('public'), to_regnamespace('studymate_private'))
    )
    select name, array(
      select lower(privilege_type) || coalesce(' (' || column_name || ')', '') || ' to ' || coalesce(rolname, 'public')
      from aclexplode(rights) left join pg_roles on pg_roles.oid = grantee
      where (grantee = 0 or rolname = any (%s)) and privilege_type <> 'MAINTAIN')
    from objects where namespace in (to_regnamespace('public'), to_regnamespace('studymate_private'))
"""
_SECURED = """
    select oid::regclass::text from pg_class
    where relrowsecurity and relnamespace in (to_regnamespace('public'), to_regnamespace('studymate_private'))
"""
_POLICIES = r"""
    select format('%I on %I.%I', policyname, schemaname, tablename),
           regexp_replace(concat('as ', permissive, ' for ', cmd, ' to ', array_to_string(roles, ', '),
                                 ' using (' || qual || ')', ' with check (' || with_check || ')'), '\s+', ' ', 'g')
    from pg_policies where schemaname in ('public', 'studymate_private')
"""


@dataclass(frozen=True, kw_only=True)
class Access:
    # By object, as in "table public.chat_history": what the API's roles hold, as in "select to authenticated".
    grants: dict[str, list[str]]
    # The tables that have row level security on.
    secured: list[str]
    # By "name on table": the rest of its `create policy`.
    policies: dict[str, str]


def read_access(connection: Connection) -> Access:
    """Call it inside a transaction."""
    connection.execute("set local search_path = ''")  # So that every name comes with its schema.
    grants: dict[str, list[str]] = {}
    for name, held in connection.execute(_GRANTS, [list(API_ROLES)]):
        grants[name] = sorted({*grants.get(name, ()), *held})
    return Access(
        grants=dict(sorted(grants.items())),
        secured=sorted(name for (name,) in connection.execute(_SECURED)),
        policies=dict(sorted(connection.execute(_POLICIES))),
    )
