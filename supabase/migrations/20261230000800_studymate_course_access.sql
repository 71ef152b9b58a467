-- Who may take a course, and who may start one.

create table public.studymate_course_access (
  course_id text primary key check (course_id <> ''),
  is_open_to_all boolean,
  is_archived boolean not null default false
);
comment on column public.studymate_course_access.is_open_to_all is
  'Null, like no row, means that it is open to all until it has a class.';
alter table public.studymate_course_access enable row level security;

-- A course that loses its last class must not fall open to everyone.
create function studymate_private.keep_course_closed() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  insert into public.studymate_course_access as a (course_id, is_open_to_all)
  select distinct course_id, false from leavers order by course_id
  on conflict (course_id) do update set is_open_to_all = false where a.is_open_to_all is null;
  return null;
end $$;
create trigger studymate_keep_course_closed after delete on public.studymate_class_members
  referencing old table as leavers for each statement execute function studymate_private.keep_course_closed();

-- A null leaves that setting as it is.
create function public.studymate_set_course_access(
  p_course_id text, p_is_open_to_all boolean default null, p_is_archived boolean default null
) returns json language sql set search_path = '' as $$
  insert into public.studymate_course_access as a values (p_course_id, p_is_open_to_all, coalesce(p_is_archived, false))
  on conflict (course_id) do update
  set is_open_to_all = coalesce(p_is_open_to_all, a.is_open_to_all), is_archived = coalesce(p_is_archived, a.is_archived);
  select '{}'::json
$$;

-- {course: who may take it, and what this user is to it}, for each of the courses in the list.
create function public.studymate_admissions(p_course_ids jsonb, p_user_id text default null) returns json
language plpgsql stable set search_path = '' as $$
begin
  return (
    select coalesce(json_object_agg(id, json_build_object(
      'is_open_to_all', coalesce(a.is_open_to_all, not has_classes),
      'is_archived', coalesce(a.is_archived, false),
      'has_classes', has_classes,
      'is_member', exists (select from public.studymate_class_members where user_id = p_user_id and course_id = id),
      'is_teacher', studymate_private.holds_post(p_user_id, id))), '{}')
    from jsonb_array_elements_text(p_course_ids) as id
    left join public.studymate_course_access a on a.course_id = id,
    lateral (select exists (select from public.studymate_class_members where course_id = id)
                 or exists (select from public.studymate_class_teachers where course_id = id)) as classes (has_classes));
end $$;

create function studymate_private.holds_post(p_user_id text, p_course_id text) returns boolean
language sql stable set search_path = '' as $$
  select exists (select from public.studymate_teachers where user_id = p_user_id and course_id = p_course_id)
    or exists (select from public.studymate_class_teachers where user_id = p_user_id and course_id = p_course_id)
$$;

-- Teachers whom the operator has named with no course. They may start their own.
create table public.studymate_authors (
  user_id text primary key,
  may_erase boolean not null default false
);
comment on column public.studymate_authors.may_erase is 'They get that right in each course that they start.';
alter table public.studymate_authors enable row level security;

-- A null p_may_erase leaves that right as it is.
create function public.studymate_set_author(p_user_id text, p_is_author boolean, p_may_erase boolean default null)
returns json language plpgsql set search_path = '' as $$
begin
  if p_is_author then
    insert into public.studymate_authors as a values (p_user_id, coalesce(p_may_erase, false))
    on conflict (user_id) do update set may_erase = coalesce(p_may_erase, a.may_erase);
  else
    delete from public.studymate_authors where user_id = p_user_id;
  end if;
  return json_build_object('authors', array(select user_id from public.studymate_authors order by 1));
end $$;

-- A list of that one author, or an empty one.
create function public.studymate_author(p_user_id text) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(select a from public.studymate_authors a where user_id = p_user_id))
$$;

call studymate_private.set_access(null, 'table', 'public.studymate_course_access', 'public.studymate_authors');
call studymate_private.set_access(null, 'function',
  'studymate_private.keep_course_closed', 'public.studymate_set_course_access', 'public.studymate_admissions',
  'studymate_private.holds_post', 'public.studymate_set_author', 'public.studymate_author');

alter table public.studymate_enrolments add column is_trial boolean not null default false;
comment on column public.studymate_enrolments.is_trial is 'They taught the course when they began it.';
update public.studymate_enrolments set is_trial = true where (user_id, course_id) in (
  select user_id, course_id from public.studymate_teachers
  union select user_id, course_id from public.studymate_class_teachers
  except select user_id, course_id from public.studymate_class_members);

-- Those who have only tried a course, and are in none of its figures: its teachers, past and present, unless they are
-- on a roster. It has its owner's rights, since a signed-in teacher cannot read who their colleagues are.
create function studymate_private.trying(p_course_id text) returns setof text
language plpgsql stable security definer set search_path = '' as $$
declare
  caller text := studymate_private.signed_in_user();
begin
  if caller is null or studymate_private.holds_post(caller, p_course_id) then
    return query
      select user_id from public.studymate_teachers where course_id = p_course_id
      union select user_id from public.studymate_class_teachers where course_id = p_course_id
      union select user_id collate "default" from public.studymate_enrolments where course_id = p_course_id and is_trial
      except select user_id from public.studymate_class_members where course_id = p_course_id;
  end if;
end $$;
call studymate_private.set_access('execute', 'function', 'studymate_private.trying');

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

-- [[learner, number of answers]]. Every figure about a course starts from this.
create or replace function public.studymate_roster(p_course_id text, p_limit bigint default null) returns json
language sql stable set search_path = '' set statement_timeout = '60s' as $$
  select array_to_json(array(
    select json_build_array(user_id, studymate_private.last_answer(user_id, course_id))
    from public.studymate_enrolments
    where course_id = p_course_id and user_id not in (select studymate_private.trying(p_course_id))
    order by user_id limit p_limit))
$$;

-- How many learners have worked on each topic, and how many have answered each of its problems.
create or replace function public.studymate_course_use(p_course_id text) returns json
language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  with work as (
    select e.user_id, w.topic, w.item from public.studymate_enrolments e, lateral (
      select topic, item from public.studymate_answers where user_id = e.user_id and course_id = p_course_id
      union
      select topic, null from public.studymate_marks where user_id = e.user_id and course_id = p_course_id) w
    where e.course_id = p_course_id and e.user_id not in (select studymate_private.trying(p_course_id))
  ), problems as (
    select topic, json_object_agg(item, learners) as problems
    from (select topic, item, count(*) as learners from work where item is not null group by 1, 2) p group by 1
  )
  select coalesce(json_object_agg(topic, json_build_object('learners', learners, 'problems', coalesce(problems, '{}'))), '{}')
  from (select topic, count(distinct user_id) as learners from work group by 1) t left join problems using (topic)
$$;

-- What a model has written for these learners, where that includes problems.
create function public.studymate_written(p_course_id text, p_user_ids jsonb) returns json
language sql stable set search_path = '' set statement_timeout = '60s' as $$
  select array_to_json(array(
    select json_build_object('user_id', user_id, 'topic', topic,
                             'material', material - array['explanation', 'simpler', 'explained_again'])
    from public.studymate_materials
    where user_id = any (array(select jsonb_array_elements_text(p_user_ids))) and course_id = p_course_id
      and material -> 'problems' <> '[]'
    order by user_id, topic))
$$;
call studymate_private.set_access(null, 'function', 'public.studymate_written');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
