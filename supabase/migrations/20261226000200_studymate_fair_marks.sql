-- An answer keeps its question's wording and its mastery rule. Marks can regrade, and record pleas for help.

alter table public.studymate_answers add column mastery jsonb, add column asked text;
comment on column public.studymate_answers.mastery is 'The mastery setting then in force; null for the default rule.';
comment on column public.studymate_answers.asked is 'A problem of the course, as it was worded then.';

alter table public.studymate_marks
  add column set_aside boolean,
  drop constraint studymate_marks_kind_check,
  add constraint studymate_marks_kind_check
    check (kind in ('right', 'wrong', 'close', 'mastered', 'open', 'read', 'hint', 'skip', 'dispute'));
comment on column public.studymate_marks.set_aside is 'The answer was a retry that a false mark forced, and does not count.';

alter table public.studymate_outlines add column mastery jsonb;

create or replace function public.studymate_keep_outline(p_course_id text, p_outline jsonb) returns json
language sql set search_path = '' as $$
  insert into public.studymate_outlines
  values (p_course_id, p_outline ->> 'digest', p_outline -> 'titles', p_outline -> 'mastery')
  on conflict (course_id) do update set digest = excluded.digest, titles = excluded.titles, mastery = excluded.mastery;
  select '{}'::json
$$;

create or replace function public.studymate_course(p_course_id text) returns json
language sql stable set search_path = '' as $$
  select json_build_object(
    'has_learners', exists (select from public.studymate_enrolments where course_id = p_course_id),
    'titles', (select titles from public.studymate_outlines where course_id = p_course_id),
    'mastery', (select mastery from public.studymate_outlines where course_id = p_course_id))
$$;

-- These gain an optional argument, so calls from 0.1.0 still find them.
drop function public.studymate_events, public.studymate_predictor, public.studymate_publish_upload;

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
          mastery)
        from public.studymate_answers where user_id = learner and course_id = p_course_id order by number),
      'marks', array(
        select json_build_array(
          topic, kind, date_part('epoch', at), date_part('epoch', created_at), answer, misconception, made_by, why, key,
          after_answer, number, set_aside)
        from public.studymate_marks where user_id = learner and course_id = p_course_id order by number),
      'words', array(
        select json_build_array(a.number, left(h.content, 2000))
        from public.studymate_answers a join public.chat_history h on h.id = a.message_id
        where (p_detail or p_wrong_words) and a.user_id = learner and a.course_id = p_course_id
          and (p_detail or not a.correct or a.number = any (array(
            select answer from public.studymate_marks
            where user_id = learner and course_id = p_course_id and kind = 'wrong')))),
      'askings', array(
        select json_build_array(a.number, a.asked, question.content, coalesce(question.metadata ? 'posed', false))
        from public.studymate_answers a left join lateral (
          -- The message that asked it: of the few before the answer, the latest that names it, or else the latest.
          select q.content, q.metadata from public.chat_history h, lateral (
            select * from public.chat_history e
            where e.session_id = h.session_id and e.position < h.position and e.role = 'assistant'
            order by e.position desc limit 5) q
          where a.asked is null and h.id = a.message_id
          order by (q.metadata ->> 'problem_id' = a.item) is true desc, q.position desc limit 1) question on true
        where p_detail and a.user_id = learner and a.course_id = p_course_id),
      'decisions', array(
        select d from (
          select topic, action, next_topic, understanding, evidence, last_answer, reason, would_change, weights_version,
                 date_part('epoch', created_at) as at
          from public.studymate_decisions where p_detail and user_id = learner and course_id = p_course_id
          order by topic, number) d))
    from jsonb_array_elements_text(p_user_ids) as learner))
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

-- Answers with either key there already are skipped. Progress is rebuilt when each learner is next served.
-- p_mastery: {topic: its mastery setting}
create function public.studymate_publish_upload(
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
      (user_id, course_id, number, topic, item, correct, at, key, multiple_choice, topic_size, graded_by, mastery)
    select upload.user_id, p_course_id, latest + row_number() over (), a ->> 0, a ->> 1, (a -> 2)::boolean,
           coalesce(to_timestamp((a ->> 3)::float8), now()), a ->> 4, (a -> 5)::boolean, (a ->> 6)::integer, 'import',
           (p_mastery -> (a ->> 0)) || weights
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

call studymate_private.set_access('execute', 'function', 'public.studymate_events', 'public.studymate_predictor');
call studymate_private.set_access(null, 'function', 'public.studymate_publish_upload');

notify pgrst, 'reload schema';
