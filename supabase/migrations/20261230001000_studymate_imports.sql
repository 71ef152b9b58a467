-- Imports of results, which can be listed, corrected and undone. Trusted callers only.

alter table public.studymate_answers add column import_id text collate "C", add column replaced jsonb;
comment on column public.studymate_answers.import_id is 'The import that added it.';
comment on column public.studymate_answers.replaced is 'For each later import that changed it, that import''s id and what it found.';

-- A row for each learner, so that it is exported and erased with them.
create table public.studymate_imports (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  id text collate "C" not null,
  name text not null,
  created_at timestamptz not null default now(),
  primary key (user_id, course_id, id)
);
alter table public.studymate_imports enable row level security;

-- {learner: [[key, its import's name, topic, item, correct, helped, seconds]]}
create function public.studymate_imported_answers(p_course_id text, p_user_ids jsonb) returns json
language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select coalesce(json_object_agg(learner, array(
    select json_build_array(a.key, i.name, topic, item, correct, helped, date_part('epoch', coalesce(misdated_as, at)))
    from public.studymate_answers a
    left join public.studymate_imports i on (i.user_id, i.course_id, i.id) = (learner, p_course_id, a.import_id)
    where a.user_id = learner and a.course_id = p_course_id and graded_by = 'import' and a.key is not null
    order by number)), '{}')
  from jsonb_array_elements_text(p_user_ids) as learner
$$;

-- What each import still holds of these learners, or of everyone, the latest first.
-- Answers that were imported before imports had names are listed together, as 'earlier'.
create function public.studymate_list_imports(p_course_id text, p_user_ids jsonb default null) returns json
language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  with imported as (
    select a.user_id, a.import_id, a.replaced from public.studymate_enrolments e
    join public.studymate_answers a using (user_id, course_id)
    where e.course_id = p_course_id and (p_user_ids is null or p_user_ids ? e.user_id) and a.graded_by = 'import'
  ), counted as (
    select user_id, coalesce(import_id, 'earlier') as id, count(*) as added, 0 as changed from imported group by 1, 2
    union all
    select user_id, was ->> 'import_id', 0, count(*) from imported, jsonb_array_elements(replaced) as was group by 1, 2
  )
  select coalesce(json_agg(each order by each.at desc nulls last), '[]') from (
    select c.id, coalesce(min(i.name), 'Earlier imports') as name, min(i.created_at) as at, sum(added) as added,
           sum(changed) as changed, array_agg(distinct c.user_id) as learners
    from counted c left join public.studymate_imports i on (i.user_id, i.course_id, i.id) = (c.user_id, p_course_id, c.id)
    group by c.id) each
$$;

-- Removes the answers that an import added for these learners, and puts back those that it changed.
create function public.studymate_undo_import(p_course_id text, p_import_id text, p_user_ids jsonb) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set jit = off as $$
declare
  learner text;
  change record;
  latest bigint;
begin
  for learner in
    select user_id from public.studymate_enrolments
    where course_id = p_course_id and user_id in (select jsonb_array_elements_text(p_user_ids)) order by user_id for update
  loop
    with removed as (
      delete from public.studymate_answers
      where user_id = learner and course_id = p_course_id and graded_by = 'import'
        and coalesce(import_id, 'earlier') = p_import_id returning number)
    delete from public.studymate_marks
    where user_id = learner and course_id = p_course_id and answer in (select number from removed);

    for change in
      select number, was, place::integer - 1 as place, place = jsonb_array_length(replaced) as is_latest
      from public.studymate_answers, jsonb_array_elements(replaced) with ordinality as changes (was, place)
      where user_id = learner and course_id = p_course_id and was ->> 'import_id' = p_import_id
    loop
      if change.is_latest then
        update public.studymate_answers a
        set (topic, item, correct, helped, at, multiple_choice, topic_size, mastery) = (
              select topic, item, correct, helped, at, multiple_choice, topic_size, mastery
              from jsonb_populate_record(a, change.was)),
            replaced = nullif(replaced - change.place, '[]')
        where user_id = learner and course_id = p_course_id and number = change.number;
      else
        -- A later import has changed it again. That stands, and would now be undone to what this one found.
        update public.studymate_answers
        set replaced = jsonb_set(replaced - change.place, array[change.place::text], change.was || jsonb_build_object(
          'import_id', replaced -> change.place + 1 -> 'import_id'))
        where user_id = learner and course_id = p_course_id and number = change.number;
      end if;
    end loop;
    delete from public.studymate_imports where user_id = learner and course_id = p_course_id and id = p_import_id;

    -- The last numbers may be given out again.
    latest := studymate_private.last_answer(learner, p_course_id);
    update public.studymate_marks set after_answer = latest
    where user_id = learner and course_id = p_course_id and after_answer > latest;
    update public.studymate_decisions set last_answer = latest
    where user_id = learner and course_id = p_course_id and last_answer > latest;
    perform studymate_private.imported_answers_changed(learner, p_course_id);

    -- Someone whom only this import brought, such as a mistyped id, leaves the course with it.
    delete from public.studymate_enrolments
    where user_id = learner and course_id = p_course_id and latest = 0 and session_id is null and not exists (
      select from public.studymate_marks where user_id = learner and course_id = p_course_id
      union all select from public.studymate_decisions where user_id = learner and course_id = p_course_id
      union all select from public.studymate_readings where user_id = learner and course_id = p_course_id
      union all select from public.studymate_materials where user_id = learner and course_id = p_course_id
      union all select from public.studymate_own_courses where user_id = learner and course_id = p_course_id);
  end loop;
  return '{}';
end $$;

-- A teacher's mark goes with its answer to another topic. Progress is rebuilt when the learner is next served.
create function studymate_private.imported_answers_changed(p_user_id text, p_course_id text) returns void
language plpgsql set search_path = '' as $$
begin
  update public.studymate_marks m set topic = a.topic from public.studymate_answers a
  where m.user_id = p_user_id and m.course_id = p_course_id
    and (a.user_id, a.course_id, a.number) = (m.user_id, m.course_id, m.answer) and a.topic <> m.topic;
  update public.studymate_enrolments set version = version + 1, stale = true
  where user_id = p_user_id and course_id = p_course_id;
end $$;

call studymate_private.set_access(null, 'table', 'public.studymate_imports');
call studymate_private.set_access(null, 'function',
  'public.studymate_imported_answers', 'public.studymate_list_imports', 'public.studymate_undo_import',
  'studymate_private.imported_answers_changed');

drop function public.studymate_publish_step;
drop function studymate_private.add_uploaded;

-- Stores one learner's uploaded answers, and returns how many were new. A change alters the answer with its key, and
-- anything else is skipped if its key is there already. p_mastery: {topic: its mastery setting}. p_import: {id, name}
create or replace function studymate_private.add_uploaded(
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
create or replace function public.studymate_publish_step(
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

-- Every table that holds something about a learner, parents first. In `owned`, $1 is the learner and $2
-- their conversations. A new table goes here, in a new migration: a test walks the catalogue to make sure.
-- The recall index is not here: it is derived, and triggers remove it with its messages.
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
    (16, 'studymate_concerns', 'user_id = $1', true),
    (17, 'studymate_grounds', 'user_id = $1', true),
    (18, 'studymate_own_courses', 'user_id = $1', true),
    (19, 'studymate_authors', 'user_id = $1', false),
    (20, 'studymate_class_members', 'user_id = $1', true),
    (21, 'studymate_class_teachers', 'user_id = $1', false),
    (22, 'studymate_people', 'user_id = $1', true),
    (23, 'studymate_aliases', 'user_id = $1', true),
    (24, 'studymate_listings', 'user_id = $1', true),
    (40, 'studymate_imports', 'user_id = $1', true),
    (41, 'studymate_usage', 'user_id = $1', true)
$$;

call studymate_private.set_access(null, 'function', 'public.studymate_publish_step', 'studymate_private.add_uploaded');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
