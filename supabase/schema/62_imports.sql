-- Imports of results, which can be listed, corrected and undone. Trusted callers only.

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
