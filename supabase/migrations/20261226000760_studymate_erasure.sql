-- Nothing that began before an erasure writes after it.

alter table public.studymate_enrolments add column created_at timestamptz not null default now();
comment on column public.studymate_enrolments.created_at is 'Tells it from one that was made after an erasure.';

-- Learners share 1,024 locks, so that one transaction can hold those of a whole school.
create function studymate_private.learner_lock(p_user_id text) returns bigint
language sql immutable set search_path = '' as $$
  select hashtextextended('studymate learners ' || (hashtextextended(p_user_id, 0) & 1023), 0)
$$;

-- Also holds the next erasure back until commit. Call it before locking any row of the learner's.
create function studymate_private.wait_for_erasure(p_user_id text) returns void
language sql set search_path = '' as $$
  select pg_advisory_xact_lock_shared(studymate_private.learner_lock(p_user_id))
$$;

-- p_enrolled is as studymate_load gave it, or null in a call that has yet to find an enrolment.
create function studymate_private.check_not_erased(p_user_id text, p_course_id text, p_enrolled text) returns void
language plpgsql set search_path = '' as $$
begin
  if p_enrolled is null then
    return;
  end if;
  perform from public.studymate_enrolments
  where user_id = p_user_id and course_id = p_course_id and extract(epoch from created_at) = p_enrolled::numeric
  for no key update;
  if not found then
    raise sqlstate 'PT404' using message = 'The learner was erased during this call, so nothing was stored';
  end if;
end $$;

-- studymate_load, for a call that goes on to write. A learner who has no enrolment is given one, for the call to be
-- tied to. Where p_session_id is given, that is only if the conversation is theirs.
create function public.studymate_enrol(
  p_user_id text, p_course_id text, p_topics jsonb default null, p_session_id text default null,
  p_key text default null, p_read_by text default null
) returns json language plpgsql set search_path = '' set enable_seqscan = off as $$
begin
  if not exists (select from public.studymate_enrolments where user_id = p_user_id and course_id = p_course_id) then
    perform studymate_private.wait_for_erasure(p_user_id);
    if p_session_id is null or studymate_private.may_read(p_session_id, p_user_id) then
      perform studymate_private.lock_enrolment(p_user_id, p_course_id, false);
    end if;
  end if;
  return public.studymate_load(p_user_id, p_course_id, p_topics, p_session_id, p_key, p_read_by);
end $$;

-- The seconds since anyone was last erased, and the age of the oldest thing that is held of this learner, or of
-- this conversation's. Either may be null.
create function studymate_private.recent_erasure(p_user_id text, p_session_id text) returns json
language plpgsql security definer set search_path = '' as $$
declare
  named text := studymate_private.acting_for(p_user_id);
  learner text := coalesce(named, (select user_id from public.chat_sessions where id = p_session_id));
begin
  perform studymate_private.wait_for_erasure(learner);
  return json_build_object(
    'erased_ago', extract(epoch from clock_timestamp() - (
      select max(created_at) from public.studymate_receipts where session_id is null and digest = 'erasure')),
    'held_for', extract(epoch from clock_timestamp() - least(
      (select created_at from public.chat_sessions where id = p_session_id and learner is null),
      (select min(created_at) from public.chat_sessions where user_id = learner),
      (select min(created_at) from public.studymate_enrolments where user_id = learner),
      (select min(created_at) from public.studymate_notes where user_id = learner))));
end $$;

create function public.studymate_recent_erasure(p_user_id text default null, p_session_id text default null)
returns json language sql set search_path = '' as $$
  select studymate_private.recent_erasure(p_user_id, p_session_id)
$$;

-- Everyone of whom anything is held.
create function public.studymate_known_learners() returns json
language plpgsql stable set search_path = '' set statement_timeout = '10min' as $$
declare
  learners json;
begin
  execute (
    select format('select array_to_json(array(%s))', string_agg(
      format('select distinct user_id collate "C" from public.%I where user_id is not null', name), ' union '))
    from studymate_private.learner_tables() where owned = 'user_id = $1'
  ) into learners;
  return learners;
end $$;

call studymate_private.set_access('execute', 'function',
  'public.studymate_recent_erasure', 'studymate_private.recent_erasure');
call studymate_private.set_access(null, 'function',
  'studymate_private.learner_lock', 'studymate_private.wait_for_erasure', 'studymate_private.check_not_erased',
  'public.studymate_enrol', 'public.studymate_known_learners');

-- What studymate_begin_turn returns, for a call that has stored its message and must load again.
create function public.studymate_continue_turn(p_user_id text, p_course_id text, p_key text) returns json
language plpgsql stable set search_path = '' set enable_seqscan = off as $$
begin
  return json_build_object(
    'record', public.studymate_load(p_user_id, p_course_id),
    'turn', (select json_build_object(
               'message_id', t.message_id, 'result', t.result,
               'reply', (select content from public.chat_history where id = t.reply_id))
             from public.studymate_enrolments e
             join public.studymate_receipts r on r.session_id = e.session_id and r.key = p_key
             join public.studymate_turns t on t.message_id = (r.result -> 0 ->> 0)::uuid
             where e.user_id = p_user_id and e.course_id = p_course_id));
end $$;

call studymate_private.set_access(null, 'function', 'public.studymate_continue_turn');

-- Locks the enrolment, which is always taken before its conversation.
create or replace function studymate_private.lock_enrolment(p_user_id text, p_course_id text, p_conversation boolean)
returns public.studymate_enrolments language plpgsql set search_path = '' as $$
declare
  enrolment public.studymate_enrolments;
begin
  loop
    select * into enrolment from public.studymate_enrolments
    where user_id = p_user_id and course_id = p_course_id for no key update;
    exit when found;
    perform studymate_private.wait_for_erasure(p_user_id);
    insert into public.studymate_enrolments (user_id, course_id, stale)
    values (studymate_private.check_id(p_user_id, 'user_id'), p_course_id,
            studymate_private.last_answer(p_user_id, p_course_id) > 0)
    on conflict do nothing;
  end loop;
  if p_conversation and enrolment.session_id is null then
    insert into public.chat_sessions (id, user_id, course_id) values (gen_random_uuid(), p_user_id, p_course_id)
    returning id into enrolment.session_id;
    update public.studymate_enrolments set session_id = enrolment.session_id
    where user_id = p_user_id and course_id = p_course_id;
  end if;
  return enrolment;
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
      'decision', (select json_build_object('fingerprint', fingerprint, 'next_topic', next_topic, 'content', content)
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
  perform studymate_private.check_not_erased(p_user_id, p_course_id, p_changes ->> 'enrolled');
  enrolment := studymate_private.lock_enrolment(p_user_id, p_course_id, p_changes ? 'reply');
  if enrolment.version <> p_version then
    raise sqlstate 'PT412';
  end if;
  update public.studymate_enrolments
  set version = version + 1, stale = false, overall = p_changes -> 'overall', place = coalesce(p_changes -> 'place', place)
  where user_id = p_user_id and course_id = p_course_id;

  if p_changes ? 'redating' then
    perform studymate_private.redate(p_user_id, p_course_id, p_changes -> 'redating');
  end if;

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

create or replace function public.studymate_remember(p_user_id text, p_kind text, p_text text, p_digest text, p_key text default null)
returns json language plpgsql set search_path = '' as $$
declare
  most_notes constant integer := 1000;
  note public.studymate_notes;
begin
  perform studymate_private.wait_for_erasure(p_user_id);
  perform studymate_private.lock_notes(studymate_private.check_id(p_user_id, 'user_id'));
  select * into note from public.studymate_notes where user_id = p_user_id and key = p_key;
  if note.digest <> p_digest then
    raise sqlstate 'PT409' using message = 'This key was already used for this learner, for another note';
  elsif note.id is null then
    if most_notes <= (select count(*) from public.studymate_notes
                      where user_id = p_user_id and text is not null and sources = '{}' and digest <> p_digest) then
      raise sqlstate 'PT409' using message = 'This learner has the limit of 1,000 notes. Forget some first.';
    end if;
    -- The same note, forgotten or a model's, becomes the app's.
    insert into public.studymate_notes as old (user_id, kind, text, digest, key)
    values (p_user_id, p_kind, p_text, p_digest, p_key)
    on conflict (user_id, digest) do update
    set kind = excluded.kind, text = coalesce(old.text, excluded.text), sources = '{}',
        key = coalesce(old.key, excluded.key),
        created_at = case when old.text is null then excluded.created_at else old.created_at end
    returning * into note;
  end if;
  return json_build_object(
    'id', note.id, 'kind', note.kind, 'text', coalesce(note.text, p_text), 'created_at', note.created_at,
    'sources', note.sources);
end $$;

create or replace function public.studymate_erase(p_user_id text, p_key text) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' as $$
declare
  result json := studymate_private.earlier_bulk_result(p_key);
  sessions text[];
  counts jsonb := jsonb_build_object();
  t record;
  deleted bigint;
begin
  if result is not null then
    return result;
  end if;
  perform pg_advisory_xact_lock(studymate_private.learner_lock(p_user_id));
  perform from public.studymate_enrolments where user_id = p_user_id for update;
  sessions := array(select id from public.chat_sessions where user_id = p_user_id for update);
  for t in select * from studymate_private.learner_tables() order by step desc loop
    execute format('delete from public.%I where %s', t.name, t.owned) using p_user_id, sessions;
    get diagnostics deleted = row_count;
    counts := counts || jsonb_build_object(t.name, deleted);
  end loop;
  -- The receipt says when, for studymate_recent_erasure, and never who.
  insert into public.studymate_receipts (key, digest, result, created_at)
  values (p_key, 'erasure', counts::json, clock_timestamp());
  return counts::json;
end $$;

call studymate_private.suit_any_host();

notify pgrst, 'reload schema';
