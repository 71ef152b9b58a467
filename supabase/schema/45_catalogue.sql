-- What the store knows of a course apart from its learners.

-- The topics' titles and mastery settings, as the latest saved version, or else the course's file, last gave them.
create table public.studymate_outlines (
  course_id text collate "C" primary key,
  digest text not null,
  titles jsonb not null,
  mastery jsonb,
  title text
);
alter table public.studymate_outlines enable row level security;
create policy of_visible_courses on public.studymate_outlines for select using (
  exists (select from public.studymate_enrolments e where e.course_id = studymate_outlines.course_id));

create function public.studymate_keep_outline(p_course_id text, p_outline jsonb) returns json
language sql set search_path = '' as $$
  insert into public.studymate_outlines
  values (p_course_id, p_outline ->> 'digest', p_outline -> 'titles', p_outline -> 'mastery', p_outline ->> 'title')
  on conflict (course_id) do update
  set digest = excluded.digest, titles = excluded.titles, mastery = excluded.mastery, title = excluded.title
  where studymate_outlines.digest not like 'saved %';
  select '{}'::json
$$;

create function public.studymate_course(p_course_id text) returns json
language sql stable set search_path = '' as $$
  select json_build_object(
    'has_learners', exists (select from public.studymate_enrolments where course_id = p_course_id),
    'titles', (select titles from public.studymate_outlines where course_id = p_course_id),
    'mastery', (select mastery from public.studymate_outlines where course_id = p_course_id))
$$;

call studymate_private.set_access('select', 'table', 'public.studymate_outlines');
call studymate_private.set_access('execute', 'function', 'public.studymate_course');
call studymate_private.set_access(null, 'function', 'public.studymate_keep_outline');
