-- Loading a learner's record and committing a change to it. Trusted callers only.
-- The work between the two holds no lock. Times travel as seconds since the epoch.

create function studymate_private.last_answer(p_user_id text, p_course_id text) returns bigint
language plpgsql stable set search_path = '' as $$
begin
  return coalesce((select number from public.studymate_answers
                   where user_id = p_user_id and course_id = p_course_id order by number desc limit 1), 0);
end $$;

-- The learner's messages that are not evidence, an urgent concern or dealt with by the tutor, after a position.
-- A fork's copies are never among them, and a conversation that the learner has taught themselves has none.
create function studymate_private.unread_positions(p_session_id text, p_after bigint) returns bigint[]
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

-- The first few of p_unread, each after some messages for context. A message and its question cost two.
-- The open problem and the turns on it come too. A learner's message is cut just beyond the most that is marked.
create function studymate_private.next_batch(
  p_session_id text, p_unread bigint[], p_after bigint, p_budget integer, p_open_work jsonb
) returns json[] language plpgsql stable set search_path = '' as $$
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
      'content', case when length(h.content) <= 3000 or studymate_private.is_sealed(h.content) then h.content
                      when h.role = 'user' then left(h.content, 20002)
                      else left(h.content, 1500) || ' … ' || right(h.content, 1500) end,
      'problem_id', h.metadata ->> 'problem_id',
      'item', (select a.item from public.studymate_answers a where a.message_id = h.id),
      'correct', (select a.correct from public.studymate_answers a where a.message_id = h.id))
    from public.chat_history h
    where h.session_id = p_session_id and h.position = any (array(
      select shown.position from unnest(batch) as unread (position), lateral (
        select e.position from public.chat_history e
        where e.session_id = p_session_id and e.role <> 'tool' and e.position <= unread.position
        order by e.position desc limit case unread.position when batch[1] then 12 else 6 end) shown
      union select (p_open_work ->> 'asked_in')::bigint
      union select (select position from public.chat_history where id = turn::uuid and session_id = p_session_id)
      from jsonb_array_elements_text(p_open_work -> 'shown') as turn))
    order by h.position);
end $$;

-- What is left to read for a topic. p_read_by is 'key', 'model', or 'nobody' only to count.
create function studymate_private.unread(
  p_user_id text, p_course_id text, p_topic text, p_session_id text, p_read_by text
) returns json language plpgsql stable set search_path = '' as $$
declare
  reading public.studymate_readings;
  model_position bigint;
  own_position bigint;
  for_model bigint[];
  for_reader bigint[];
  open_work jsonb;
begin
  if not studymate_private.may_read(p_session_id, p_user_id) then
    return null;
  end if;
  select * into reading from public.studymate_readings
  where user_id = p_user_id and course_id = p_course_id and topic = p_topic and session_id = p_session_id;
  -- A first reading goes back 40 messages, but not over those that a model has found to be about other topics.
  model_position := coalesce(reading.position, greatest(
    (select position from public.chat_history where session_id = p_session_id and role <> 'tool'
     order by position desc offset 40 limit 1),
    (select max(least(position, elsewhere - 1)) from public.studymate_readings
     where session_id = p_session_id and user_id = p_user_id and course_id = p_course_id and topic <> ''
       and position is not null),
    0));
  for_model := studymate_private.unread_positions(p_session_id, model_position);
  if p_read_by = 'key' then
    own_position := coalesce(greatest(reading.key_position, reading.position), model_position);
    for_reader := studymate_private.unread_positions(p_session_id, own_position);
  else
    own_position := model_position;
    for_reader := for_model;
  end if;
  open_work := case when reading.work_until = own_position then reading.open_work end;
  return json_build_object(
    'open_work', open_work, 'seen_until', greatest(reading.key_position, reading.position, 0),
    'position', own_position, 'left', cardinality(for_reader),
    'model_position', model_position, 'pending', cardinality(for_model),
    'failures', coalesce(reading.failures, 0),
    'screening', studymate_private.screening(p_user_id, p_course_id, p_session_id),
    'last_position', (select last_position from public.chat_sessions where id = p_session_id),
    'messages', case when p_read_by = 'nobody' or cardinality(for_reader) = 0 then array[]::json[]
      else studymate_private.next_batch(
        p_session_id, for_reader, own_position, case p_read_by when 'key' then 1000 else 40 end, open_work) end);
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

-- Locks the enrolment, which is always taken before its conversation.
create function studymate_private.lock_enrolment(p_user_id text, p_course_id text, p_conversation boolean)
returns public.studymate_enrolments language plpgsql set search_path = '' as $$
declare
  enrolment public.studymate_enrolments;
begin
  loop
    select * into enrolment from public.studymate_enrolments
    where user_id = p_user_id and course_id = p_course_id for no key update;
    exit when found;
    perform studymate_private.wait_for_erasure(p_user_id);
    insert into public.studymate_enrolments (user_id, course_id, stale, is_trial)
    values (studymate_private.check_id(p_user_id, 'user_id'), p_course_id,
            studymate_private.last_answer(p_user_id, p_course_id) > 0, studymate_private.holds_post(p_user_id, p_course_id))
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

-- Stores the learner's message before anything else is done with it, then loads.
-- p_seal has what an encrypted message adds for `append`.
create function public.studymate_begin_turn(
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

-- The app's own reply, stored as the tutor's.
create function public.studymate_say(
  p_user_id text, p_course_id text, p_text text, p_key text, p_seal jsonb default '{}'
) returns json language plpgsql set search_path = '' set enable_seqscan = off as $$
declare
  enrolment public.studymate_enrolments := studymate_private.lock_enrolment(p_user_id, p_course_id, true);
  stamp json := studymate_private.append(
    enrolment.session_id, jsonb_build_array(jsonb_build_object('role', 'assistant', 'content', p_text) || p_seal),
    p_key, p_user_id, false, false) -> 0;
begin
  -- Tagged afterwards, so that a repeat is the same message to its key even when the lesson has moved on.
  update public.chat_history
  set metadata = jsonb_build_object(
    'problem_id', enrolment.place -> 'problem', 'posed', coalesce(enrolment.place -> 'posed', '0'))
  where id = (stamp ->> 0)::uuid and metadata -> 'posed' is null;
  return json_build_object('earlier_digest', stamp -> 4);
end $$;
call studymate_private.set_access(null, 'function', 'public.studymate_say');

-- What studymate_begin_turn returns, for a call that has stored its message and must load again.
create function public.studymate_continue_turn(p_user_id text, p_course_id text, p_key text) returns json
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
call studymate_private.set_access(null, 'function', 'public.studymate_continue_turn');

-- Moves whatever is dated after p_redating's `after` to its `to`.
create function studymate_private.redate(p_user_id text, p_course_id text, p_redating jsonb) returns void
language plpgsql set search_path = '' as $$
declare
  latest timestamptz := to_timestamp((p_redating ->> 'after')::float8);
  instead timestamptz := to_timestamp((p_redating ->> 'to')::float8);
begin
  update public.studymate_answers set at = instead, misdated_as = coalesce(misdated_as, at)
  where user_id = p_user_id and course_id = p_course_id and at > latest;
  update public.studymate_marks
  set at = case when at > latest then instead else at end,
      created_at = case when created_at > latest then instead else created_at end
  where user_id = p_user_id and course_id = p_course_id and greatest(at, created_at) > latest;
end $$;
call studymate_private.set_access(null, 'function', 'studymate_private.redate');

-- Applies p_changes if the record is still at p_version. Otherwise the caller loads and computes again,
-- and finds its own change there if only the reply was lost.
create function public.studymate_commit(p_user_id text, p_course_id text, p_version bigint, p_changes jsonb)
returns json language plpgsql set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  enrolment public.studymate_enrolments;
  latest bigint;
  place_in_record bigint;
  reply uuid;
  change jsonb;
begin
  -- Saving a course takes this lock too. So a mark by an old key is either refused, or there for the regrade to find.
  if p_changes ? 'edition' then
    perform pg_advisory_xact_lock_shared(studymate_private.course_lock(p_course_id));
    if p_changes ->> 'edition' <> (select digest from public.studymate_outlines where course_id = p_course_id) then
      raise sqlstate 'PT412';
    end if;
  end if;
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
    -- One that has a number takes the place of its twin.
    place_in_record := coalesce(nullif((change ->> 'number')::bigint, 0), latest + 1);
    if place_in_record <= latest then
      delete from public.studymate_answers where user_id = p_user_id and course_id = p_course_id and number = place_in_record;
    end if;
    latest := greatest(latest, place_in_record);
    insert into public.studymate_answers
    select * from jsonb_populate_record(null::public.studymate_answers, change || jsonb_build_object(
      'user_id', p_user_id, 'course_id', p_course_id, 'number', place_in_record,
      'at', to_timestamp((change ->> 'at')::float8)));
    if change ->> 'grounds' is not null then
      insert into public.studymate_grounds
      select * from jsonb_populate_record(null::public.studymate_grounds, (change -> 'grounds') || jsonb_build_object(
        'user_id', p_user_id, 'course_id', p_course_id, 'number', place_in_record));
    end if;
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
    insert into public.studymate_readings as old
      (user_id, course_id, topic, session_id, failures, position, key_position, open_work, work_until, elsewhere)
    select p_user_id, p_course_id, r.topic, r.session_id, r.failures,
           case when r.read_by = 'model' then r.position end, case when r.read_by = 'key' then r.position end,
           r.open_work, r.position, case when r.read_by = 'model' then r.elsewhere end
    from jsonb_to_record(change) as r (
      topic text, session_id text, read_by text, position bigint, failures integer, open_work jsonb, elsewhere bigint)
    on conflict (user_id, course_id, topic, session_id) do update
    set position = coalesce(excluded.position, old.position), failures = excluded.failures,
        key_position = coalesce(excluded.key_position, old.key_position), open_work = excluded.open_work,
        work_until = excluded.work_until, elsewhere = least(old.elsewhere, excluded.elsewhere);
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
  return json_build_object(
    'committed', true, 'session_id', enrolment.session_id,
    'has_problems', exists (
      select from public.studymate_problems where course_id = p_course_id and digest = p_changes ->> 'course_digest'));
exception
  when sqlstate 'PT412' then
    return json_build_object('committed', false);
  -- A message has been deleted, or is evidence already.
  when foreign_key_violation or unique_violation then
    return json_build_object('committed', false, 'refused', true);
end $$;

-- The topic that the latest decision left the learner on, or else that of their latest answer.
create function public.studymate_latest_topic(p_user_id text, p_course_id text) returns json
language sql stable set search_path = '' as $$
  select json_build_object('topic', coalesce(
    (select place ->> 'decided_topic' from public.studymate_enrolments
     where user_id = p_user_id and course_id = p_course_id),
    (select coalesce(next_topic, topic) from public.studymate_decisions
     where user_id = p_user_id and course_id = p_course_id order by created_at desc limit 1),
    (select topic from public.studymate_answers
     where user_id = p_user_id and course_id = p_course_id order by number desc limit 1)))
$$;

-- [[learner, problem's id, its prompt, their words]] for the answers that the tutor could not mark, oldest first.
create function public.studymate_unmarked(p_course_id text, p_user_ids jsonb) returns json
language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select array_to_json(array(
    select json_build_array(t.user_id, t.result #> '{problem,id}', t.result #> '{problem,prompt}',
                            studymate_private.placed(h.content, h.session_id, h.content))
    from jsonb_array_elements_text(p_user_ids) as learner
    join public.studymate_turns t on t.user_id = learner and t.course_id = p_course_id
    join public.chat_history h on h.id = t.message_id
    where t.result @> '{"unmarked": true, "problem": {}}' order by t.at))
$$;
call studymate_private.set_access(null, 'function', 'public.studymate_unmarked');

create function public.studymate_waiting_learners(p_course_id text default null) returns json
language sql stable set search_path = '' as $$
  select coalesce(json_agg(w order by course_id, user_id), '[]') from (
    select course_id, user_id, count(*) as messages from public.studymate_turns
    where result is null and (p_course_id is null or course_id = p_course_id) group by 1, 2
  ) w
$$;

call studymate_private.set_access('execute', 'function', 'studymate_private.last_answer');
call studymate_private.set_access(null, 'function',
  'public.studymate_load', 'public.studymate_begin_turn', 'public.studymate_commit',
  'public.studymate_latest_topic', 'public.studymate_waiting_learners', 'studymate_private.unread', 'studymate_private.unread_positions',
  'studymate_private.next_batch', 'studymate_private.lock_enrolment');
