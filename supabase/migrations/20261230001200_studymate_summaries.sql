-- Each conversation has a summary, which is a note.

alter table public.studymate_notes add column session_id text, drop constraint studymate_notes_kind_check,
  add constraint studymate_notes_kind_check check (kind in ('goal', 'preference', 'struggle', 'fact', 'summary'));
comment on column public.studymate_notes.created_at is 'When it was written, or else forgotten.';
comment on column public.studymate_notes.session_id is 'The conversation that a summary is of.';
create unique index studymate_notes_one_summary on public.studymate_notes (user_id, session_id)
  where session_id is not null and text is not null;
alter table public.studymate_reflections add column summarised int8range;
comment on column public.studymate_reflections.summarised is 'The positions that its summary is drawn from.';

drop function public.studymate_list_notes;
-- Oldest first.
create function public.studymate_list_notes(p_user_id text, p_summaries boolean default false) returns json
language plpgsql stable set search_path = '' as $$
begin
  perform studymate_private.check_not_blind(), studymate_private.acting_for(p_user_id);
  return array_to_json(array(
    select n from (
      select id, kind, text, created_at, sources, session_id from public.studymate_notes
      where user_id = p_user_id and text is not null and (p_summaries or kind <> 'summary') order by created_at, id
    ) n));
end $$;
call studymate_private.set_access('execute', 'function', 'public.studymate_list_notes');

-- Any summary may say what a note said, in other words, so they all go with it. See also forgotten_until.
create or replace function public.studymate_forget(p_user_id text, p_note_id text) returns json
language plpgsql set search_path = '' as $$
declare
  forgotten_kind text;
begin
  perform studymate_private.lock_notes(p_user_id);
  update public.studymate_notes set text = null, sources = '{}', created_at = clock_timestamp()
  where user_id = p_user_id and id::text = lower(p_note_id) and text is not null returning kind into forgotten_kind;
  if forgotten_kind <> 'summary' then
    delete from public.studymate_notes where user_id = p_user_id and kind = 'summary' and text is not null;
  end if;
  return json_build_object('forgotten', forgotten_kind is not null);
end $$;

-- What was said before this may hold something that has been forgotten, so no summary is drawn from it again.
create function studymate_private.forgotten_until(p_user_id text, p_session_id text) returns timestamptz
language sql stable set search_path = '' as $$
  select coalesce(max(created_at), '-infinity') from public.studymate_notes
  where user_id = p_user_id and text is null and coalesce(session_id, p_session_id) = p_session_id
$$;

-- It changes whenever a conversation's summary is saved, dropped or forgotten.
create function studymate_private.summary_version(p_user_id text, p_session_id text) returns text
language sql stable set search_path = '' as $$
  select format('%s %s %s',
    extract(epoch from studymate_private.forgotten_until(p_user_id, p_session_id)),
    (select summarised from public.studymate_reflections where session_id = p_session_id),
    (select id from public.studymate_notes where user_id = p_user_id and session_id = p_session_id and text is not null))
$$;

-- Of the latest conversation in which the learner has written since its summary: that summary, and the next messages.
-- A message that raised a concern, and the reply to it, are for an adult, and come without their words.
create function public.studymate_unsummarised(p_user_id text, p_limit bigint) returns json
language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
  most_behind constant integer := 600;
  most_bytes constant integer := 2097152;
  chat record;
  since timestamptz;
  opening bigint;
  summary text;
begin
  perform studymate_private.check_not_blind();
  for chat in
    select s.id, greatest(upper(r.summarised), s.last_position - most_behind + 1) as unread_from
    from public.chat_sessions s left join public.studymate_reflections r on r.session_id = s.id
    where s.user_id = p_user_id and s.last_position >= coalesce(upper(r.summarised), 1)
    order by s.last_message_at desc nulls last, s.id
  loop
    since := studymate_private.forgotten_until(p_user_id, chat.id);
    select position into opening from public.chat_history
    where session_id = chat.id and position >= chat.unread_from and role = 'user' and created_at > since
    order by position limit 1;
    continue when not found;
    select text into summary from public.studymate_notes
    where user_id = p_user_id and session_id = chat.id and text is not null;
    -- The tutor's first words after a forgetting may well say what it has forgotten.
    if summary is not null or since = '-infinity' then
      opening := chat.unread_from;
    end if;
    return (
      with unread as (
        select id, position, role, content, created_at from public.chat_history
        where session_id = chat.id and position >= opening and role in ('user', 'assistant') and created_at > since
        order by position limit p_limit
      ), weighed as (
        select *, sum(octet_length(content)) over (order by position) - octet_length(content) as bytes_before from unread
      ), batch as (
        select min(position) as first, max(position) as last, json_agg(json_build_object(
          'id', id, 'role', role, 'created_at', created_at, 'content', case when not exists (
            select from public.chat_history said join public.studymate_concerns c on c.message_id = said.id
            where said.session_id = chat.id and said.position between m.position - (m.role = 'assistant')::int and m.position
          ) then content end) order by position) as messages
        from weighed m where bytes_before < most_bytes
      )
      select json_build_object('summary', summary, 'messages', messages, 'read', json_build_object(
        'session_id', chat.id, 'first', first, 'last', last,
        'version', studymate_private.summary_version(p_user_id, chat.id),
        'stamp', (select sum(studymate_private.stamp(h.id, h.xmin)) from public.chat_history h
                  where h.session_id = chat.id and h.position between first and last)))
      from batch);
  end loop;
  return json_build_object('summary', null, 'messages', '[]'::json, 'read', null);
end $$;

-- Marks p_read, from studymate_unsummarised, as read, and stores {text, digest, sources} as the whole summary.
-- With no p_summary the conversation then has none. It returns as studymate_save_reflection does.
create function public.studymate_save_summary(p_user_id text, p_read jsonb, p_summary jsonb default null) returns json
language plpgsql set search_path = '' set jit = off as $$
declare
  chat_id text := p_read ->> 'session_id';
  saved json;
begin
  perform studymate_private.take_guards(array[chat_id]);
  perform studymate_private.lock_notes(p_user_id);
  if not studymate_private.is_unchanged(p_user_id, jsonb_build_array(p_read))
    or studymate_private.summary_version(p_user_id, chat_id) <> p_read ->> 'version'
  then
    raise sqlstate 'PT412';
  end if;
  insert into public.studymate_reflections as done (session_id, position, summarised)
  values (chat_id, 0, int8range((p_read ->> 'first')::bigint, (p_read ->> 'last')::bigint, '[]'))
  on conflict (session_id) do update set summarised = case
    when exists (select from public.studymate_notes where user_id = p_user_id and session_id = chat_id and text is not null)
    then range_merge(done.summarised, excluded.summarised) else excluded.summarised end;
  if p_summary is null then
    delete from public.studymate_notes where user_id = p_user_id and session_id = chat_id and text is not null;
    return json_build_object('notes', '[]'::json);
  end if;
  -- It keeps its id, so that whoever has listed it can still forget it.
  insert into public.studymate_notes as n (user_id, kind, session_id, text, digest, sources)
  select p_user_id, 'summary', chat_id, text, digest, sources
  from jsonb_to_record(p_summary) as given (text text, digest text, sources uuid[])
  on conflict (user_id, session_id) where session_id is not null and text is not null do update
  set text = excluded.text, digest = excluded.digest, sources = excluded.sources, created_at = excluded.created_at
  returning to_json(n) into saved;
  return json_build_object('notes', json_build_array(saved));
exception
  when sqlstate 'PT412' or foreign_key_violation then
    return json_build_object('notes', null);
end $$;

-- This conversation's summary, and that of the last lesson, which may be the same one. The last lesson is wherever the
-- learner last wrote, leaving out what they have written here in this visit.
create function studymate_private.summaries_for(p_user_id text, p_session_id text, p_visit_began timestamptz) returns json
language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off as $$
begin
  return array_to_json(array(
    with summaries as (
      select n.session_id, n.text, (
        select created_at from public.chat_history
        where session_id = n.session_id and role = 'user' and (n.session_id <> p_session_id or created_at < p_visit_began)
        order by position desc limit 1) as wrote_at
      from public.studymate_notes n where n.user_id = p_user_id and n.session_id is not null and n.text is not null
    ), last_lesson as (
      select session_id from summaries where wrote_at is not null order by wrote_at desc, session_id limit 1
    )
    select json_build_object(
      'is_own', session_id = p_session_id, 'text', text, 'is_last_lesson', session_id in (select * from last_lesson),
      'opening', (select min(position) from public.chat_history h
                  where h.session_id = r.session_id and position >= lower(summarised) and role = 'user'),
      'until', (select created_at from public.chat_history h
                where h.session_id = r.session_id and position = upper(summarised) - 1))
    from summaries join public.studymate_reflections r using (session_id)
    where session_id = p_session_id or session_id in (select * from last_lesson) order by session_id <> p_session_id));
end $$;

-- How each topic went in the last hours for which the learner answered before this visit. Corrections count, as in
-- backend/learning/corrections.py. A retry is no further problem, and an import is no lesson.
create function studymate_private.last_lesson(p_user_id text, p_course_id text, p_visit_began timestamptz) returns json
language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off as $$
declare
  most_answers constant integer := 200;
begin
  return array_to_json(array(
    with latest as (
      select * from public.studymate_answers
      where user_id = p_user_id and course_id = p_course_id and at < p_visit_began order by number desc limit most_answers
    ), taught as (
      select *, max(at) over () as ended from latest where graded_by <> 'import' and retry is not true
    ), corrections as (
      select distinct on (answer) answer as number, kind from public.studymate_marks
      where user_id = p_user_id and course_id = p_course_id and answer is not null
      order by answer, made_by is null, studymate_marks.number desc
    ), marked as (
      select *, coalesce(kind = 'right', correct) as is_right from taught left join corrections using (number)
      where at > ended - interval '6 hours'
    )
    select json_build_object(
      'topic', topic, 'at', extract(epoch from max(at)), 'problems', count(*),
      'right', count(*) filter (where is_right), 'helped', count(*) filter (where is_right and helped))
    from marked group by topic order by min(number)));
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_unsummarised', 'public.studymate_save_summary', 'studymate_private.forgotten_until',
  'studymate_private.summary_version', 'studymate_private.summaries_for', 'studymate_private.last_lesson');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
