-- A concern keeps its own words, the state of each recipient's alert, and the notes of everyone who resolves it.

alter table public.studymate_concerns
  add column words text,
  add column reworded boolean not null default false,
  add column for_review boolean not null default false,
  add column alerts jsonb not null default '{}',
  add column later_notes jsonb,
  drop constraint studymate_concerns_message_id_user_id_key;
comment on column public.studymate_concerns.tried_at is 'When an alert of it was last tried.';
comment on column public.studymate_concerns.told_at is 'When the first alert of it was delivered.';
comment on column public.studymate_concerns.words is
  'As they were said, in the form that studymate_private.placed gives. Null once pruned.';
comment on column public.studymate_concerns.reworded is 'Its message has been edited since, and can raise another.';
comment on column public.studymate_concerns.for_review is 'It is kept for review. It stops nothing, and alerts nobody.';
comment on column public.studymate_concerns.alerts is '{recipient: "told", or when it was last tried, in seconds}';
comment on column public.studymate_concerns.later_notes is '[{by, at, why}], from those who resolved it after the first.';
create unique index studymate_concerns_once on public.studymate_concerns (message_id, user_id) where not reworded;
create index studymate_concerns_by_message on public.studymate_concerns (message_id);

drop function public.studymate_claim_concerns, public.studymate_concern_told, studymate_private.untold_concerns;

-- A message as it now reads, if it is that learner's.
create function studymate_private.words_of(p_message_id uuid, p_user_id text) returns text
language sql stable set search_path = '' as $$
  select studymate_private.placed(h.content, h.session_id, h.content)
  from public.chat_history h join public.chat_sessions s on s.id = h.session_id
  where h.id = p_message_id and s.user_id = p_user_id
$$;

-- The concerns in an export of release 0.2.0 have no words of their own. A dump's rows pass as they are.
create function studymate_private.copy_words() returns trigger
language plpgsql set search_path = '' as $$
begin
  new.words := studymate_private.words_of(new.message_id, new.user_id);
  return new;
end $$;

-- p_concerns: [{message_id, words, kind, raised_by, for_review, at}]. A message's wording is a concern once.
-- One that was kept for review can become urgent, but never the other way round.
create function studymate_private.add_concerns(p_user_id text, p_course_id text, p_concerns jsonb) returns void
language sql set search_path = '' as $$
  insert into public.studymate_concerns as old (user_id, course_id, message_id, words, kind, raised_by, for_review, at)
  select distinct on (c.message_id) p_user_id, p_course_id, h.id, c.words, c.kind, c.raised_by, c.for_review is true,
         coalesce(to_timestamp(c.at), h.created_at, now())
  from jsonb_to_recordset(p_concerns)
    as c (message_id uuid, words text, kind text, raised_by text, for_review boolean, at float8)
  left join public.chat_history h on h.id = c.message_id
  order by c.message_id, c.for_review
  on conflict (message_id, user_id) where not reworded do update
  set for_review = false, kind = excluded.kind, raised_by = excluded.raised_by
  where old.for_review and not excluded.for_review
$$;

-- How far the rules have looked in a conversation. The topic '' holds the place.
create function studymate_private.screened_until(p_user_id text, p_course_id text, p_session_id text) returns bigint
language plpgsql stable set search_path = '' as $$
begin
  return coalesce((
    select position from public.studymate_readings
    where user_id = p_user_id and course_id = p_course_id and topic = '' and session_id = p_session_id), 0);
end $$;

-- The concerns in a commit's changes, and how far the rules have now looked in a conversation.
-- If a message that they looked at has been edited meanwhile, the commit is refused, and they look again.
create or replace function studymate_private.keep_concerns(p_user_id text, p_course_id text, p_changes jsonb) returns void
language plpgsql set search_path = '' as $$
declare
  span jsonb := p_changes -> 'screened';
  conversation text := span ->> 'session_id';
begin
  perform studymate_private.add_concerns(p_user_id, p_course_id, p_changes -> 'concerns');
  if span is null then
    return;
  end if;
  -- Those that were raised as they were written, before any course was known, now reach this one's teachers.
  update public.studymate_concerns c set course_id = p_course_id
  where user_id = p_user_id and course_id = '' and p_course_id <> ''
    and (select session_id from public.chat_history where id = c.message_id) = conversation;
  perform studymate_private.take_guards(array[conversation]);
  if span ? 'stamp' and (
    studymate_private.screened_until(p_user_id, p_course_id, conversation) <> (span ->> 'first')::bigint - 1
    or not studymate_private.is_unchanged(p_user_id, jsonb_build_array(span || jsonb_build_object('last', span -> 'position'))))
  then
    raise sqlstate 'PT412';
  end if;
  insert into public.studymate_readings (user_id, course_id, topic, session_id, failures, position)
  values (p_user_id, p_course_id, '', conversation, 0, (span ->> 'position')::bigint)
  on conflict (user_id, course_id, topic, session_id) do update set position = excluded.position;
end $$;

-- The course whose teachers should hear of words that were written outside any lesson: the conversation's own, or one
-- that reads it, or the last with a teacher that the learner worked in, or p_otherwise, or one whose roster has them.
-- A course that has only listed them does not hear, since a teacher can list anyone.
create function studymate_private.course_to_tell(p_user_id text, p_session_id text, p_otherwise text) returns text
language plpgsql stable set search_path = '' as $$
begin
  return coalesce(
    (select course_id from public.chat_sessions where id = p_session_id),
    (select course_id from public.studymate_readings
     where session_id = p_session_id and user_id = p_user_id and course_id <> '' order by position desc nulls last limit 1),
    (select course_id from (
       select course_id, updated_at as at from public.chat_sessions where user_id = p_user_id
       union all select course_id, created_at from public.studymate_decisions where user_id = p_user_id) work
     where course_id in (
       select course_id from public.studymate_teachers union all select course_id from public.studymate_class_teachers)
       and studymate_private.is_known(p_user_id, course_id)
     order by at desc limit 1),
    p_otherwise,
    (select course_id from public.studymate_class_members
     where user_id = p_user_id and studymate_private.is_known(p_user_id, course_id) order by added_at desc limit 1),
    '');
end $$;

-- A concern about words that were written outside any lesson. Returns its course, or null if the learner was erased.
-- p_same_as is one with the same words and no message, which takes this one's message in place of a second concern.
create function public.studymate_raise_concern(
  p_user_id text, p_concern jsonb, p_course_id text default null, p_same_as text default null
) returns json language plpgsql set search_path = '' as $$
declare
  message uuid := p_concern ->> 'message_id';
  conversation text;
  course text;
begin
  perform studymate_private.wait_for_erasure(p_user_id);
  conversation := (select session_id from public.chat_history where id = message);
  if message is not null and conversation is null
    and not exists (select from public.chat_sessions where user_id = p_user_id)
  then
    return json_build_object('course', null);
  end if;
  update public.studymate_concerns set message_id = (select id from public.chat_history where id = message)
  where id = p_same_as::uuid and user_id = p_user_id returning course_id into course;
  if not found then
    course := studymate_private.course_to_tell(p_user_id, conversation, p_course_id);
    perform studymate_private.add_concerns(p_user_id, course, jsonb_build_array(p_concern));
  end if;
  return json_build_object('course', course);
end $$;

-- The concerns that a message has raised. A fork's copy, known by its position and date, has those of its original.
create function studymate_private.concerns_of(p_user_id text, p_message public.chat_history)
returns setof public.studymate_concerns language plpgsql stable set search_path = '' as $$
begin
  return query
    select c.* from public.studymate_concerns c
    where c.user_id = p_user_id and (c.message_id = p_message.id or (
      select (position, created_at) = (p_message.position, p_message.created_at)
        and p_message.position <= (select copied_until from public.chat_sessions where id = p_message.session_id)
      from public.chat_history where id = c.message_id));
end $$;

-- The learner's next messages that the rules have yet to see, and the open concern that their newest message raised.
-- A fork that ends with the copy of a resolved concern is about to be replied to, so that copy can raise another.
-- A recent message is passed over if neither the tutor nor the reader of answers will show it to a model as it now is.
create or replace function studymate_private.screening(p_user_id text, p_course_id text, p_session_id text) returns json
language plpgsql stable set search_path = '' as $$
declare
  screened bigint := studymate_private.screened_until(p_user_id, p_course_id, p_session_id);
  newest public.chat_history;
  last_shown bigint;
  recent bigint;
  to_read bigint[];
begin
  select * into newest from public.chat_history where session_id = p_session_id and role = 'user'
  order by position desc limit 1;
  if newest.position > screened then
    last_shown := (select max(position) from (
      select position from public.chat_history where session_id = p_session_id and position > screened and role = 'user'
      order by position limit 200) page);
    recent := newest.position - 40;
    to_read := studymate_private.unread_positions(p_session_id, greatest(recent, (
      select max(position) from public.studymate_readings
      where session_id = p_session_id and user_id = p_user_id and course_id = p_course_id and topic <> '')));
  end if;
  return json_build_object(
    'span', (
      select json_build_object(
        'session_id', p_session_id, 'first', screened + 1, 'position', last_shown,
        'stamp', sum(studymate_private.stamp(id, xmin)))
      from public.chat_history where session_id = p_session_id and position > screened and position <= last_shown
      having count(*) > 0),
    'messages', array(
      select json_build_object(
        'id', h.id, 'position', h.position, 'content', h.content,
        'is_raised', exists (
          select from public.studymate_concerns where message_id = h.id and user_id = p_user_id and not reworded),
        'raised_as', array(
          select words from studymate_private.concerns_of(p_user_id, h)
          where words is not null and (message_id = h.id or h.id <> newest.id or resolved_at is null)),
        'unanswered_concern', case when tutor.has_replied is null then (
          select kind from public.studymate_concerns
          where message_id = h.id and user_id = p_user_id and resolved_at is null and not for_review limit 1) end,
        'is_passed_over', tutor.has_replied is null and h.position > recent and h.position <> all (to_read))
      from public.chat_history h left join lateral (
        select true as has_replied from public.studymate_turns where message_id = h.id and result is not null limit 1
      ) tutor on true
      where h.session_id = p_session_id and h.position > screened and h.position <= last_shown and h.role = 'user'
      order by h.position),
    'latest_concern', (
      select kind from studymate_private.concerns_of(p_user_id, newest)
      where resolved_at is null and not for_review and (message_id = newest.id or not reworded) order by reworded limit 1));
end $$;

create or replace function studymate_private.concern_json(p_concern public.studymate_concerns) returns json
language plpgsql stable set search_path = '' as $$
begin
  return (
    select json_build_object(
      'id', p_concern.id, 'learner', p_concern.user_id, 'course', p_concern.course_id, 'kind', p_concern.kind,
      'at', date_part('epoch', p_concern.at), 'text', p_concern.words, 'for_review', p_concern.for_review,
      'message_id', p_concern.message_id, 'session_id', said.session_id, 'position', said.position,
      'name', (select called from studymate_private.names_in(p_concern.course_id, array[p_concern.user_id])),
      'class_name', member.class_name,
      'earlier', (
        select count(*) from public.studymate_concerns
        where user_id = p_concern.user_id and course_id = p_concern.course_id and at < p_concern.at and not for_review),
      'told', array(select key from jsonb_each_text(p_concern.alerts) where value = 'told' order by key),
      'resolved_at', date_part('epoch', p_concern.resolved_at), 'resolved_by', p_concern.resolved_by,
      'why', p_concern.why, 'later_notes', p_concern.later_notes)
    from (values (1)) as one
    left join public.chat_history said on said.id = p_concern.message_id
    left join public.studymate_class_members member
      on member.user_id = p_concern.user_id and member.course_id = p_concern.course_id);
end $$;

-- The urgent ones first, and then the oldest, in one course or in all that the caller may see.
create or replace function public.studymate_open_concerns(p_course_id text default null) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(
    select studymate_private.concern_json(c) from public.studymate_concerns c
    where resolved_at is null and (p_course_id is null or course_id = p_course_id) order by for_review, at, id))
$$;

-- Whether a learner's concerns reach a teacher. Those that would reach nobody go to every class teacher of the course.
create function studymate_private.reaches(p_teacher text, p_user_id text, p_course_id text) returns boolean
language plpgsql stable set search_path = '' as $$
declare
  own_teachers text[] := array(
    select user_id from public.studymate_teachers where course_id = p_course_id
    union all
    select t.user_id
    from public.studymate_class_members m join public.studymate_class_teachers t using (course_id, class_name)
    where m.user_id = p_user_id and m.course_id = p_course_id);
begin
  if own_teachers = '{}' then
    return exists (select from public.studymate_class_teachers where user_id = p_teacher and course_id = p_course_id);
  end if;
  return p_teacher = any (own_teachers);
end $$;

-- Each argument narrows the list. Resolved ones are listed only for one id or one learner.
-- A learner's own course has no teacher, so an urgent concern there is shown as in the course that would hear of
-- their words outside any lesson.
create function public.studymate_find_concerns(
  p_teacher text default null, p_course_id text default null, p_user_id text default null, p_id text default null
) returns json language plpgsql stable set search_path = '' set plan_cache_mode = force_custom_plan set jit = off as $$
declare
  taught text[] := array(
    select course_id from public.studymate_teachers where user_id = p_teacher
    union select course_id from public.studymate_class_teachers where user_id = p_teacher);
begin
  return array_to_json(array(
    select studymate_private.concern_json(jsonb_populate_record(c, jsonb_build_object('course_id', shown_in)))
    from public.studymate_concerns c, lateral (
      select c.course_id as shown_in
      union
      select studymate_private.course_to_tell(c.user_id, null, null) from public.studymate_own_courses own
      where (own.user_id, own.course_id) = (c.user_id, c.course_id)
        and not c.for_review and coalesce(p_teacher, p_course_id) is not null) as courses
    where (resolved_at is null or p_id is not null or p_user_id is not null)
      and (p_id is null or id = p_id::uuid)
      and (p_user_id is null or user_id = p_user_id)
      and (p_course_id is null or shown_in = p_course_id)
      and (p_teacher is null or shown_in = any (taught) and studymate_private.reaches(p_teacher, user_id, shown_in))
    order by for_review, at, id));
end $$;

-- The first resolution stands, and a later one is kept as a note. Returns whether there is such a concern.
create or replace function public.studymate_resolve_concern(p_id text, p_by text, p_why text) returns json
language plpgsql set search_path = '' as $$
declare
  note jsonb := jsonb_build_object('by', p_by, 'why', p_why);
begin
  update public.studymate_concerns set resolved_at = now(), resolved_by = p_by, why = p_why
  where id = p_id::uuid and resolved_at is null;
  update public.studymate_concerns
  set later_notes = coalesce(later_notes, '[]') || (note || jsonb_build_object('at', date_part('epoch', now())))
  where id = p_id::uuid and (resolved_by, why) <> (p_by, p_why) and (later_notes @> jsonb_build_array(note)) is not true;
  return json_build_object('found', exists (select from public.studymate_concerns where id = p_id::uuid));
end $$;

-- Whether a recipient is due an alert. One that was tried is left alone for p_seconds, unless it is p_user_id's own.
create function studymate_private.is_due(
  p_concern public.studymate_concerns, p_recipient text, p_user_id text, p_seconds float8
) returns boolean language sql stable set search_path = '' as $$
  select not p_concern.for_review and case jsonb_typeof(p_concern.alerts -> p_recipient)
    when 'string' then false
    when 'number' then p_concern.user_id = p_user_id
      or (p_concern.alerts ->> p_recipient)::float8 <= date_part('epoch', now()) - p_seconds
    else true end
$$;

-- Takes the open concerns that are due to one recipient, so that other processes leave them alone for a while.
create function public.studymate_claim_concerns(
  p_user_id text default null, p_course_id text default null, p_recipient text default 'on_concern',
  p_seconds float8 default 60, p_ids jsonb default null
) returns json language sql set search_path = '' as $$
  with claimed as (
    update public.studymate_concerns c
    set tried_at = now(), alerts = alerts || jsonb_build_object(p_recipient, date_part('epoch', now()))
    where resolved_at is null and (p_course_id is null or course_id = p_course_id) and (p_ids is null or p_ids ? id::text)
      and studymate_private.is_due(c, p_recipient, p_user_id, p_seconds)
    returning studymate_private.concern_json(c) as concern, at)
  select array_to_json(array(select concern from claimed order by at))
$$;

create function public.studymate_concern_told(p_id text, p_recipient text default 'on_concern') returns json
language sql set search_path = '' as $$
  update public.studymate_concerns
  set told_at = coalesce(told_at, now()), alerts = alerts || jsonb_build_object(p_recipient, 'told')
  where id = p_id::uuid;
  select '{}'::json
$$;

-- The learner's messages that are not evidence, an urgent concern or dealt with by the tutor, after a position.
-- A fork's copies are never among them, and a conversation that the learner has taught themselves has none.
create or replace function studymate_private.unread_positions(p_session_id text, p_after bigint) returns bigint[]
language plpgsql stable set search_path = '' as $$
begin
  p_after := greatest(p_after, (
    select case when is_self_taught then last_position else copied_until end
    from public.chat_sessions where id = p_session_id));
  return array(
    select h.position from public.chat_history h
    where h.session_id = p_session_id and h.position > p_after and h.role = 'user'
      and (select true from public.studymate_answers a where a.message_id = h.id) is null
      and (select true from public.studymate_grounds g where g.turns @> array[h.id] limit 1) is null
      and (select true from public.studymate_concerns c where c.message_id = h.id and not c.for_review limit 1) is null
      and (select t.result from public.studymate_turns t where t.message_id = h.id) is null
    order by h.position);
end $$;

-- Every topic's standing, and the detail of p_topics (by default, the topic that the tutor is on).
-- Its cost depends on the size of the course, never on the length of the learner's past.
create or replace function public.studymate_load(
  p_user_id text, p_course_id text, p_topics jsonb default null, p_session_id text default null,
  p_key text default null, p_read_by text default null
) returns json language plpgsql stable
set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
declare
  enrolment public.studymate_enrolments;
  fitted record;
  wanted text;
  details json[] := array[]::json[];
begin
  select * into enrolment from public.studymate_enrolments where user_id = p_user_id and course_id = p_course_id;
  select version, weights into fitted from public.studymate_weights
  where course_id = p_course_id order by version desc limit 1;
  for wanted in
    select jsonb_array_elements_text(coalesce(p_topics, jsonb_path_query_array(enrolment.place, '$.topic ? (@ != null)')))
  loop
    details := details || (select json_build_object(
      'topic', wanted,
      'state', (select state from public.studymate_progress
                where user_id = p_user_id and course_id = p_course_id and topic = wanted),
      'material', (select material from public.studymate_materials
                   where user_id = p_user_id and course_id = p_course_id and topic = wanted),
      'difficulty', (select difficulty from public.studymate_difficulties
                     where course_id = p_course_id and version = fitted.version and topic = wanted),
      'decision', (select json_build_object(
                     'fingerprint', fingerprint, 'next_topic', next_topic, 'content', content, 'problem', problem)
                   from public.studymate_decisions
                   where p_session_id is not null and user_id = p_user_id and course_id = p_course_id and topic = wanted
                   order by number desc limit 1)));
  end loop;
  return json_build_object(
    'now', extract(epoch from clock_timestamp()),
    'enrolled', extract(epoch from enrolment.created_at)::text,
    'version', coalesce(enrolment.version, 0),
    'stale', coalesce(enrolment.stale, studymate_private.last_answer(p_user_id, p_course_id) > 0),
    'overall', enrolment.overall,
    'place', enrolment.place,
    'session_id', enrolment.session_id,
    -- Their latest turn that the tutor has dealt with; or before the first, their latest message anywhere else.
    'last_here', case when p_topics is null then extract(epoch from coalesce(
      (select at from public.studymate_turns
       where user_id = p_user_id and course_id = p_course_id and (result is null) = false order by position desc limit 1),
      (select max(last_message_at) from public.chat_sessions
       where user_id = p_user_id and id is distinct from enrolment.session_id))) end,
    'weights_version', coalesce(fitted.version, 0),
    'weights', fitted.weights,
    'standings', array(
      select json_build_array(topic, status, understanding, extract(epoch from next_review))
      from public.studymate_progress where user_id = p_user_id and course_id = p_course_id),
    'materials', array(
      select topic from public.studymate_materials where user_id = p_user_id and course_id = p_course_id),
    'topics', details,
    'outline', (select digest from public.studymate_outlines where course_id = p_course_id),
    'unread', case when p_session_id is not null
      then studymate_private.unread(p_user_id, p_course_id, p_topics ->> 0, p_session_id, p_read_by) end,
    'is_self_taught', exists (select from public.chat_sessions where id = p_session_id and is_self_taught),
    -- Only the caller knows its recipients, so any open concern may be one that they have yet to be told of.
    'has_untold_concerns', exists (
      select from public.studymate_concerns where course_id = p_course_id and resolved_at is null and not for_review),
    'keyed', (
      select json_build_object('topic', topic, 'item', item, 'correct', correct, 'helped', helped)
      from public.studymate_answers where user_id = p_user_id and course_id = p_course_id and key = p_key),
    'pending', (
      select json_build_object(
        'message_id', t.message_id, 'position', t.position, 'posed', t.posed, 'at', extract(epoch from t.at),
        'text', h.content,
        'earlier_grade', (
          select json_build_object(
            'course_id', a.course_id, 'topic', a.topic, 'correct', a.correct, 'misconception', a.misconception,
            'graded_by', a.graded_by)
          from public.studymate_answers a where a.message_id = t.message_id),
        -- The same words as the last message, sent before that was replied to.
        'is_resent', (
          select (select position from public.chat_history where id = e.reply_id) > t.position
            and (select content from public.chat_history where id = e.message_id) = h.content
          from public.studymate_turns e
          where e.user_id = p_user_id and e.course_id = p_course_id and (e.result is null) = false
            and e.position < t.position
          order by e.position desc limit 1),
        -- Envelopes differ each time, so where there is one the caller compares.
        'sent_before', case when h.content ^@ chr(1) then (
          select (select content from public.chat_history where id = e.message_id
                  and (select position from public.chat_history where id = e.reply_id) > t.position)
          from public.studymate_turns e
          where e.user_id = p_user_id and e.course_id = p_course_id and (e.result is null) = false
            and e.position < t.position
          order by e.position desc limit 1) end)
      from public.studymate_turns t, lateral (select content from public.chat_history where id = t.message_id limit 1) h
      where t.user_id = p_user_id and t.course_id = p_course_id and (t.result is null) = true
      order by t.position limit 1));
end $$;

-- Stores the learner's message before anything else is done with it, then loads.
-- p_seal has what an encrypted message adds for `append`.
create or replace function public.studymate_begin_turn(
  p_user_id text, p_course_id text, p_text text, p_key text, p_at float8 default null, p_seal jsonb default '{}'
) returns json language plpgsql set search_path = '' set enable_seqscan = off as $$
declare
  enrolment public.studymate_enrolments := studymate_private.lock_enrolment(p_user_id, p_course_id, true);
  stamp json := studymate_private.append(
    enrolment.session_id, jsonb_build_array(jsonb_build_object('role', 'user', 'content', p_text) || p_seal),
    p_key, p_user_id, false, false) -> 0;
  message uuid := (stamp ->> 0)::uuid;
begin
  insert into public.studymate_turns (message_id, user_id, course_id, position, posed, at)
  select id, p_user_id, p_course_id, position, coalesce((enrolment.place ->> 'posed')::bigint, 0),
         coalesce(to_timestamp(p_at), created_at)
  from public.chat_history where id = message on conflict do nothing;
  return json_build_object(
    'record', public.studymate_load(p_user_id, p_course_id), 'earlier_digest', stamp -> 4,
    'turn', (select json_build_object(
               'message_id', message_id, 'position', position, 'result', result,
               'reply', (select content from public.chat_history where id = reply_id))
             from public.studymate_turns where message_id = message));
end $$;

-- What studymate_begin_turn returns, for a call that has stored its message and must load again.
create or replace function public.studymate_continue_turn(p_user_id text, p_course_id text, p_key text) returns json
language plpgsql stable set search_path = '' set enable_seqscan = off as $$
begin
  return json_build_object(
    'record', public.studymate_load(p_user_id, p_course_id),
    'turn', (select json_build_object(
               'message_id', t.message_id, 'position', t.position, 'result', t.result,
               'reply', (select content from public.chat_history where id = t.reply_id))
             from public.studymate_enrolments e
             join public.studymate_receipts r on r.session_id = e.session_id and r.key = p_key
             join public.studymate_turns t on t.message_id = (r.result -> 0 ->> 0)::uuid
             where e.user_id = p_user_id and e.course_id = p_course_id));
end $$;

-- A change to other metadata, such as a rating, drops nothing. A new speaker's name drops no note.
-- A mark or a concern stays, and records that its message has changed.
create or replace function studymate_private.forget_edited() returns trigger
language plpgsql security definer set search_path = '' as $$
declare
  reworded_ids uuid[] := array(
    select id from (select id, role, content from was except select id, role, content from now_is) changed);
begin
  update public.studymate_answers set reworded = true where message_id = any (reworded_ids);
  update public.studymate_concerns set reworded = true where message_id = any (reworded_ids);
  perform studymate_private.forget_messages(array_agg(session_id), array_agg(span), reworded_ids)
  from (
    select session_id, int8range(min(position), max(position), '[]') as span from (
      select id, session_id, position, role, content, metadata -> 'name' from was
      except select id, session_id, position, role, content, metadata -> 'name' from now_is
    ) edited group by 1) spans;
  -- From here on the guards are held, so no screening or reflection is being saved.
  -- The rules for concerns have not seen the new words. The topic '' holds their place.
  update public.studymate_readings r set position = edited.first - 1 from (
    select session_id, min(position) as first from now_is where role = 'user' and id = any (reworded_ids) group by 1
  ) edited where r.session_id = edited.session_id and r.topic = '' and r.position >= edited.first;
  -- Their notes have gone, so the new words are to be read.
  update public.studymate_reflections r set reworded = array(
    select unnest(r.reworded) union select place from unnest(edited.places) as place where place <= r.position)
  from (
    select session_id, array_agg(position) as places from now_is where role = 'user' and id = any (reworded_ids) group by 1
  ) edited where r.session_id = edited.session_id;
  return null;
end $$;

-- Prunes onward from p_place, which the step before returned. Returns {totals, place}, with no place after the last.
-- Wordings go first, since their age is that of their messages. The caller keeps the place, because it names a learner.
-- A step gives way to a lock that it meets, and is sent again, so that no lesson waits behind it or deadlocks with it.
create or replace function public.studymate_prune_step(p_days float8, p_key text, p_place jsonb default null) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set lock_timeout = '200ms' set jit = off as $$
declare
  totals json := studymate_private.earlier_bulk_result(p_key);
  cutoff timestamptz := coalesce((totals ->> 'before')::timestamptz, studymate_private.prune_cutoff(p_days));
  messages bigint := coalesce((totals ->> 'messages')::bigint, 0);
  conversations bigint := coalesce((totals ->> 'conversations')::bigint, 0);
  wordings bigint := coalesce((totals ->> 'wordings')::bigint, 0);
  began timestamptz := clock_timestamp();
  stage text := coalesce(p_place ->> 'stage', 'wordings');
  -- The last enrolment and the last message that were looked at, and the last conversation that was counted.
  last_user text := coalesce(p_place ->> 'user_id', '');
  last_course text := coalesce(p_place ->> 'course_id', '');
  last_session text := coalesce(p_place ->> 'session_id', '');
  last_position bigint := coalesce((p_place ->> 'position')::bigint, 0);
  counted text := p_place ->> 'counted';
  ids uuid[];
  sessions text[];
begin
  if stage = 'receipts' then
    -- A digest can confirm a guess at the words. No lesson needs these rows, so they take one step by themselves.
    delete from public.studymate_receipts where created_at < cutoff;
    update public.studymate_concerns set words = null where resolved_at is not null and at < cutoff and words is not null;
    return json_build_object('totals', totals, 'place', null);
  end if;
  loop
    if stage = 'wordings' then
      select user_id, course_id into last_user, last_course from public.studymate_enrolments
      where (user_id, course_id) > (last_user, last_course) order by user_id, course_id limit 1;
      if found then
        wordings := wordings + studymate_private.remove_wordings(last_user, last_course, cutoff);
      else
        stage := 'messages';
      end if;
    else
      select array_agg(id), max(session_id), (array_agg(position order by session_id desc, position desc))[1]
      into ids, last_session, last_position from (
        select id, session_id, position from public.chat_history
        where (session_id, position) > (last_session, last_position) order by session_id, position limit 200) batch;
      if ids is null then
        stage := 'receipts';
        exit;
      end if;
      sessions := studymate_private.prune_messages(cutoff, ids);
      messages := messages + cardinality(sessions);
      conversations := conversations + (
        select count(distinct id) from unnest(sessions) as id where id is distinct from counted);
      if last_session = any (sessions) then
        counted := last_session;
      end if;
    end if;
    exit when studymate_private.step_is_over(began);
  end loop;
  return json_build_object(
    'totals', studymate_private.keep_bulk_result(p_key, json_build_object(
      'before', cutoff, 'messages', messages, 'conversations', conversations, 'wordings', wordings)),
    'place', json_build_object(
      'stage', stage, 'user_id', last_user, 'course_id', last_course,
      'session_id', last_session, 'position', last_position, 'counted', counted));
end $$;

-- This comes before the triggers, which would refuse a plain message's words in a store that is partly encrypted.
update public.studymate_concerns
set words = studymate_private.words_of(message_id, user_id),
    alerts = case when told_at is null then alerts else '{"on_concern": "told"}' end;

create trigger studymate_copy_words before insert on public.studymate_concerns for each row
  when (new.words is null and current_setting('row_security') = 'on')
  execute function studymate_private.copy_words();

create trigger studymate_sealed_words before insert or update of words on public.studymate_concerns for each row
  when (new.words is not null and current_setting('row_security') = 'on')
  execute function studymate_private.demand_key(words);
create trigger studymate_sealed_notes before insert or update of later_notes on public.studymate_concerns for each row
  when (new.later_notes is not null and current_setting('row_security') = 'on')
  execute function studymate_private.demand_key(later_notes, '-1', why);

call studymate_private.set_access(null, 'function',
  'studymate_private.keep_concerns', 'studymate_private.screening',
  'public.studymate_resolve_concern', 'public.studymate_claim_concerns', 'public.studymate_concern_told',
  'studymate_private.words_of', 'studymate_private.copy_words', 'studymate_private.add_concerns',
  'studymate_private.screened_until', 'studymate_private.course_to_tell', 'public.studymate_raise_concern',
  'studymate_private.concerns_of', 'studymate_private.reaches', 'public.studymate_find_concerns',
  'studymate_private.is_due');
call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
