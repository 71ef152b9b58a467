-- Keeping an erased learner erased, with no record of who they were.
--
-- A statement that is adding a learner's first rows is waited for, and its rows are erased with the rest.
-- A call of several statements is tied to the enrolment that it first found, and stops when that has gone.
-- A statement whose reply was lost is sent again only if no erasure since can have been this learner's.

-- Learners share 1,024 locks, so that one transaction can hold those of a whole school.
create function studymate_private.learner_lock(p_user_id text) returns bigint
language sql immutable set search_path = '' as $$
  select hashtextextended('studymate learners ' || (hashtextextended(p_user_id, 0) & 1023), 0)
$$;

-- Also holds the next erasure back until commit. Call it before locking any row of the learner's.
create function studymate_private.wait_for_erasure(p_user_id text) returns void
language sql set search_path = '' as $$
  select pg_advisory_xact_lock_shared(studymate_private.learner_lock(p_user_id))
$$;

-- p_enrolled is as studymate_load gave it, or null in a call that has yet to find an enrolment.
create function studymate_private.check_not_erased(p_user_id text, p_course_id text, p_enrolled text) returns void
language plpgsql set search_path = '' as $$
begin
  if p_enrolled is null then
    return;
  end if;
  perform from public.studymate_enrolments
  where user_id = p_user_id and course_id = p_course_id and extract(epoch from created_at) = p_enrolled::numeric
  for no key update;
  if not found then
    raise sqlstate 'PT404' using message = 'The learner was erased during this call, so nothing was stored';
  end if;
end $$;

-- studymate_load, for a call that goes on to write. A learner who has no enrolment is given one, for the call to be
-- tied to. Where p_session_id is given, that is only if the conversation is theirs.
create function public.studymate_enrol(
  p_user_id text, p_course_id text, p_topics jsonb default null, p_session_id text default null,
  p_key text default null, p_read_by text default null
) returns json language plpgsql set search_path = '' set enable_seqscan = off as $$
begin
  if not exists (select from public.studymate_enrolments where user_id = p_user_id and course_id = p_course_id) then
    perform studymate_private.wait_for_erasure(p_user_id);
    if p_session_id is null or studymate_private.may_read(p_session_id, p_user_id) then
      perform studymate_private.lock_enrolment(p_user_id, p_course_id, false);
    end if;
  end if;
  return public.studymate_load(p_user_id, p_course_id, p_topics, p_session_id, p_key, p_read_by);
end $$;

-- The seconds since anyone was last erased, and the age of the oldest thing that is held of this learner, or of
-- this conversation's. Either may be null.
create function studymate_private.recent_erasure(p_user_id text, p_session_id text) returns json
language plpgsql security definer set search_path = '' as $$
declare
  named text := studymate_private.acting_for(p_user_id);
  learner text := coalesce(named, (select user_id from public.chat_sessions where id = p_session_id));
begin
  perform studymate_private.wait_for_erasure(learner);
  return json_build_object(
    'erased_ago', extract(epoch from clock_timestamp() - (
      select max(created_at) from public.studymate_receipts where session_id is null and digest = 'erasure')),
    'held_for', extract(epoch from clock_timestamp() - least(
      (select created_at from public.chat_sessions where id = p_session_id and learner is null),
      (select min(created_at) from public.chat_sessions where user_id = learner),
      (select min(created_at) from public.studymate_enrolments where user_id = learner),
      (select min(created_at) from public.studymate_notes where user_id = learner))));
end $$;

create function public.studymate_recent_erasure(p_user_id text default null, p_session_id text default null)
returns json language sql set search_path = '' as $$
  select studymate_private.recent_erasure(p_user_id, p_session_id)
$$;

-- Everyone of whom anything is held.
create function public.studymate_known_learners() returns json
language plpgsql stable set search_path = '' set statement_timeout = '10min' as $$
declare
  learners json;
begin
  execute (
    select format('select array_to_json(array(%s))', string_agg(
      format('select distinct user_id collate "C" from public.%I where user_id is not null', name), ' union '))
    from studymate_private.learner_tables() where owned = 'user_id = $1'
  ) into learners;
  return learners;
end $$;

call studymate_private.set_access('execute', 'function',
  'public.studymate_recent_erasure', 'studymate_private.recent_erasure');
call studymate_private.set_access(null, 'function',
  'studymate_private.learner_lock', 'studymate_private.wait_for_erasure', 'studymate_private.check_not_erased',
  'public.studymate_enrol', 'public.studymate_known_learners');
