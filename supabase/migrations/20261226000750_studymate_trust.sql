-- Trust that is shown and not assumed, and conversation ids that are kept for the server.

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

call studymate_private.set_access('execute', 'function', 'studymate_private.is_trusted');

-- The signed-in user, or null for a trusted caller. Anyone who is neither is refused. It reads the `role` setting
-- because, unlike current_user, that stays the same inside a security definer function.
create or replace function studymate_private.signed_in_user() returns text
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

-- Only a trusted caller may begin a conversation whose id starts with one of these. '' reserves every id.
create table public.studymate_reserved_prefixes (
  prefix text collate "C" primary key check (length(prefix) <= 256)
);
alter table public.studymate_reserved_prefixes enable row level security;

create function studymate_private.check_unreserved(p_session_id text) returns void
language plpgsql stable set search_path = '' as $$
begin
  if studymate_private.signed_in_user() is not null
    and exists (select from public.studymate_reserved_prefixes where starts_with(p_session_id, prefix))
  then
    raise sqlstate 'PT403' using message = 'This id is reserved: only a trusted caller may begin the conversation';
  end if;
end $$;

-- Reserves or releases p_prefix, if there is one. Returns each reserved prefix, with how many of its
-- conversations have an owner already.
create function public.studymate_reserve(p_prefix text default null, p_reserved boolean default true) returns json
language plpgsql set search_path = '' as $$
begin
  if p_prefix is not null and p_reserved then
    insert into public.studymate_reserved_prefixes values (p_prefix) on conflict do nothing;
  else
    delete from public.studymate_reserved_prefixes where prefix = p_prefix;
  end if;
  return array_to_json(array(
    select json_build_object('prefix', prefix, 'owned', (
      select count(*) from public.chat_sessions where starts_with(id, prefix) and user_id is not null))
    from public.studymate_reserved_prefixes order by prefix));
end $$;

call studymate_private.set_access(null, 'table', 'public.studymate_reserved_prefixes');
call studymate_private.set_access(null, 'function', 'public.studymate_reserve', 'studymate_private.check_unreserved');

-- Locks a conversation for a change, after checking that the caller may make one.
create or replace function studymate_private.lock_conversation(p_session_id text, p_user_id text, p_create boolean)
returns public.chat_sessions language plpgsql set search_path = '' as $$
declare
  learner text := studymate_private.acting_for(p_user_id);
  conversation public.chat_sessions;
begin
  loop
    select * into conversation from public.chat_sessions where id = p_session_id for no key update;
    exit when found or not p_create;
    perform studymate_private.check_id(
      coalesce(studymate_private.course_learner(p_session_id), p_session_id), 'session_id');
    if learner is not null then
      perform studymate_private.check_id(learner, 'user_id');
    end if;
    perform studymate_private.check_unreserved(p_session_id);
    perform studymate_private.wait_for_erasure(coalesce(studymate_private.course_learner(p_session_id), learner));
    insert into public.chat_sessions (id, user_id) values (p_session_id, learner) on conflict do nothing;
  end loop;
  if conversation.id is not null and learner is not null and conversation.user_id is distinct from learner then
    raise sqlstate 'PT403' using message = 'This conversation does not belong to that user';
  end if;
  return conversation;
end $$;

call studymate_private.suit_any_host();

notify pgrst, 'reload schema';
