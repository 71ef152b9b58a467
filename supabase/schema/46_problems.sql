-- The problems of each version of a course that has been taught, saved or not. With them, any worker can mark an answer
-- against the question that the learner was shown. It holds answer keys.
create table public.studymate_problems (
  course_id text collate "C" not null,
  digest text collate "C" not null,
  topic text collate "C" not null,
  problems json not null,
  kept_at timestamptz not null default now(),
  primary key (course_id, digest, topic)
);
alter table public.studymate_problems enable row level security;

-- p_course is the course as JSON text, since jsonb would reorder a problem's mistakes.
create function public.studymate_keep_problems(p_course_id text, p_digest text, p_course text) returns json
language sql set search_path = '' as $$
  insert into public.studymate_problems (course_id, digest, topic, problems)
  select p_course_id, p_digest, topic ->> 'id', coalesce(topic -> 'problems', '[]')
  from json_array_elements(p_course::json -> 'topics') as topic
  on conflict do nothing;
  select '{}'::json
$$;

-- Newest first, as JSON text: the problems that other versions have on these topics, and version p_digest lacks.
create function public.studymate_other_problems(p_course_id text, p_digest text, p_topics jsonb) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(
    select problem::text from public.studymate_problems, json_array_elements(problems) as problem
    where course_id = p_course_id and p_topics ? topic
    group by 1 having not bool_or(digest = p_digest) order by max(kept_at) desc))
$$;

call studymate_private.set_access(null, 'table', 'public.studymate_problems');
call studymate_private.set_access(null, 'function', 'public.studymate_keep_problems', 'public.studymate_other_problems');
