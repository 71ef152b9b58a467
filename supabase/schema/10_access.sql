-- Who is calling, and the one way that rights are handed out.
-- Errors use SQLSTATE PTxyz, which PostgREST turns into HTTP status xyz. They never quote stored text.

create schema studymate_private;

-- Plain PostgreSQL lacks Supabase's roles. With them, dumps move between the two and PostgREST can be
-- added later. They cannot log in, and everything works without them where they cannot be made.
do $$
declare
  missing text;
begin
  for missing in
    select unnest(array['anon', 'authenticated', 'service_role']) except select rolname::text from pg_roles
    order by 1
  loop
    begin
      execute format('create role %I nologin %s', missing, case missing when 'service_role' then 'bypassrls' end);
    exception when insufficient_privilege or duplicate_object or unique_violation then
      null;
    end;
  end loop;
end $$;

-- Projects differ in their default grants, so start from nothing. The secret key gets everything,
-- signed-in users get p_signed_in (if any), and anon gets nothing.
create procedure studymate_private.set_access(p_signed_in text, p_kind text, variadic p_objects text[])
language plpgsql set search_path = '' as $$
declare
  objects text := p_kind || ' ' || array_to_string(p_objects, ', ');
  api_role text;
begin
  execute format('revoke all on %s from public', objects);
  for api_role in select rolname from pg_roles where rolname in ('anon', 'authenticated', 'service_role') loop
    execute format('revoke all on %s from %I', objects, api_role);
    if api_role = 'service_role' then
      execute format('grant %s on %s to service_role', case p_kind when 'schema' then 'usage' else 'all' end, objects);
    elsif api_role = 'authenticated' and p_signed_in is not null then
      execute format('grant %s on %s to authenticated', p_signed_in, objects);
    end if;
  end loop;
end $$;

-- Whether a role has the rights of our tables' owner or of service_role, or is beyond row level security anyway.
create function studymate_private.is_trusted(p_role text) returns boolean
language plpgsql stable set search_path = '' as $$
begin
  if (select pg_has_role(p_role, relowner, 'usage') from pg_class where oid = 'public.studymate_teachers'::regclass) then
    return true;
  end if;
  return exists (
    select from pg_roles
    where rolname = p_role and (rolbypassrls or pg_has_role(oid, to_regrole('service_role')::oid, 'usage')));
end $$;

-- The signed-in user, or null for a trusted caller. Anyone who is neither is refused. It reads the `role` setting
-- because, unlike current_user, that stays the same inside a security definer function.
create function studymate_private.signed_in_user() returns text
language plpgsql stable set search_path = '' as $$
declare
  taken_role text := current_setting('role');
  subject text;
begin
  if taken_role = 'service_role' or taken_role = 'none' and studymate_private.is_trusted(session_user) then
    return null;
  end if;
  subject := coalesce(
    nullif(nullif(current_setting('request.jwt.claims', true), '')::jsonb ->> 'sub', ''),
    nullif(current_setting('request.jwt.claim.sub', true), ''));
  if subject is not null and taken_role <> 'anon' then
    return subject;
  elsif taken_role not in ('none', 'anon', 'authenticated') and studymate_private.is_trusted(taken_role) then
    return null;
  end if;
  raise insufficient_privilege using message = 'Sign a user in, or use the secret key';
end $$;

-- The learner whom a call is confined to; null means every learner.
create function studymate_private.acting_for(p_user_id text) returns text
language plpgsql stable set search_path = '' as $$
declare
  signed_in text := studymate_private.signed_in_user();
begin
  if signed_in <> p_user_id then
    raise sqlstate 'PT403' using message = 'user_id does not match the signed-in user';
  end if;
  return coalesce(signed_in, p_user_id);
end $$;

create function studymate_private.check_id(p_value text, p_field text) returns text
language plpgsql immutable set search_path = '' as $$
begin
  if coalesce(btrim(p_value), '') = '' or length(p_value) > 256 then
    raise sqlstate 'PT400' using message = p_field || ' must have 1 to 256 characters';
  end if;
  return p_value;
end $$;

-- Who teaches which whole course.
create table public.studymate_teachers (
  user_id text not null,
  course_id text not null check (course_id <> ''),
  primary key (user_id, course_id)
);
alter table public.studymate_teachers enable row level security;
create policy own on public.studymate_teachers for select
  using (user_id = (select studymate_private.signed_in_user()));

revoke all on procedure studymate_private.set_access from public;
call studymate_private.set_access('usage', 'schema', 'studymate_private');
call studymate_private.set_access('select', 'table', 'public.studymate_teachers');
call studymate_private.set_access('execute', 'function',
  'studymate_private.signed_in_user', 'studymate_private.acting_for');
call studymate_private.set_access(null, 'function', 'studymate_private.check_id');
call studymate_private.set_access('execute', 'function', 'studymate_private.is_trusted');
