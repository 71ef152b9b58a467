-- Classes within a course: their rosters, their teachers, and what a teacher's console reads.

-- A class is its name in a course. It exists while it has a learner or a teacher.
-- Nothing of a learner's record points here, so one who changes class keeps their progress.
create table public.studymate_class_members (
  user_id text not null,
  course_id text not null check (course_id <> ''),
  class_name text not null check (class_name <> ''),
  added_at timestamptz not null default now(),
  primary key (user_id, course_id)
);
create index studymate_members_by_class on public.studymate_class_members (course_id, class_name);

create table public.studymate_class_teachers (
  user_id text not null,
  course_id text not null check (course_id <> ''),
  class_name text not null check (class_name <> ''),
  may_erase boolean not null default false,
  primary key (user_id, course_id, class_name)
);
alter table public.studymate_teachers add column may_erase boolean not null default false;
comment on column public.studymate_teachers.may_erase is 'They may export and erase the learners whom they teach.';

alter table public.studymate_class_members enable row level security;
alter table public.studymate_class_teachers enable row level security;
create policy own on public.studymate_class_teachers for select
  using (user_id = (select studymate_private.signed_in_user()));
create policy readers on public.studymate_class_members for select using (
  user_id = (select studymate_private.signed_in_user())
  or course_id = any (array(select course_id from public.studymate_teachers))
  or course_id = any (array(select course_id from public.studymate_class_teachers))
    and (course_id, class_name) in (select course_id, class_name from public.studymate_class_teachers));

-- A teacher of a class reads what a teacher of its course does, but only of the learners on its roster.
-- Each table's one policy is replaced with a wider one, since Supabase's advisors warn of two.
do $$
declare
  own constant text := 'user_id = (select studymate_private.signed_in_user())';
  whole_course constant text := 'course_id = any (array(select course_id from public.studymate_teachers))';
  their_course constant text := 'course_id = any (array(select course_id from public.studymate_class_teachers))';
  rosters constant text := '
    from public.studymate_class_members m join public.studymate_class_teachers t using (course_id, class_name)';
  -- The first test is implied by the second. It lets an index find the rows.
  their_learners constant text := format(
    'user_id = any (array(select m.user_id %1$s)) and (user_id, course_id) in (select m.user_id, m.course_id %1$s)', rosters);
  t record;
begin
  for t in
    select unnest(names) as name, policy, array_to_string(readers, ' or ') as readers from (values
      (array['chat_sessions'], 'own_or_taught', array[own, whole_course, their_learners]),
      (array['studymate_enrolments', 'studymate_progress', 'studymate_answers', 'studymate_marks', 'studymate_decisions'],
       'readers', array[own, whole_course, their_learners]),
      (array['studymate_concerns', 'studymate_grounds'], 'readers', array[whole_course, their_learners]),
      (array['studymate_weights', 'studymate_difficulties'], 'readers', array[whole_course, their_course]),
      (array['studymate_courses'], 'teachers', array[whole_course, their_course])
    ) as kinds (names, policy, readers)
  loop
    execute format('drop policy if exists %I on public.%I', t.policy, t.name);
    execute format('create policy %I on public.%I for select using (%s)', t.policy, t.name, t.readers);
  end loop;
end $$;

-- The rosters of a course, as far as the caller may see them.
create function public.studymate_members(p_course_id text) returns json
language plpgsql stable set search_path = '' as $$
declare
  learners text[] := array(select user_id from public.studymate_class_members where course_id = p_course_id);
begin
  return array_to_json(array(
    select json_build_object('id', user_id, 'class_name', class_name, 'name', called, 'added_at', added_at)
    from studymate_private.names_in(p_course_id, learners)
    join public.studymate_class_members on user_id = learner and course_id = p_course_id order by user_id));
end $$;

-- p_people are as for studymate_list_people. Each leaves any other class of the course. With p_replace, whoever is not
-- among them leaves this one. Returns whether it was done: it is not unless the course has still listed just p_listed
-- people, since a list that is sent twice would otherwise make each new pupil twice.
create function public.studymate_set_members(
  p_course_id text, p_class_name text, p_people jsonb, p_replace boolean, p_listed bigint, p_teacher text default null
) returns json language plpgsql set search_path = '' set statement_timeout = '60s' as $$
declare
  learners text[] := array(select jsonb_array_elements(p_people) ->> 'user_id');
begin
  perform studymate_private.wait_for_erasure(learner) from unnest(learners) as learner;
  perform pg_advisory_xact_lock(hashtextextended('rosters ' || p_course_id, 0));
  if p_listed <> (select count(*) from public.studymate_listings where course_id = p_course_id) then
    return json_build_object('is_done', false);
  end if;
  perform public.studymate_list_people(p_course_id, p_people, p_teacher);
  delete from public.studymate_class_members
  where p_replace and course_id = p_course_id and class_name = p_class_name and user_id not in (select unnest(learners));
  insert into public.studymate_class_members (user_id, course_id, class_name)
  select unnest(learners), p_course_id, studymate_private.check_id(p_class_name, 'class')
  on conflict (user_id, course_id) do update set class_name = excluded.class_name;
  return json_build_object('is_done', true);
end $$;

create function public.studymate_remove_member(p_course_id text, p_class_name text, p_user_id text) returns json
language sql set search_path = '' as $$
  delete from public.studymate_class_members where user_id = p_user_id and course_id = p_course_id and class_name = p_class_name;
  select '{}'::json
$$;

create function public.studymate_remove_class(p_course_id text, p_class_name text) returns json
language sql set search_path = '' as $$
  delete from public.studymate_class_members where course_id = p_course_id and class_name = p_class_name;
  delete from public.studymate_class_teachers where course_id = p_course_id and class_name = p_class_name;
  select '{}'::json
$$;

-- Who teaches what: of one teacher, or of one course. class_name is null for a teacher of the whole course.
create function public.studymate_posts(p_user_id text default null, p_course_id text default null) returns json
language sql stable set search_path = '' as $$
  select coalesce(json_agg(p order by course_id, class_name nulls first, user_id), '[]') from (
    select user_id, course_id, null as class_name, may_erase from public.studymate_teachers
    union all
    select user_id, course_id, class_name, may_erase from public.studymate_class_teachers) p
  where user_id = p_user_id or course_id = p_course_id
$$;

-- Of the whole course, or of one class. A null p_may_erase leaves that right as it is.
create function public.studymate_set_teacher(
  p_user_id text, p_course_id text, p_teaches boolean, p_class_name text default null, p_may_erase boolean default null
) returns json language plpgsql set search_path = '' as $$
begin
  if p_class_name is null and p_teaches then
    insert into public.studymate_teachers as t values (p_user_id, p_course_id, coalesce(p_may_erase, false))
    on conflict (user_id, course_id) do update set may_erase = coalesce(p_may_erase, t.may_erase);
  elsif p_class_name is null then
    delete from public.studymate_teachers where user_id = p_user_id and course_id = p_course_id;
  elsif p_teaches then
    insert into public.studymate_class_teachers as t
    values (p_user_id, p_course_id, p_class_name, coalesce(p_may_erase, false))
    on conflict (user_id, course_id, class_name) do update set may_erase = coalesce(p_may_erase, t.may_erase);
  else
    delete from public.studymate_class_teachers
    where user_id = p_user_id and course_id = p_course_id and class_name = p_class_name;
  end if;
  return json_build_object('teachers', array(
    select user_id from public.studymate_teachers where course_id = p_course_id and p_class_name is null
    union all
    select user_id from public.studymate_class_teachers where course_id = p_course_id and class_name = p_class_name
    order by 1));
end $$;

-- Where a learner has a record or a place on a roster. `is_own` marks a course that was generated for them.
create function public.studymate_places(p_user_id text) returns json
language sql stable set search_path = '' as $$
  select coalesce(json_agg(p order by course_id), '[]') from (
    select course_id, m.class_name,
           course_id in (select o.course_id from public.studymate_own_courses o where o.user_id = p_user_id) as is_own
    from (select course_id from public.studymate_enrolments where user_id = p_user_id) e
    full join (select * from public.studymate_class_members where user_id = p_user_id) m using (course_id)) p
$$;

-- The latest messages of each learner's conversation with the tutor, and the topic that they are on.
create function public.studymate_transcripts(
  p_course_id text, p_user_ids jsonb, p_limit bigint, p_role text default null, p_before bigint default null
) returns json language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select array_to_json(array(
    select json_build_object(
      'user_id', e.user_id, 'session_id', e.session_id, 'topic', coalesce(e.place ->> 'sent_to', e.place ->> 'topic'),
      'messages', array(
        select m from (
          select h.id, h.position, h.role, h.content, h.metadata, h.created_at, h.serial,
                 (select date_part('epoch', t.at) from public.studymate_turns t where t.message_id = h.id) as said_at,
                 (select a.number from public.studymate_answers a
                  where a.message_id = h.id and a.course_id = p_course_id) as answer
          from public.chat_history h
          where h.session_id = e.session_id and h.position < coalesce(p_before, 9223372036854775807)
            and h.role in ('user', 'assistant') and h.role = coalesce(p_role, h.role)
          order by h.position desc limit p_limit) m
        order by m.position))
    from jsonb_array_elements_text(p_user_ids) as learner
    join public.studymate_enrolments e on e.user_id = learner and e.course_id = p_course_id))
$$;

call studymate_private.set_access('select', 'table', 'public.studymate_class_members', 'public.studymate_class_teachers');
call studymate_private.set_access('execute', 'function', 'public.studymate_members');
call studymate_private.set_access(null, 'function',
  'public.studymate_set_members', 'public.studymate_remove_class', 'public.studymate_posts', 'public.studymate_set_teacher',
  'public.studymate_places', 'public.studymate_transcripts', 'public.studymate_remove_member');
