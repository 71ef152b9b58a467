-- A course can be generated for one learner, and an open course can gain topics for one.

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
create trigger studymate_sealed_content before insert on public.studymate_own_courses for each row
  when ((true) and current_setting('row_security') = 'on') execute function studymate_private.demand_key(content);

alter table public.studymate_outlines add column title text;

-- `saved` is that version, or else the latest, or null. Its content is left out if the caller has p_known_edition.
create or replace function public.studymate_saved_course(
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

create or replace function public.studymate_keep_outline(p_course_id text, p_outline jsonb) returns json
language sql set search_path = '' as $$
  insert into public.studymate_outlines
  values (p_course_id, p_outline ->> 'digest', p_outline -> 'titles', p_outline -> 'mastery', p_outline ->> 'title')
  on conflict (course_id) do update
  set digest = excluded.digest, titles = excluded.titles, mastery = excluded.mastery, title = excluded.title
  where studymate_outlines.digest not like 'saved %';
  select '{}'::json
$$;

drop function public.studymate_profile;
-- A learner's notes, their standing in each course, and when they were last here before this visit.
-- For a context, which names its conversation, also the summaries that it may use and each course's last lesson.
create function public.studymate_profile(p_user_id text, p_now float8 default null, p_session_id text default null)
returns json language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off as $$
declare
  moment timestamptz := coalesce(to_timestamp(p_now), clock_timestamp());
  visit_began timestamptz := moment - interval '6 hours';
begin
  return json_build_object(
    'now', extract(epoch from moment),
    'notes', public.studymate_list_notes(p_user_id),
    'summaries', case when p_session_id is not null
      then studymate_private.summaries_for(p_user_id, p_session_id, visit_began) end,
    'last_visit', extract(epoch from greatest(
      (select max(latest.created_at) from public.chat_sessions s, lateral (
         select created_at from public.chat_history
         where session_id = s.id and role = 'user' and created_at < visit_began order by position desc limit 1) latest
       where s.user_id = p_user_id),
      (select max(latest.at) from public.studymate_enrolments e, lateral (
         select at from public.studymate_answers
         where user_id = e.user_id and course_id = e.course_id and at < visit_began order by number desc limit 1) latest
       where e.user_id = p_user_id))),
    'courses', array(
      select json_build_object(
        'course_id', e.course_id,
        'titles', (select titles from public.studymate_outlines where course_id = e.course_id),
        'title', coalesce(
          (select title from public.studymate_courses where course_id = e.course_id order by version desc limit 1),
          (select title from public.studymate_outlines where course_id = e.course_id)),
        'own', (select json_build_object('outline', outline) from public.studymate_own_courses
                where course_id = e.course_id and user_id = p_user_id),
        'added', public.studymate_added_topics(p_user_id, e.course_id),
        'topic', coalesce(e.place ->> 'topic', public.studymate_latest_topic(p_user_id, e.course_id) ->> 'topic'),
        'active_at', extract(epoch from e.created_at),
        'last_lesson', case when p_session_id is not null
          then studymate_private.last_lesson(p_user_id, e.course_id, visit_began) end,
        'states', (select json_object_agg(topic, state - 'questions') from public.studymate_progress
                   where not e.stale and user_id = e.user_id and course_id = e.course_id),
        'events', case when e.stale then public.studymate_events(e.course_id, jsonb_build_array(p_user_id)) -> 0 end)
      from public.studymate_enrolments e where e.user_id = p_user_id));
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_save_own_course', 'public.studymate_added_topics', 'public.studymate_profile');

-- Returns how many there were.
create or replace function studymate_private.remove_wordings(p_user_id text, p_course_id text, p_before timestamptz) returns bigint
language plpgsql set search_path = '' set enable_seqscan = off set jit = off as $$
declare
  labels jsonb := studymate_private.old_wordings(p_user_id, p_course_id, p_before);
begin
  -- What a model wrote for them may quote them too. A topic that was added stays, and is written again when it is reached.
  update public.studymate_materials set material = material - array['explanation', 'explained_again', 'problems', 'written_at']
  where user_id = p_user_id and course_id = p_course_id
    and (material ->> 'written_at')::float8 < case when labels = '{}' then extract(epoch from p_before) else 'infinity'::float8 end;
  if labels = '{}' and not found then
    return 0;
  end if;
  update public.studymate_enrolments set version = version + 1, stale = true
  where user_id = p_user_id and course_id = p_course_id;
  update public.studymate_progress set state = '{}' where user_id = p_user_id and course_id = p_course_id;
  update public.studymate_answers set misconception = labels ->> misconception
  where user_id = p_user_id and course_id = p_course_id and labels ? misconception;
  update public.studymate_marks set misconception = labels ->> misconception
  where user_id = p_user_id and course_id = p_course_id and labels ? misconception;
  update public.studymate_turns
  set result = jsonb_set(result, '{lesson,misconceptions}', to_jsonb(array(
    select coalesce(labels ->> wording, wording) from jsonb_array_elements_text(result #> '{lesson,misconceptions}') as wording)))
  where user_id = p_user_id and course_id = p_course_id
    and labels ?| array(select jsonb_array_elements_text(result #> '{lesson,misconceptions}'));
  -- Practice problems were written from them.
  update public.studymate_decisions set content = null, fingerprint = null
  where user_id = p_user_id and course_id = p_course_id and content is not null;
  return (select count(*) from jsonb_object_keys(labels));
end $$;

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
