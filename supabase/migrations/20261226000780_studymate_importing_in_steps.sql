-- An import is published in short steps, so that lessons go on. It can say which answers were helped.

drop function public.studymate_upload;

create or replace function studymate_private.keep_bulk_result(p_key text, p_result json) returns json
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

-- p_learners: {learner: [[topic, item, correct, seconds or null, key, multiple_choice, topic_size, another key or null,
-- helped]]}
-- An import may begin by listing its learners, each with no answers, as piece -1. An erasure takes that row too,
-- so with p_listed nothing more is stored of them.
create or replace function public.studymate_upload(p_import_id text, p_piece bigint, p_learners jsonb, p_listed boolean default false)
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

-- Adds one learner's uploaded answers, and returns how many were new. Those with either key there already are skipped.
-- Progress is rebuilt when the learner is next served. p_mastery: {topic: its mastery setting}
create function studymate_private.add_uploaded(p_user_id text, p_course_id text, p_answers jsonb, p_mastery jsonb)
returns bigint language plpgsql set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set jit = off as $$
declare
  latest bigint;
  added bigint;
  weights jsonb := jsonb_build_object(
    'weights', (select coalesce(max(version), 0) from public.studymate_weights where course_id = p_course_id));
begin
  perform studymate_private.lock_enrolment(p_user_id, p_course_id, false);
  latest := studymate_private.last_answer(p_user_id, p_course_id);
  insert into public.studymate_answers
    (user_id, course_id, number, topic, item, correct, at, key, multiple_choice, topic_size, graded_by, mastery, helped)
  select p_user_id, p_course_id, latest + row_number() over (), a ->> 0, a ->> 1, (a -> 2)::boolean,
         coalesce(to_timestamp((a ->> 3)::float8), now()), a ->> 4, (a -> 5)::boolean, (a ->> 6)::integer, 'import',
         (p_mastery -> (a ->> 0)) || weights, coalesce((a -> 8)::boolean, false)
  from jsonb_array_elements(p_answers) as a
  where latest = 0 or coalesce(
    (select true from public.studymate_answers where user_id = p_user_id and course_id = p_course_id and key = a ->> 4),
    (select true from public.studymate_answers where user_id = p_user_id and course_id = p_course_id and key = a ->> 7)
  ) is null;
  get diagnostics added = row_count;
  update public.studymate_enrolments set version = version + 1, stale = true
  where added > 0 and user_id = p_user_id and course_id = p_course_id;
  return added;
end $$;

-- Publishes the next of an upload's pieces. Returns the totals so far: {seen, added, is_done}.
-- It gives way to a lock that it meets, and is sent again, so that the learners it has locked do not wait with it.
create function public.studymate_publish_step(
  p_import_id text, p_course_id text, p_rows bigint, p_mastery jsonb default null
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
    added := added + studymate_private.add_uploaded(waiting.user_id, p_course_id, uploaded, p_mastery);
    seen := seen + jsonb_array_length(uploaded);
    exit when studymate_private.step_is_over(began);
  end loop;
  return studymate_private.keep_bulk_result(p_import_id, json_build_object(
    'seen', seen, 'added', added,
    'is_done', not exists (select from public.studymate_uploads where import_id = p_import_id)));
end $$;

-- Every step in one transaction, as release 0.1.0 asks for it.
create or replace function public.studymate_publish_upload(
  p_import_id text, p_course_id text, p_rows bigint, p_mastery jsonb default null
) returns json language plpgsql set search_path = '' set statement_timeout = '10min' as $$
declare
  totals json;
begin
  loop
    totals := public.studymate_publish_step(p_import_id, p_course_id, p_rows, p_mastery);
    exit when (totals ->> 'is_done')::boolean;
  end loop;
  perform public.studymate_discard_upload(p_import_id);
  return totals;
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_upload', 'public.studymate_publish_step', 'studymate_private.add_uploaded',
  'studymate_private.step_is_over');
call studymate_private.suit_any_host();

notify pgrst, 'reload schema';
