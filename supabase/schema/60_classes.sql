-- Whole classes: reading their records, importing answers and storing fitted weights.
-- The reads run with the caller's rights, so a signed-in teacher gets their own course and no other.

-- [[learner, number of answers]]. Every figure about a course starts from this.
create function public.studymate_roster(p_course_id text, p_limit bigint default null) returns json
language sql stable set search_path = '' set statement_timeout = '60s' as $$
  select array_to_json(array(
    select json_build_array(user_id, studymate_private.last_answer(user_id, course_id))
    from public.studymate_enrolments
    where course_id = p_course_id and user_id not in (select studymate_private.trying(p_course_id))
    order by user_id limit p_limit))
$$;

-- Some learners' answers and marks. p_detail adds their decisions, the words that they typed and what they were asked.
-- p_wrong_words adds only the words of answers that were marked wrong, at first or since.
create function public.studymate_events(
  p_course_id text, p_user_ids jsonb, p_detail boolean default false, p_wrong_words boolean default false
) returns json language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select array_to_json(array(
    select json_build_object(
      'user_id', learner,
      'answers', array(
        select json_build_array(
          topic, item, correct, date_part('epoch', at), helped, multiple_choice, topic_size, misconception, graded_by, number,
          mastery, partly, gave_up, retry)
        from public.studymate_answers where user_id = learner and course_id = p_course_id order by number),
      'marks', array(
        select json_build_array(
          topic, kind, date_part('epoch', at), date_part('epoch', created_at), answer, misconception, made_by, why, key,
          after_answer, number, set_aside)
        from public.studymate_marks where user_id = learner and course_id = p_course_id order by number),
      'words', array(
        select json_build_array(a.number, case when h.content ^@ chr(1)
          then studymate_private.placed(h.content, h.session_id, left(h.content, 2000)) else left(h.content, 2000) end)
        from public.studymate_answers a join public.chat_history h on h.id = a.message_id
        where (p_detail or p_wrong_words) and a.user_id = learner and a.course_id = p_course_id
          and (p_detail or not a.correct or a.number = any (array(
            select answer from public.studymate_marks
            where user_id = learner and course_id = p_course_id and kind = 'wrong')))),
      -- Answers whose message has been edited or deleted. Only a key and a model mark messages.
      'changed', array(
        select number from public.studymate_answers
        where (p_detail or p_wrong_words) and user_id = learner and course_id = p_course_id
          and (reworded or message_id is null and graded_by in ('key', 'model'))),
      'askings', array(
        select json_build_array(a.number, a.asked, question.content, coalesce(question.metadata ? 'posed', false))
        from public.studymate_answers a left join lateral (
          -- The message that asked it: of the few before the answer, the latest that names it, or else the latest.
          select studymate_private.placed(q.content, q.session_id, q.content) as content, q.metadata
          from public.chat_history h, lateral (
            select * from public.chat_history e
            where e.session_id = h.session_id and e.position < h.position and e.role = 'assistant'
            order by e.position desc limit 5) q
          where a.asked is null and h.id = a.message_id
          order by (q.metadata ->> 'problem_id' = a.item) is true desc, q.position desc limit 1) question on true
        where p_detail and a.user_id = learner and a.course_id = p_course_id),
      'grounds', array(
        select json_build_array(g.number, g.model, case when p_detail then g.reasoning end, array(
          select studymate_private.placed(h.content, h.session_id, left(h.content, 2000))
          from public.chat_history h join public.chat_sessions s on s.id = h.session_id
          where p_detail and h.id = any (g.turns) and s.user_id = learner order by h.position))
        from public.studymate_grounds g
        where (p_detail or p_wrong_words) and g.user_id = learner and g.course_id = p_course_id),
      'decisions', array(
        select d from (
          select topic, action, next_topic, understanding, evidence, last_answer, reason, would_change, weights_version,
                 date_part('epoch', created_at) as at
          from public.studymate_decisions where p_detail and user_id = learner and course_id = p_course_id
          order by topic, number) d))
    from jsonb_array_elements_text(studymate_private.check_learners(p_user_ids)) as learner))
$$;

-- That version, or else the latest.
create function public.studymate_predictor(p_course_id text, p_version bigint default null) returns json
language sql stable set search_path = '' as $$
  select coalesce((
    select json_build_object('version', version, 'weights', weights, 'difficulties', (
      select json_object_agg(topic, difficulty) from public.studymate_difficulties d
      where d.course_id = w.course_id and d.version = w.version))
    from public.studymate_weights w where course_id = p_course_id and version = coalesce(p_version, version)
    order by version desc limit 1), '{}')
$$;

create function public.studymate_adopt_weights(
  p_course_id text, p_version bigint, p_weights jsonb, p_difficulties jsonb
) returns json language plpgsql set search_path = '' as $$
begin
  insert into public.studymate_weights (course_id, version, weights) values (p_course_id, p_version, p_weights)
  on conflict do nothing;
  if found then
    insert into public.studymate_difficulties select p_course_id, p_version, key, value from jsonb_each(p_difficulties);
  elsif p_weights <> (select weights from public.studymate_weights where course_id = p_course_id and version = p_version) then
    raise sqlstate 'PT409' using message = 'Other weights were adopted meanwhile. Fit again.';
  end if;
  return json_build_object('version', p_version);
end $$;

-- For changes that span conversations: waits for one with the same key, and returns its result if any.
create function studymate_private.earlier_bulk_result(p_key text) returns json
language plpgsql set search_path = '' as $$
begin
  perform pg_advisory_xact_lock(hashtextextended(p_key, 0));
  return (select result from public.studymate_receipts where session_id is null and key = p_key);
end $$;

create function studymate_private.keep_bulk_result(p_key text, p_result json) returns json
language sql set search_path = '' as $$
  insert into public.studymate_receipts (key, digest, result) values (p_key, '', p_result)
  on conflict (session_id, key) do update set result = excluded.result returning result
$$;

-- Long work is done in steps, each a transaction of its own, so that no lesson waits long for its locks.
-- A step adds to the totals in the work's receipt, which therefore stay right if a reply is lost.
create function studymate_private.step_is_over(p_began timestamptz) returns boolean
language sql set search_path = '' as $$
  select clock_timestamp() > p_began + interval '50 milliseconds'
$$;

-- p_learners: {learner: [[topic, item, correct, seconds or null, key, multiple_choice, topic_size, is_change, helped]]}
-- An import may begin by listing its learners, each with no answers, as piece -1. An erasure takes that row too,
-- so with p_listed nothing more is stored of them.
create function public.studymate_upload(p_import_id text, p_piece bigint, p_learners jsonb, p_listed boolean default false)
returns json language plpgsql set search_path = '' set enable_seqscan = off set jit = off as $$
begin
  perform studymate_private.wait_for_erasure(learner) from jsonb_object_keys(p_learners) as learner;
  if p_listed and exists (
    select from jsonb_object_keys(p_learners) as learner
    where (select true from public.studymate_uploads where import_id = p_import_id and user_id = learner and piece = -1) is null
  ) then
    raise sqlstate 'PT409' using message = 'A learner in the file was erased meanwhile, so nothing was imported';
  end if;
  insert into public.studymate_uploads (import_id, user_id, piece, answers)
  select p_import_id, key, p_piece, value from jsonb_each(p_learners) on conflict do nothing;
  return '{}';
end $$;

-- Also sweeps up after imports that were killed.
create function public.studymate_discard_upload(p_import_id text) returns json
language sql set search_path = '' as $$
  delete from public.studymate_uploads where import_id = p_import_id or created_at < now() - interval '1 day';
  select '{}'::json
$$;

-- Stores one learner's uploaded answers, and returns how many were new. A change alters the answer with its key, and
-- anything else is skipped if its key is there already. p_mastery: {topic: its mastery setting}. p_import: {id, name}
create function studymate_private.add_uploaded(
  p_user_id text, p_course_id text, p_answers jsonb, p_mastery jsonb, p_import jsonb
) returns bigint language plpgsql set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set jit = off as $$
declare
  latest bigint;
  added bigint;
  a jsonb;
  weights jsonb := jsonb_build_object(
    'weights', (select coalesce(max(version), 0) from public.studymate_weights where course_id = p_course_id));
begin
  perform studymate_private.lock_enrolment(p_user_id, p_course_id, false);
  for a in select jsonb_path_query(p_answers, 'strict $[*] ? (@[7] == true)') loop
    update public.studymate_answers
    set replaced = coalesce(replaced, '[]') || jsonb_build_object(
          'import_id', p_import -> 'id', 'topic', topic, 'item', item, 'correct', correct, 'helped', helped, 'at', at,
          'multiple_choice', multiple_choice, 'topic_size', topic_size, 'mastery', mastery),
        topic = a ->> 0, item = a ->> 1, correct = (a -> 2)::boolean, helped = (a -> 8)::boolean,
        at = coalesce(to_timestamp((a ->> 3)::float8), at), multiple_choice = (a -> 5)::boolean,
        topic_size = (a ->> 6)::integer, mastery = (p_mastery -> (a ->> 0)) || weights
    where user_id = p_user_id and course_id = p_course_id and key = a ->> 4;
  end loop;
  latest := studymate_private.last_answer(p_user_id, p_course_id);
  insert into public.studymate_answers (
    user_id, course_id, number, topic, item, correct, at, key, multiple_choice, topic_size, graded_by, mastery, helped, import_id)
  select p_user_id, p_course_id, latest + row_number() over (), n ->> 0, n ->> 1, (n -> 2)::boolean,
         coalesce(to_timestamp((n ->> 3)::float8), now()), n ->> 4, (n -> 5)::boolean, (n ->> 6)::integer, 'import',
         (p_mastery -> (n ->> 0)) || weights, coalesce((n -> 8)::boolean, false), p_import ->> 'id'
  from jsonb_array_elements(p_answers) as n
  where n -> 7 <> 'true' and (latest = 0 or (
    select true from public.studymate_answers where user_id = p_user_id and course_id = p_course_id and key = n ->> 4) is null);
  get diagnostics added = row_count;
  insert into public.studymate_imports (user_id, course_id, id, name)
  select p_user_id, p_course_id, p_import ->> 'id', p_import ->> 'name' where p_import is not null on conflict do nothing;
  perform studymate_private.imported_answers_changed(p_user_id, p_course_id);
  return added;
end $$;

-- Publishes the next of an upload's pieces. Returns the totals so far: {seen, added, is_done}.
-- It gives way to a lock that it meets, and is sent again, so that the learners it has locked do not wait with it.
create function public.studymate_publish_step(
  p_import_id text, p_course_id text, p_rows bigint, p_mastery jsonb default null, p_import jsonb default null
) returns json language plpgsql set search_path = '' set statement_timeout = '10min' set lock_timeout = '200ms'
set enable_seqscan = off set jit = off as $$
declare
  totals json := studymate_private.earlier_bulk_result(p_import_id);
  seen bigint := coalesce((totals ->> 'seen')::bigint, 0);
  added bigint := coalesce((totals ->> 'added')::bigint, 0);
  began timestamptz := clock_timestamp();
  waiting record;
  uploaded jsonb;
begin
  if totals is null then
    if p_rows <> (
      select coalesce(sum(jsonb_array_length(answers)), 0) from public.studymate_uploads where import_id = p_import_id
    ) then
      raise sqlstate 'PT409' using message =
        'Part of the upload is missing, so nothing was imported. Unless a learner in it has been erased, run it again.';
    end if;
  end if;
  for waiting in
    select user_id, piece from public.studymate_uploads where import_id = p_import_id order by user_id, piece limit 1000
  loop
    perform studymate_private.wait_for_erasure(waiting.user_id);
    delete from public.studymate_uploads
    where import_id = p_import_id and user_id = waiting.user_id and piece = waiting.piece returning answers into uploaded;
    continue when not found or uploaded = '[]';
    added := added + studymate_private.add_uploaded(waiting.user_id, p_course_id, uploaded, p_mastery, p_import);
    seen := seen + jsonb_array_length(uploaded);
    exit when studymate_private.step_is_over(began);
  end loop;
  return studymate_private.keep_bulk_result(p_import_id, json_build_object(
    'seen', seen, 'added', added,
    'is_done', not exists (select from public.studymate_uploads where import_id = p_import_id)));
end $$;

call studymate_private.set_access('execute', 'function',
  'public.studymate_roster', 'public.studymate_events', 'public.studymate_predictor');
call studymate_private.set_access(null, 'function',
  'public.studymate_adopt_weights', 'public.studymate_discard_upload',
  'studymate_private.earlier_bulk_result', 'studymate_private.keep_bulk_result');
call studymate_private.set_access(null, 'function',
  'public.studymate_upload', 'public.studymate_publish_step', 'studymate_private.add_uploaded',
  'studymate_private.step_is_over');
