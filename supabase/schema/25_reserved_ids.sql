-- Whoever begins a conversation owns it, so an id that a learner can guess must be kept for the server.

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
