-- An answer or a message that is dated in the future drags no later one with it.

alter table public.studymate_answers add column misdated_as timestamptz;
comment on column public.studymate_answers.misdated_as is 'The time that it came with, if a later event showed that to be in the future.';

-- Whether a time is further ahead than clocks differ. Such a time must not hold back what comes after it.
create function studymate_private.is_misdated(p_time timestamptz) returns boolean
language plpgsql set search_path = '' as $$
begin
  return p_time > clock_timestamp() + interval '1 minute';
end $$;

-- Moves whatever is dated after p_redating's `after` to its `to`.
create function studymate_private.redate(p_user_id text, p_course_id text, p_redating jsonb) returns void
language plpgsql set search_path = '' as $$
declare
  latest timestamptz := to_timestamp((p_redating ->> 'after')::float8);
  instead timestamptz := to_timestamp((p_redating ->> 'to')::float8);
begin
  update public.studymate_answers set at = instead, misdated_as = coalesce(misdated_as, at)
  where user_id = p_user_id and course_id = p_course_id and at > latest;
  update public.studymate_marks
  set at = case when at > latest then instead else at end,
      created_at = case when created_at > latest then instead else created_at end
  where user_id = p_user_id and course_id = p_course_id and greatest(at, created_at) > latest;
end $$;

call studymate_private.set_access(null, 'function', 'studymate_private.is_misdated', 'studymate_private.redate');

update public.chat_sessions set last_message_at = now(), updated_at = least(updated_at, now())
where last_message_at > now() + interval '1 minute';

-- What follows from a conversation's id, whoever inserts the row.
create or replace function studymate_private.complete_conversation() returns trigger
language plpgsql set search_path = '' as $$
begin
  if new.id <> old.id then
    raise sqlstate 'PT409' using message = 'A conversation cannot be renamed';
  end if;
  new.user_id := coalesce(studymate_private.course_learner(new.id), new.user_id);
  if studymate_private.is_misdated(new.last_message_at) then  -- An export or a dump of release 0.1.0 can hold one.
    new.last_message_at := clock_timestamp();
  end if;
  new.number := case when studymate_private.is_integer(new.id) then new.id::bigint end;
  return new;
end $$;

-- Direct inserts. The conversation stays locked until commit, so positions become visible in order.
create or replace function studymate_private.number_message() returns trigger
language plpgsql security definer set search_path = '' as $$
declare
  signed_in boolean := studymate_private.signed_in_user() is not null;
  conversation public.chat_sessions := studymate_private.lock_conversation(new.session_id, null, true);
  earlier public.chat_history;
begin
  perform studymate_private.check_message(new, conversation, signed_in);
  -- This also runs for an upsert that will find its row, which must stay where it is.
  select * into earlier from public.chat_history where id = new.id and session_id = new.session_id;
  if found then
    new.position := earlier.position;
    new.serial := earlier.serial;
    new.created_at := earlier.created_at;
    return new;
  end if;
  new.position := conversation.last_position + 1;
  new.serial := case when conversation.number is not null then nextval('public.studymate_message_serial') end;
  new.created_at := greatest(
    coalesce(case when not signed_in then studymate_private.check_time(new.created_at, 'created_at') end, clock_timestamp()),
    conversation.last_message_at + interval '1 microsecond');
  update public.chat_sessions
  set last_position = new.position, updated_at = clock_timestamp(),
      last_message_at = case when studymate_private.is_misdated(new.created_at) then last_message_at else new.created_at end
  where id = new.session_id;
  return new;
end $$;

-- What is left to read for a topic. p_read_by is 'key', 'nobody' only to count, or 'model'. 0.1.0 sends null for that.
create or replace function studymate_private.unread(
  p_user_id text, p_course_id text, p_topic text, p_session_id text, p_read_by text
) returns json language plpgsql stable set search_path = '' as $$
declare
  reading public.studymate_readings;
  model_position bigint;
  own_position bigint;
  for_model bigint[];
  for_reader bigint[];
begin
  if not studymate_private.may_read(p_session_id, p_user_id) then
    return null;
  end if;
  select * into reading from public.studymate_readings
  where user_id = p_user_id and course_id = p_course_id and topic = p_topic and session_id = p_session_id;
  -- A first reading goes back 40 messages.
  model_position := coalesce(reading.position, (
    select position from public.chat_history where session_id = p_session_id and role <> 'tool'
    order by position desc offset 40 limit 1), 0);
  for_model := studymate_private.unread_positions(p_session_id, model_position);
  if p_read_by = 'key' then
    own_position := coalesce(greatest(reading.key_position, reading.position), model_position);
    for_reader := studymate_private.unread_positions(p_session_id, own_position);
  else
    own_position := model_position;
    for_reader := for_model;
  end if;
  return json_build_object(
    'position', own_position, 'left', cardinality(for_reader),
    'model_position', model_position, 'pending', cardinality(for_model),
    'failures', coalesce(reading.failures, 0),
    'screening', studymate_private.screening(p_user_id, p_course_id, p_session_id),
    'last_position', (select last_position from public.chat_sessions where id = p_session_id),
    'recorded_until', case when cardinality(for_reader) > 0 then (
      select extract(epoch from max(at)) from (
        select * from public.studymate_answers where user_id = p_user_id and course_id = p_course_id
        order by number desc limit 200) latest
      where topic = p_topic and graded_by = 'app' and not studymate_private.is_misdated(at)) end,
    'messages', case when p_read_by = 'nobody' or cardinality(for_reader) = 0 then array[]::json[]
      else studymate_private.next_batch(
        p_session_id, for_reader, own_position, case p_read_by when 'key' then 1000 else 40 end) end);
end $$;

call studymate_private.suit_any_host();

notify pgrst, 'reload schema';
