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
  attachment_tokens constant integer := 800;  -- As in backend/storage/tokens.py.
  oldest bigint;
  positions bigint[] := '{}';
  spent bigint := 0;
  message record;
begin
  if studymate_private.may_read(p_session_id, p_user_id) then
    for message in
      select position, role = 'tool' as is_tool,
             case when content ^@ chr(1) then studymate_private.plain_bytes(content) else octet_length(content) end as text_bytes,
             case when item is null then 0 else studymate_private.plain_bytes(item) end as item_bytes
      from public.chat_history where session_id = p_session_id and role <> 'system' order by position desc
    loop
      spent := spent + case when message.is_tool then 2 else 4 + message.text_bytes / 4 end;
      -- An item repeats the text, and its JSON can be six times the size of what a model reads of it.
      -- However large the rest is, it may be one picture.
      spent := spent + least(greatest(message.item_bytes - 6 * message.text_bytes - 512, 0) / 24, attachment_tokens);
      exit when spent > p_tokens and positions <> '{}';
      positions := positions || message.position;
    end loop;
    -- A tool's result is of no use without the call, which is among the items just before it.
    positions := positions || array(
      select position from (
        select position, role, studymate_private.plain_bytes(item) as bytes,
               lag(role, 1, 'tool') over (order by position desc) as next_role
        from public.chat_history
        where session_id = p_session_id and position < positions[cardinality(positions)]
        order by position desc limit 16
      ) before where (role = 'tool' or role = 'assistant' and next_role = 'tool') and bytes <= 65536);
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
        select id, position, serial, role, content, metadata, created_at, item
        from public.chat_history where session_id = p_session_id and position = any (positions) order by position
      ) m));
end $$;

-- A learner's notes, their standing in each course, and when they were last here before this visit.
-- For a context, which names its conversation, also the summaries that it may use and each course's last lesson.
create function public.studymate_profile(p_user_id text, p_now float8 default null, p_session_id text default null)
returns json language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off as $$
declare
  moment timestamptz := coalesce(to_timestamp(p_now), clock_timestamp());
  visit_began timestamptz := moment - interval '6 hours';
begin
  return json_build_object(
    'now', extract(epoch from moment),
    'notes', public.studymate_list_notes(p_user_id),
    'summaries', case when p_session_id is not null
      then studymate_private.summaries_for(p_user_id, p_session_id, visit_began) end,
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
        'title', coalesce(
          (select title from public.studymate_courses where course_id = e.course_id order by version desc limit 1),
          (select title from public.studymate_outlines where course_id = e.course_id)),
        'own', (select json_build_object('outline', outline) from public.studymate_own_courses
                where course_id = e.course_id and user_id = p_user_id),
        'added', public.studymate_added_topics(p_user_id, e.course_id),
        'topic', coalesce(e.place ->> 'topic', public.studymate_latest_topic(p_user_id, e.course_id) ->> 'topic'),
        'active_at', extract(epoch from e.created_at),
        'last_lesson', case when p_session_id is not null
          then studymate_private.last_lesson(p_user_id, e.course_id, visit_began) end,
        'states', (select json_object_agg(topic, state - 'questions') from public.studymate_progress
                   where not e.stale and user_id = e.user_id and course_id = e.course_id),
        'events', case when e.stale then public.studymate_events(e.course_id, jsonb_build_array(p_user_id)) -> 0 end)
      from public.studymate_enrolments e where e.user_id = p_user_id));
end $$;

call studymate_private.set_access('execute', 'function', 'public.studymate_recent');
call studymate_private.set_access(null, 'function', 'public.studymate_profile');
