-- An uploaded answer may say, in a ninth element, that it was a retry or followed a hint.

create or replace function public.studymate_publish_upload(
  p_import_id text, p_course_id text, p_rows bigint, p_mastery jsonb default null
) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set jit = off as $$
declare
  result json := studymate_private.earlier_bulk_result(p_import_id);
  upload record;
  latest bigint;
  inserted bigint;
  added bigint := 0;
  seen bigint := 0;
  weights jsonb := jsonb_build_object(
    'weights', (select coalesce(max(version), 0) from public.studymate_weights where course_id = p_course_id));
begin
  if result is not null then
    return result;
  end if;
  for upload in select * from public.studymate_uploads where import_id = p_import_id order by user_id, piece loop
    insert into public.studymate_enrolments as e (user_id, course_id, version, stale)
    values (studymate_private.check_id(upload.user_id, 'learner'), p_course_id, 1, true)
    on conflict (user_id, course_id) do update set version = e.version + 1, stale = true;
    latest := studymate_private.last_answer(upload.user_id, p_course_id);
    insert into public.studymate_answers
      (user_id, course_id, number, topic, item, correct, at, key, multiple_choice, topic_size, graded_by, mastery, helped)
    select upload.user_id, p_course_id, latest + row_number() over (), a ->> 0, a ->> 1, (a -> 2)::boolean,
           coalesce(to_timestamp((a ->> 3)::float8), now()), a ->> 4, (a -> 5)::boolean, (a ->> 6)::integer, 'import',
           (p_mastery -> (a ->> 0)) || weights, coalesce((a -> 8)::boolean, false)
    from jsonb_array_elements(upload.answers) as a
    where latest = 0 or coalesce(
      (select true from public.studymate_answers where user_id = upload.user_id and course_id = p_course_id and key = a ->> 4),
      (select true from public.studymate_answers where user_id = upload.user_id and course_id = p_course_id and key = a ->> 7)
    ) is null;
    get diagnostics inserted = row_count;
    added := added + inserted;
    seen := seen + jsonb_array_length(upload.answers);
  end loop;
  if seen <> p_rows then
    raise sqlstate 'PT409' using message = 'Part of the upload is missing, so nothing was imported. Run it again.';
  end if;
  perform public.studymate_discard_upload(p_import_id);
  return studymate_private.keep_bulk_result(p_import_id, json_build_object('added', added));
end $$;

call studymate_private.suit_any_host();

notify pgrst, 'reload schema';
