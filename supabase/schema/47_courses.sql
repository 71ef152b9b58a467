-- Saved courses.

-- Every saved version of every course. It holds answer keys, so of signed-in users only the course's teachers read it.
create table public.studymate_courses (
  course_id text collate "C" not null,
  version integer not null,
  title text not null,
  digest text not null,
  content json not null,
  saved_at timestamptz not null default now(),
  primary key (course_id, version)
);
comment on column public.studymate_courses.content is 'Not jsonb, which would reorder a problem''s mistakes.';
alter table public.studymate_courses enable row level security;
create policy teachers on public.studymate_courses for select
  using (course_id = any (array(select course_id from public.studymate_teachers)));

-- A course that was generated for one learner. Both texts are JSON, and are encrypted as their words are. `outline` has
-- the titles alone. No policy lets a signed-in user read it, since it is found only through the server.
create table public.studymate_own_courses (
  user_id text collate "C" not null,
  course_id text collate "C" not null unique,
  outline text not null,
  content text not null,
  primary key (user_id, course_id),
  foreign key (user_id, course_id) references public.studymate_enrolments on delete cascade
);
alter table public.studymate_own_courses enable row level security;
call studymate_private.set_access('select', 'table', 'public.studymate_own_courses');

-- Names one saved version. A saved course's outline has it as its digest, so every load of a record reports it.
create function studymate_private.edition(p_version integer, p_digest text) returns text
language sql immutable set search_path = '' as $$
  select 'saved ' || p_version || ' ' || p_digest
$$;

create function studymate_private.course_lock(p_course_id text) returns bigint
language sql immutable set search_path = '' as $$
  select hashtextextended('course ' || p_course_id, 0)
$$;

-- `saved` is that version, or else the latest, or null. Its content is left out if the caller has p_known_edition.
create function public.studymate_saved_course(
  p_course_id text, p_version bigint default null, p_known_edition text default null
) returns json language sql stable set search_path = '' as $$
  select json_build_object('known', public.studymate_course(p_course_id), 'saved', (
    select json_build_object(
      'version', version, 'edition', edition,
      'content', case when edition is distinct from p_known_edition then content::text end)
    from public.studymate_courses, studymate_private.edition(version, digest) as edition
    where course_id = p_course_id and version = coalesce(p_version, version)
    order by version desc limit 1),
    'own', (select o from public.studymate_own_courses o where course_id = p_course_id))
$$;

create function public.studymate_save_own_course(p_user_id text, p_course_id text, p_outline text, p_content text)
returns json language plpgsql set search_path = '' as $$
begin
  perform studymate_private.lock_enrolment(p_user_id, p_course_id, false);
  insert into public.studymate_own_courses values (p_user_id, p_course_id, p_outline, p_content) on conflict do nothing;
  return '{}'::json;
end $$;

-- The topics that an open course has gained for one learner, oldest first.
create function public.studymate_added_topics(p_user_id text, p_course_id text) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(
    select json_build_object('topic', topic, 'material', json_build_object('title', material -> 'title', 'aim', material -> 'aim'))
    from public.studymate_materials
    where user_id = p_user_id and course_id = p_course_id and material ->> 'added_at' is not null
    order by (material ->> 'added_at')::float8))
$$;
call studymate_private.set_access(null, 'function', 'public.studymate_save_own_course', 'public.studymate_added_topics');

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

-- The latest version of each course, or every version of one.
create function public.studymate_course_versions(p_course_id text default null) returns json
language sql stable set search_path = '' as $$
  select coalesce(json_agg(v order by id, version), '[]') from (
    select course_id as id, version, title, saved_at from public.studymate_courses c
    where course_id = p_course_id or (p_course_id is null and not exists (
      select from public.studymate_courses later where later.course_id = c.course_id and later.version > c.version))
  ) v
$$;

-- For each version in turn, its topics' ids, each with those that it replaces.
create function public.studymate_course_lineage(p_course_id text) returns json
language sql stable set search_path = '' set statement_timeout = '60s' as $$
  select array_to_json(array(
    select (select json_object_agg(topic ->> 'id', coalesce(topic -> 'replaces', '[]'))
            from json_array_elements(content -> 'topics') as topic)
    from public.studymate_courses where course_id = p_course_id order by version))
$$;

-- How many learners have worked on each topic, and how many have answered each of its problems.
create function public.studymate_course_use(p_course_id text) returns json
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

-- Files all that one learner did on a topic under another. Their progress is rebuilt when they are next served.
create function studymate_private.move_topic(p_user_id text, p_course_id text, p_old text, p_new text) returns void
language plpgsql set search_path = '' as $$
declare
  moved boolean;
  decisions bigint := (select coalesce(max(number), 0) from public.studymate_decisions
                       where user_id = p_user_id and course_id = p_course_id and topic = p_new);
begin
  update public.studymate_answers set topic = p_new, first_topic = coalesce(first_topic, topic)
  where user_id = p_user_id and course_id = p_course_id and topic = p_old;
  moved := found;
  update public.studymate_marks set topic = p_new, first_topic = coalesce(first_topic, topic)
  where user_id = p_user_id and course_id = p_course_id and topic = p_old;
  moved := moved or found;
  update public.studymate_decisions set topic = p_new, number = number + decisions, fingerprint = null
  where user_id = p_user_id and course_id = p_course_id and topic = p_old;

  -- Of these there is one for a topic, so where the new topic has its own, that stays.
  update public.studymate_progress set topic = p_new
  where user_id = p_user_id and course_id = p_course_id and topic = p_old and not exists (
    select from public.studymate_progress where user_id = p_user_id and course_id = p_course_id and topic = p_new);
  delete from public.studymate_progress where user_id = p_user_id and course_id = p_course_id and topic = p_old;
  update public.studymate_materials set topic = p_new
  where user_id = p_user_id and course_id = p_course_id and topic = p_old and not exists (
    select from public.studymate_materials where user_id = p_user_id and course_id = p_course_id and topic = p_new);
  update public.studymate_readings r set topic = p_new
  where user_id = p_user_id and course_id = p_course_id and topic = p_old and not exists (
    select from public.studymate_readings
    where user_id = p_user_id and course_id = p_course_id and topic = p_new and session_id = r.session_id);

  update public.studymate_enrolments
  set stale = stale or moved, place = place || (
    select coalesce(jsonb_object_agg(key, p_new), '{}') from jsonb_each_text(place)
    where key in ('topic', 'back_to') and value = p_old)
  where user_id = p_user_id and course_id = p_course_id
    and (moved or p_old in (place ->> 'topic', place ->> 'back_to'));
end $$;

-- Gives topics that have come back what one learner did on them. p_returns has `holders`, the topics that took it over;
-- and where it belongs, `by_first_topic` and else `by_problem`.
create function studymate_private.give_back(p_user_id text, p_course_id text, p_returns jsonb) returns void
language plpgsql set search_path = '' as $$
declare
  by_first_topic jsonb := p_returns -> 'by_first_topic';
  by_problem jsonb := p_returns -> 'by_problem';
begin
  update public.studymate_answers
  set topic = coalesce(by_first_topic ->> first_topic, by_problem ->> item), first_topic = coalesce(first_topic, topic)
  where user_id = p_user_id and course_id = p_course_id and p_returns -> 'holders' ? topic
    and (by_first_topic ? first_topic or by_problem ? item);
  update public.studymate_marks set topic = by_first_topic ->> first_topic
  where user_id = p_user_id and course_id = p_course_id and p_returns -> 'holders' ? topic and by_first_topic ? first_topic;
  -- A correction goes with its answer.
  update public.studymate_marks m set topic = a.topic, first_topic = a.first_topic from public.studymate_answers a
  where m.user_id = p_user_id and m.course_id = p_course_id
    and (a.user_id, a.course_id, a.number) = (m.user_id, m.course_id, m.answer) and a.topic <> m.topic;
  update public.studymate_enrolments
  set stale = version > 0 or stale,
      place = place || jsonb_strip_nulls(jsonb_build_object('topic', by_problem -> (place ->> 'problem')))
  where user_id = p_user_id and course_id = p_course_id;
end $$;

-- p_heirs: {former topic: the topic that replaces it}. Content that is the latest already keeps its version,
-- whatever was expected, so that a call whose reply was lost can be repeated.
create function public.studymate_save_course(
  p_course_id text, p_content text, p_outline jsonb, p_heirs jsonb, p_returns jsonb default null,
  p_expect_version bigint default null
) returns json language plpgsql set search_path = '' set statement_timeout = '10min' set jit = off as $$
declare
  content_digest text := encode(sha256(convert_to(p_content, 'UTF8')), 'hex');
  latest integer;
  latest_digest text;
  learner text;
begin
  perform pg_advisory_xact_lock(studymate_private.course_lock(studymate_private.check_id(p_course_id, 'course')));
  select version, digest into latest, latest_digest from public.studymate_courses
  where course_id = p_course_id order by version desc limit 1;
  latest := coalesce(latest, 0);
  if content_digest is distinct from latest_digest then
    if p_expect_version <> latest then
      raise sqlstate 'PT409' using message =
        'Someone has changed the course since you opened it, so nothing was saved. Open it, and make your change again.';
    end if;
    latest := latest + 1;
    insert into public.studymate_courses (course_id, version, title, digest, content)
    values (p_course_id, latest, p_content::json ->> 'title', content_digest, p_content::json);
  end if;

  if p_heirs <> '{}' or p_returns is not null then
    for learner in select user_id from public.studymate_enrolments where course_id = p_course_id order by 1 loop
      -- A turn that is under way on a former topic must not commit.
      update public.studymate_enrolments set version = version + 1
      where user_id = learner and course_id = p_course_id and (version > 0 or session_id is not null);
      if p_returns is not null then
        perform studymate_private.give_back(learner, p_course_id, p_returns);
      end if;
      perform studymate_private.move_topic(learner, p_course_id, key, value) from jsonb_each_text(p_heirs);
    end loop;
    insert into public.studymate_difficulties
    select course_id, version, p_heirs ->> topic, difficulty from public.studymate_difficulties
    where course_id = p_course_id and p_heirs ? topic order by topic on conflict do nothing;
  end if;

  insert into public.studymate_outlines
  values (p_course_id, studymate_private.edition(latest, content_digest), p_outline -> 'titles', p_outline -> 'mastery')
  on conflict (course_id) do update set digest = excluded.digest, titles = excluded.titles, mastery = excluded.mastery;
  return json_build_object('version', latest);
end $$;

call studymate_private.set_access('select', 'table', 'public.studymate_courses');
call studymate_private.set_access('execute', 'function',
  'studymate_private.edition', 'public.studymate_saved_course', 'public.studymate_course_versions');
call studymate_private.set_access(null, 'function',
  'public.studymate_course_use', 'studymate_private.move_topic');
call studymate_private.set_access(null, 'function',
  'public.studymate_course_lineage', 'studymate_private.course_lock', 'studymate_private.give_back',
  'public.studymate_save_course');
