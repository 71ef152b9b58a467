-- Answer keys read conversations too, reading skips what is graded already, and topics' titles are kept.

-- The topics' titles, as the course's file last gave them.
create table public.studymate_outlines (
  course_id text collate "C" primary key,
  digest text not null,
  titles jsonb not null
);
alter table public.studymate_outlines enable row level security;
create policy of_visible_courses on public.studymate_outlines for select using (
  exists (select from public.studymate_enrolments e where e.course_id = studymate_outlines.course_id));

create function public.studymate_keep_outline(p_course_id text, p_outline jsonb) returns json
language sql set search_path = '' as $$
  insert into public.studymate_outlines values (p_course_id, p_outline ->> 'digest', p_outline -> 'titles')
  on conflict (course_id) do update set digest = excluded.digest, titles = excluded.titles;
  select '{}'::json
$$;

create function public.studymate_course(p_course_id text) returns json
language sql stable set search_path = '' as $$
  select json_build_object(
    'has_learners', exists (select from public.studymate_enrolments where course_id = p_course_id),
    'titles', (select titles from public.studymate_outlines where course_id = p_course_id))
$$;

call studymate_private.set_access('select', 'table', 'public.studymate_outlines');
call studymate_private.set_access('execute', 'function', 'public.studymate_course');
call studymate_private.set_access(null, 'function', 'public.studymate_keep_outline');

alter table public.studymate_readings alter position drop not null, add column key_position bigint;
comment on column public.studymate_readings.position is 'How far a model has read; null if none has.';
comment on column public.studymate_readings.key_position is 'How far the answer keys have read, with no model set.';

drop function public.studymate_load, studymate_private.unread;

-- The learner's messages that are neither evidence nor dealt with by the tutor, after a position.
create function studymate_private.unread_positions(p_session_id text, p_after bigint) returns bigint[]
language plpgsql stable set search_path = '' as $$
begin
  return array(
    select h.position from public.chat_history h
    where h.session_id = p_session_id and h.position > p_after and h.role = 'user'
      and (select true from public.studymate_answers a where a.message_id = h.id) is null
      and (select t.result from public.studymate_turns t where t.message_id = h.id) is null
    order by h.position);
end $$;

-- The first few of p_unread, each after some messages for context. A message and its question cost two.
create function studymate_private.next_batch(p_session_id text, p_unread bigint[], p_after bigint, p_budget integer)
returns json[] language plpgsql stable set search_path = '' as $$
declare
  batch bigint[] := array(
    select position from (
      select position, sum(cost) over (order by position) as spent from (
        select position, least(position - lag(position, 1, p_after) over (order by position), 2) as cost
        from unnest(p_unread[:p_budget]) as unread (position)) costs) totals
    where spent <= p_budget order by position);
begin
  return array(
    select json_build_object(
      'id', h.id, 'position', h.position, 'role', h.role, 'at', extract(epoch from h.created_at),
      'to_read', h.position = any (batch),
      'content', case when length(h.content) > 3000 then left(h.content, 1500) || ' … ' || right(h.content, 1500)
                      else h.content end,
      'problem_id', h.metadata ->> 'problem_id',
      'item', (select a.item from public.studymate_answers a where a.message_id = h.id),
      'correct', (select a.correct from public.studymate_answers a where a.message_id = h.id))
    from public.chat_history h
    where h.session_id = p_session_id and h.position = any (array(
      select shown.position from unnest(batch) as unread (position), lateral (
        select e.position from public.chat_history e
        where e.session_id = p_session_id and e.role <> 'tool' and e.position <= unread.position
        order by e.position desc limit case unread.position when batch[1] then 12 else 6 end) shown))
    order by h.position);
end $$;

-- What is left to read for a topic. p_read_by is 'key', 'nobody' only to count, or 'model'. 0.1.0 sends null for that.
create function studymate_private.unread(
  p_user_id text, p_course_id text, p_topic text, p_session_id text, p_read_by text
) returns json language plpgsql stable set search_path = '' as $$
declare
  reading public.studymate_readings;
  model_position bigint;
  own_position bigint;
  for_model bigint[];
  for_reader bigint[];
begin
  if not studymate_private.may_read(p_session_id, p_user_id) then
    return null;
  end if;
  select * into reading from public.studymate_readings
  where user_id = p_user_id and course_id = p_course_id and topic = p_topic and session_id = p_session_id;
  -- A first reading goes back 40 messages.
  model_position := coalesce(reading.position, (
    select position from public.chat_history where session_id = p_session_id and role <> 'tool'
    order by position desc offset 40 limit 1), 0);
  for_model := studymate_private.unread_positions(p_session_id, model_position);
  if p_read_by = 'key' then
    own_position := coalesce(greatest(reading.key_position, reading.position), model_position);
    for_reader := studymate_private.unread_positions(p_session_id, own_position);
  else
    own_position := model_position;
    for_reader := for_model;
  end if;
  return json_build_object(
    'position', own_position, 'left', cardinality(for_reader),
    'model_position', model_position, 'pending', cardinality(for_model),
    'failures', coalesce(reading.failures, 0),
    'last_position', (select last_position from public.chat_sessions where id = p_session_id),
    'recorded_until', case when cardinality(for_reader) > 0 then (
      select extract(epoch from max(at)) from (
        select * from public.studymate_answers where user_id = p_user_id and course_id = p_course_id
        order by number desc limit 200) latest
      where topic = p_topic and graded_by = 'app') end,
    'messages', case when p_read_by = 'nobody' or cardinality(for_reader) = 0 then array[]::json[]
      else studymate_private.next_batch(
        p_session_id, for_reader, own_position, case p_read_by when 'key' then 1000 else 40 end) end);
end $$;

-- Every topic's standing, and the detail of p_topics (by default, the topic that the tutor is on).
-- Its cost depends on the size of the course, never on the length of the learner's past.
create function public.studymate_load(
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
      'decision', (select json_build_object('fingerprint', fingerprint, 'next_topic', next_topic, 'content', content)
                   from public.studymate_decisions
                   where p_session_id is not null and user_id = p_user_id and course_id = p_course_id and topic = wanted
                   order by number desc limit 1)));
  end loop;
  return json_build_object(
    'now', extract(epoch from clock_timestamp()),
    'version', coalesce(enrolment.version, 0),
    'stale', coalesce(enrolment.stale, studymate_private.last_answer(p_user_id, p_course_id) > 0),
    'overall', enrolment.overall,
    'place', enrolment.place,
    'session_id', enrolment.session_id,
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
          order by e.position desc limit 1))
      from public.studymate_turns t, lateral (select content from public.chat_history where id = t.message_id limit 1) h
      where t.user_id = p_user_id and t.course_id = p_course_id and (t.result is null) = true
      order by t.position limit 1));
end $$;

-- Applies p_changes if the record is still at p_version. Otherwise the caller loads and computes again,
-- and finds its own change there if only the reply was lost.
create or replace function public.studymate_commit(p_user_id text, p_course_id text, p_version bigint, p_changes jsonb)
returns json language plpgsql set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  enrolment public.studymate_enrolments;
  latest bigint;
  reply uuid;
  change jsonb;
begin
  enrolment := studymate_private.lock_enrolment(p_user_id, p_course_id, p_changes ? 'reply');
  if enrolment.version <> p_version then
    raise sqlstate 'PT412';
  end if;
  update public.studymate_enrolments
  set version = version + 1, stale = false, overall = p_changes -> 'overall', place = coalesce(p_changes -> 'place', place)
  where user_id = p_user_id and course_id = p_course_id;

  latest := studymate_private.last_answer(p_user_id, p_course_id);
  for change in select jsonb_array_elements(p_changes -> 'answers') loop
    latest := latest + 1;
    insert into public.studymate_answers
    select * from jsonb_populate_record(null::public.studymate_answers, change || jsonb_build_object(
      'user_id', p_user_id, 'course_id', p_course_id, 'number', latest, 'at', to_timestamp((change ->> 'at')::float8)));
  end loop;

  for change in select jsonb_array_elements(p_changes -> 'marks') loop
    insert into public.studymate_marks
    select * from jsonb_populate_record(null::public.studymate_marks, change || jsonb_build_object(
      'user_id', p_user_id, 'course_id', p_course_id, 'after_answer', latest,
      'number', (select coalesce(max(number), 0) + 1 from public.studymate_marks
                 where user_id = p_user_id and course_id = p_course_id),
      'at', to_timestamp((change ->> 'at')::float8), 'created_at', to_timestamp((change ->> 'created_at')::float8)));
  end loop;

  insert into public.studymate_progress
  select p_user_id, p_course_id, topic, status, understanding, to_timestamp(next_review), state
  from jsonb_to_recordset(p_changes -> 'topics')
    as t (topic text, status text, understanding float8, next_review float8, state jsonb)
  on conflict (user_id, course_id, topic) do update
  set status = excluded.status, understanding = excluded.understanding, next_review = excluded.next_review,
      state = excluded.state;

  if p_changes ? 'materials' then
    insert into public.studymate_materials select p_user_id, p_course_id, key, value from jsonb_each(p_changes -> 'materials')
    on conflict (user_id, course_id, topic) do update set material = excluded.material;
  end if;

  change := p_changes -> 'reading';
  if change is not null then
    insert into public.studymate_readings as old (user_id, course_id, topic, session_id, failures, position, key_position)
    select p_user_id, p_course_id, r.topic, r.session_id, r.failures,
           case when r.read_by is distinct from 'key' then r.position end, case when r.read_by = 'key' then r.position end
    from jsonb_to_record(change) as r (topic text, session_id text, read_by text, position bigint, failures integer)
    on conflict (user_id, course_id, topic, session_id) do update
    set position = coalesce(excluded.position, old.position), failures = excluded.failures,
        key_position = coalesce(excluded.key_position, old.key_position);
  end if;

  change := p_changes -> 'decision';
  if change is not null then
    insert into public.studymate_decisions
    select * from jsonb_populate_record(null::public.studymate_decisions, change || jsonb_build_object(
      'user_id', p_user_id, 'course_id', p_course_id, 'last_answer', latest,
      'number', coalesce((select number from public.studymate_decisions
                          where user_id = p_user_id and course_id = p_course_id and topic = change ->> 'topic'
                          order by number desc limit 1), 0) + 1,
      'created_at', to_timestamp((change ->> 'created_at')::float8)));
  end if;

  if p_changes ? 'reply' then
    reply := (studymate_private.append(
      enrolment.session_id, jsonb_build_array(p_changes -> 'reply'), gen_random_uuid()::text, p_user_id, false, false
    ) -> 0 ->> 0)::uuid;
    update public.studymate_turns set reply_id = reply, result = p_changes #> '{turn,result}'
    where message_id = (p_changes #>> '{turn,message_id}')::uuid;
    for change in select jsonb_array_elements(p_changes -> 'retold') loop
      update public.studymate_turns set retold_in = reply where message_id = (change #>> '{}')::uuid;
    end loop;
  end if;

  if p_changes ? 'outline' then
    perform public.studymate_keep_outline(p_course_id, p_changes -> 'outline');
  end if;
  return json_build_object('committed', true, 'session_id', enrolment.session_id);
exception
  when sqlstate 'PT412' then
    return json_build_object('committed', false);
  -- A message has been deleted, or is evidence already.
  when foreign_key_violation or unique_violation then
    return json_build_object('committed', false, 'refused', true);
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_load', 'studymate_private.unread', 'studymate_private.unread_positions',
  'studymate_private.next_batch');

notify pgrst, 'reload schema';
