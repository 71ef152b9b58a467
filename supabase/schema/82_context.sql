-- What a context is made from.

-- The messages that a context of p_tokens could hold, oldest first: system messages, and the newest of the others.
-- Sizes are weighed before any text is fetched. A message costs at least a token for every four bytes, and four more.
-- The first system message, the newest message and the newest user message come whatever their size.
-- `preceding` is the last assistant message before these whose metadata has the key p_tag, without its text.
create function public.studymate_recent(
  p_session_id text, p_tokens bigint, p_user_id text default null, p_tag text default null
) returns json language plpgsql stable
set search_path = '' set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
  oldest bigint;
  positions bigint[] := '{}';
  spent bigint := 0;
  message record;
begin
  if studymate_private.may_read(p_session_id, p_user_id) then
    for message in
      select position, role = 'tool' as is_tool,
             4 + case when text ^@ chr(1) then studymate_private.plain_bytes(text) else octet_length(text) end / 4 as tokens
      from public.chat_history, lateral (select case role when 'tool' then coalesce(item, '') else content end) as read (text)
      where session_id = p_session_id and role <> 'system' order by position desc
    loop
      -- An item's JSON can be six times the size of what a model reads of it.
      spent := spent + case when message.is_tool then message.tokens / 6 + 1 else message.tokens end;
      exit when spent > p_tokens and positions <> '{}';
      positions := positions || message.position;
    end loop;
    -- A tool's result is of no use without the call, which is among the items just before it.
    positions := positions || array(
      select position from (
        select position, role, item from public.chat_history
        where session_id = p_session_id and position < positions[cardinality(positions)]
        order by position desc limit 16
      ) before where role = 'tool' and studymate_private.plain_bytes(item) <= 65536);
    positions := positions || array(
      select position from public.chat_history where session_id = p_session_id and role = 'user'
      order by position desc limit 1);
    oldest := (select min(position) from unnest(positions) as position);
    positions := positions || array(
      select position from (
        select position, row_number() over (order by position) = 1 as is_first,
               sum(4 + studymate_private.plain_bytes(content) / 4) over (order by position desc) as tokens_from_here
        from public.chat_history where session_id = p_session_id and role = 'system'
      ) instructions where is_first or tokens_from_here <= p_tokens);
  end if;
  return json_build_object(
    'is_trusted', not row_security_active('public.chat_history'::regclass),
    'preceding', (
      select m from (
        select id, position, serial, role, '' as content, metadata, created_at from public.chat_history
        where p_tag is not null and session_id = p_session_id and position < oldest and role = 'assistant'
          and metadata ? p_tag
        order by position desc limit 1
      ) m),
    'messages', array(
      select m from (
        select id, position, serial, role, content, metadata, created_at, case when role = 'tool' then item end as item
        from public.chat_history where session_id = p_session_id and position = any (positions) order by position
      ) m));
end $$;

-- A learner's notes, their standing in each course, and when they were last here before this visit.
create function public.studymate_profile(p_user_id text, p_now float8 default null) returns json
language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off as $$
declare
  moment timestamptz := coalesce(to_timestamp(p_now), clock_timestamp());
  visit_began timestamptz := moment - interval '6 hours';
begin
  return json_build_object(
    'now', extract(epoch from moment),
    'notes', public.studymate_list_notes(p_user_id),
    'last_visit', extract(epoch from greatest(
      (select max(latest.created_at) from public.chat_sessions s, lateral (
         select created_at from public.chat_history
         where session_id = s.id and role = 'user' and created_at < visit_began order by position desc limit 1) latest
       where s.user_id = p_user_id),
      (select max(latest.at) from public.studymate_enrolments e, lateral (
         select at from public.studymate_answers
         where user_id = e.user_id and course_id = e.course_id and at < visit_began order by number desc limit 1) latest
       where e.user_id = p_user_id))),
    'courses', array(
      select json_build_object(
        'course_id', e.course_id,
        'titles', (select titles from public.studymate_outlines where course_id = e.course_id),
        'states', (select json_object_agg(topic, state - 'questions') from public.studymate_progress
                   where not e.stale and user_id = e.user_id and course_id = e.course_id),
        'events', case when e.stale then public.studymate_events(e.course_id, jsonb_build_array(p_user_id)) -> 0 end)
      from public.studymate_enrolments e where e.user_id = p_user_id));
end $$;

call studymate_private.set_access('execute', 'function', 'public.studymate_recent');
call studymate_private.set_access(null, 'function', 'public.studymate_profile');
