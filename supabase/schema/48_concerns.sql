-- A message that suggests that someone is in danger. It is open until an adult resolves it.
create table public.studymate_concerns (
  id uuid primary key default gen_random_uuid(),
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  message_id uuid references public.chat_history on delete set null,
  kind text not null check (kind in ('self_harm', 'harm_by_others', 'harm_to_others')),
  raised_by text not null check (raised_by in ('rules', 'model')),
  at timestamptz not null,
  tried_at timestamptz,
  told_at timestamptz,
  resolved_at timestamptz,
  resolved_by text,
  why text,
  unique (message_id, user_id)
);
comment on column public.studymate_concerns.tried_at is 'When it was last handed to the app''s on_concern.';
comment on column public.studymate_concerns.told_at is 'When on_concern returned.';
create index studymate_concerns_by_learner on public.studymate_concerns (user_id);
create index studymate_concerns_open on public.studymate_concerns (course_id, told_at) where resolved_at is null;

-- Only the course's teachers read them. Whoever harms a child may also use the child's sign-in.
alter table public.studymate_concerns enable row level security;
create policy readers on public.studymate_concerns for select
  using (course_id = any (array(select course_id from public.studymate_teachers)));
call studymate_private.set_access('select', 'table', 'public.studymate_concerns');

-- The concerns in a commit's changes, and how far the rules have now looked in a conversation.
create function studymate_private.keep_concerns(p_user_id text, p_course_id text, p_changes jsonb) returns void
language plpgsql set search_path = '' as $$
begin
  insert into public.studymate_concerns (user_id, course_id, message_id, kind, raised_by, at)
  select p_user_id, p_course_id, h.id, c.kind, c.raised_by, coalesce(to_timestamp(c.at), h.created_at)
  from jsonb_to_recordset(p_changes -> 'concerns') as c (message_id uuid, kind text, raised_by text, at float8)
  join public.chat_history h on h.id = c.message_id
  on conflict do nothing;
  if p_changes ? 'screened' then
    insert into public.studymate_readings (user_id, course_id, topic, session_id, failures, position)
    values (p_user_id, p_course_id, '', p_changes #>> '{screened,session_id}', 0,
            (p_changes #>> '{screened,position}')::bigint)
    on conflict (user_id, course_id, topic, session_id) do update set position = excluded.position;
  end if;
end $$;

-- The learner's messages that the rules have yet to see, and the open concern that their newest message raised, if any.
-- A first look goes back 1,000 of them. The topic '' holds the place.
-- A fork's copy of a concern, known by its position and date, is raised again only if it is their newest message there.
create function studymate_private.screening(p_user_id text, p_course_id text, p_session_id text) returns json
language plpgsql stable set search_path = '' as $$
declare
  screened bigint := coalesce(
    (select position from public.studymate_readings
     where user_id = p_user_id and course_id = p_course_id and topic = '' and session_id = p_session_id),
    (select position from public.chat_history where session_id = p_session_id and role = 'user'
     order by position desc offset 1000 limit 1), 0);
  copied bigint := (select copied_until from public.chat_sessions where id = p_session_id);
  newest bigint := (
    select position from public.chat_history where session_id = p_session_id and role = 'user'
    order by position desc limit 1);
begin
  return json_build_object(
    'messages', array(
      select json_build_object('id', h.id, 'position', h.position, 'content', h.content, 'is_raised', coalesce(
        (select true from public.studymate_concerns c where c.message_id = h.id and c.user_id = p_user_id),
        case when h.position <= copied and h.position < newest then (
          select true from public.studymate_concerns c join public.chat_history original on original.id = c.message_id
          where c.user_id = p_user_id and (original.position, original.created_at) = (h.position, h.created_at)
          limit 1) end))
      from public.chat_history h where h.session_id = p_session_id and h.position > screened and h.role = 'user'
      order by h.position limit 200),
    'latest_concern', (
      select kind from public.studymate_concerns where user_id = p_user_id and resolved_at is null and message_id = (
        select id from public.chat_history where session_id = p_session_id and position = newest)));
end $$;

create function studymate_private.concern_json(p_concern public.studymate_concerns) returns json
language sql stable set search_path = '' as $$
  select json_build_object(
    'id', p_concern.id, 'learner', p_concern.user_id, 'course', p_concern.course_id, 'kind', p_concern.kind,
    'at', date_part('epoch', p_concern.at), 'message_id', p_concern.message_id, 'session_id', said.session_id,
    'text', said.content)
  from (values (1)) as one left join (
    public.chat_history said join public.chat_sessions s on s.id = said.session_id
  ) on said.id = p_concern.message_id and s.user_id = p_concern.user_id
$$;

-- Oldest first, in one course or in all that the caller may see.
create function public.studymate_open_concerns(p_course_id text default null) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(
    select studymate_private.concern_json(c) from public.studymate_concerns c
    where resolved_at is null and (p_course_id is null or course_id = p_course_id) order by at, id))
$$;

-- The first resolution stands. Returns whether there is such a concern.
create function public.studymate_resolve_concern(p_id text, p_by text, p_why text) returns json
language sql set search_path = '' as $$
  update public.studymate_concerns set resolved_at = now(), resolved_by = p_by, why = p_why
  where id = p_id::uuid and resolved_at is null;
  select json_build_object('found', exists (select from public.studymate_concerns where id = p_id::uuid))
$$;

-- Open concerns that the app has yet to take. Another learner's is left alone for a minute after each try.
create function studymate_private.untold_concerns(p_user_id text, p_course_id text) returns uuid[]
language plpgsql stable set search_path = '' as $$
begin
  return array(
    select id from public.studymate_concerns
    where course_id = p_course_id and told_at is null and resolved_at is null
      and (user_id = p_user_id or tried_at is null or tried_at < now() - interval '1 minute'));
end $$;

create function public.studymate_claim_concerns(p_user_id text, p_course_id text) returns json
language sql set search_path = '' as $$
  with claimed as (
    update public.studymate_concerns c set tried_at = now()
    where id = any (studymate_private.untold_concerns(p_user_id, p_course_id))
    returning studymate_private.concern_json(c) as concern, at)
  select array_to_json(array(select concern from claimed order by at))
$$;

create function public.studymate_concern_told(p_id text) returns json
language sql set search_path = '' as $$
  update public.studymate_concerns set told_at = now() where id = p_id::uuid;
  select '{}'::json
$$;

call studymate_private.set_access('execute', 'function',
  'public.studymate_open_concerns', 'studymate_private.concern_json');
call studymate_private.set_access(null, 'function',
  'studymate_private.keep_concerns', 'studymate_private.screening', 'studymate_private.untold_concerns',
  'public.studymate_resolve_concern', 'public.studymate_claim_concerns', 'public.studymate_concern_told');
