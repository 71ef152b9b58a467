-- Concerns for a learner's safety, and replies that an app writes itself.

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
create function studymate_private.screening(p_user_id text, p_course_id text, p_session_id text) returns json
language plpgsql stable set search_path = '' as $$
declare
  screened bigint := coalesce(
    (select position from public.studymate_readings
     where user_id = p_user_id and course_id = p_course_id and topic = '' and session_id = p_session_id),
    (select position from public.chat_history where session_id = p_session_id and role = 'user'
     order by position desc offset 1000 limit 1), 0);
begin
  return json_build_object(
    'messages', array(
      select json_build_object('id', h.id, 'position', h.position, 'content', h.content, 'is_raised', (
        select true from public.studymate_concerns c where c.message_id = h.id and c.user_id = p_user_id))
      from public.chat_history h where h.session_id = p_session_id and h.position > screened and h.role = 'user'
      order by h.position limit 200),
    'latest_concern', (
      select kind from public.studymate_concerns where user_id = p_user_id and resolved_at is null and message_id = (
        select id from public.chat_history where session_id = p_session_id and role = 'user'
        order by position desc limit 1)));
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

-- The app's own reply, stored as the tutor's.
create function public.studymate_say(p_user_id text, p_course_id text, p_text text, p_key text) returns json
language plpgsql set search_path = '' set enable_seqscan = off as $$
declare
  enrolment public.studymate_enrolments := studymate_private.lock_enrolment(p_user_id, p_course_id, true);
  stamp json := studymate_private.append(
    enrolment.session_id, jsonb_build_array(jsonb_build_object('role', 'assistant', 'content', p_text)),
    p_key, p_user_id, false, false) -> 0;
begin
  -- Tagged afterwards, so that a repeat is the same message to its key even when the lesson has moved on.
  update public.chat_history
  set metadata = jsonb_build_object(
    'problem_id', enrolment.place -> 'problem', 'posed', coalesce(enrolment.place -> 'posed', '0'))
  where id = (stamp ->> 0)::uuid and metadata -> 'posed' is null;
  return '{}';
end $$;
call studymate_private.set_access(null, 'function', 'public.studymate_say');

create or replace function public.studymate_prune(p_days float8, p_apply boolean, p_key text) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set plan_cache_mode = force_custom_plan as $$
declare
  result json := studymate_private.earlier_bulk_result(p_key);
  cutoff timestamptz := now() - p_days * interval '1 day';
  wordings bigint;
begin
  if result is not null then
    return result;
  end if;
  wordings := studymate_private.remove_wordings(cutoff, p_apply);
  with old as (
    select id, session_id, content from public.chat_history h where created_at < cutoff
      and not exists (select from public.studymate_concerns c where c.message_id = h.id and c.resolved_at is null)
    union all  -- A late reply can quote the message that it answers, and so can one that tells how that fared.
    select id, session_id, content from public.chat_history where created_at >= cutoff and id in (
      select unnest(array[t.reply_id, t.retold_in]) from public.chat_history m
      join public.studymate_turns t on t.message_id = m.id where m.created_at < cutoff)
  ), deleted as (
    delete from public.chat_history where p_apply and id in (select id from old)
  ), untitled as (
    update public.chat_sessions s set title = null
    where p_apply and title is not null and exists (
      select from old where session_id = s.id and studymate_private.quotes(title, content))
  )
  select json_build_object(
    'before', cutoff, 'messages', count(*), 'conversations', count(distinct session_id), 'wordings', wordings)
  into result from old;
  if not p_apply then
    return result;
  end if;
  delete from public.studymate_receipts where created_at < cutoff;  -- A digest can confirm a guess at the words.
  return studymate_private.keep_bulk_result(p_key, result);
end $$;

create or replace function studymate_private.unread_positions(p_session_id text, p_after bigint) returns bigint[]
language plpgsql stable set search_path = '' as $$
begin
  return array(
    select h.position from public.chat_history h
    where h.session_id = p_session_id and h.position > p_after and h.role = 'user'
      and (select true from public.studymate_answers a where a.message_id = h.id) is null
      and (select true from public.studymate_concerns c where c.message_id = h.id limit 1) is null
      and (select t.result from public.studymate_turns t where t.message_id = h.id) is null
    order by h.position);
end $$;

create or replace function studymate_private.unread(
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
    'screening', studymate_private.screening(p_user_id, p_course_id, p_session_id),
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
    'has_untold_concerns', p_session_id is null
      and cardinality(studymate_private.untold_concerns(p_user_id, p_course_id)) > 0,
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
    for change in select jsonb_array_elements(p_changes -> 'retold') loop
      update public.studymate_turns set retold_in = reply where message_id = (change #>> '{}')::uuid;
    end loop;
  end if;

  if p_changes ? 'turn' then
    update public.studymate_turns set reply_id = reply, result = p_changes #> '{turn,result}'
    where message_id = (p_changes #>> '{turn,message_id}')::uuid;
  end if;

  if p_changes ?| array['concerns', 'screened'] then
    perform studymate_private.keep_concerns(p_user_id, p_course_id, p_changes);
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

create or replace function studymate_private.learner_tables() returns table (step integer, name text, owned text, restored boolean)
language sql immutable set search_path = '' as $$
  values
    (1, 'chat_sessions', 'user_id = $1', true),
    (2, 'chat_history', 'session_id = any ($2)', true),
    (3, 'studymate_receipts', 'session_id = any ($2)', true),
    (4, 'studymate_enrolments', 'user_id = $1', true),
    (5, 'studymate_progress', 'user_id = $1', true),
    (6, 'studymate_answers', 'user_id = $1', true),
    (7, 'studymate_marks', 'user_id = $1', true),
    (8, 'studymate_decisions', 'user_id = $1', true),
    (9, 'studymate_readings', 'user_id = $1', true),
    (10, 'studymate_materials', 'user_id = $1', true),
    (11, 'studymate_turns', 'user_id = $1', true),
    (12, 'studymate_uploads', 'user_id = $1', false),
    (13, 'studymate_teachers', 'user_id = $1', false),  -- A file must not be able to grant rights.
    (14, 'studymate_notes', 'user_id = $1', true),
    (15, 'studymate_reflections', 'session_id = any ($2)', true),
    (16, 'studymate_concerns', 'user_id = $1', true)
$$;

create or replace function public.studymate_restore(p_user_id text, p_tables jsonb, p_key text) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' as $$
declare
  result json := studymate_private.earlier_bulk_result(p_key);
  sessions text[] := array(select jsonb_array_elements(p_tables -> 'chat_sessions') ->> 'id');
  counts jsonb := jsonb_build_object();
  t record;
  given bigint;
  theirs bigint;
begin
  if result is not null then
    return result;
  elsif exists (select from public.chat_sessions where user_id = p_user_id)
    or exists (select from public.studymate_enrolments where user_id = p_user_id)
  then
    raise sqlstate 'PT409' using message = 'This store already holds that learner. Erase them first, to replace them.';
  elsif exists (select from public.chat_sessions where id = any (sessions)) then
    raise sqlstate 'PT409' using message = format(
      'Conversation "%s" in the file has the id of another in this store. Give it a free id throughout the file.',
      (select min(id) from public.chat_sessions where id = any (sessions)));
  elsif exists (select jsonb_object_keys(p_tables) except select name from studymate_private.learner_tables()) then
    raise sqlstate 'PT400' using message = 'The file holds records that this version does not know';
  elsif not p_tables ?& array(select name from studymate_private.learner_tables() where step <= 11) then
    -- Every export has those. A table added later may be missing.
    raise sqlstate 'PT400' using message = 'This export is damaged: a table is missing';
  end if;
  -- Integer message ids belong to the store that gave them.
  p_tables := jsonb_set(p_tables, '{chat_history}', to_jsonb(array(
    select m || jsonb_build_object('serial',
      case when studymate_private.is_integer(m ->> 'session_id') then nextval('public.studymate_message_serial') end)
    from jsonb_array_elements(p_tables -> 'chat_history') as m)));
  perform set_config('studymate.numbered', 'on', true);
  for t in select * from studymate_private.learner_tables() where restored order by step loop
    execute format(
      'with added as (
         insert into public.%1$I (%3$s) select %3$s from jsonb_populate_recordset(null::public.%1$I, $3) returning *)
       select count(*), count(*) filter (where %2$s) from added',
      t.name, t.owned, studymate_private.columns_to_restore(t.name, p_tables -> t.name))
      into given, theirs using p_user_id, sessions, p_tables -> t.name;
    if theirs <> given then
      raise sqlstate 'PT400' using message = format('The file''s %s holds rows of another learner', t.name);
    end if;
    counts := counts || jsonb_build_object(t.name, given);
  end loop;
  perform set_config('studymate.numbered', '', true);
  if exists (
    select from (
      select message_id as id from public.studymate_answers where user_id = p_user_id
      union all select message_id from public.studymate_concerns where user_id = p_user_id
      union all select unnest(array[message_id, reply_id, retold_in]) from public.studymate_turns where user_id = p_user_id
    ) pointers join public.chat_history h using (id) where h.session_id <> all (sessions)
  ) or exists (select from public.studymate_enrolments where user_id = p_user_id and not session_id = any (sessions)
                                                         and session_id is not null)
  then
    raise sqlstate 'PT400' using message = 'The file points at another learner''s messages';
  end if;
  if exists (
    select from public.chat_sessions s join public.chat_history h on h.session_id = s.id
    where s.user_id = p_user_id and h.position not between 1 and s.last_position
  ) then
    raise sqlstate 'PT400' using message = 'The file holds a message with an impossible position';
  end if;
  return studymate_private.keep_bulk_result(p_key, counts::json);
end $$;

call studymate_private.suit_any_host();
