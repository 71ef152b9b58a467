-- Conversations and messages.

create function studymate_private.course_learner(p_session_id text) returns text
language sql immutable set search_path = ''
return case when starts_with(p_session_id, 'course_') then nullif(substr(p_session_id, 8), '') end;

-- Each conversation's owner, title and times, and how much of a fork is a copy.
create table public.chat_sessions (
  id text primary key,
  user_id text,
  title text,
  course_id text,
  last_position bigint not null default 0,
  last_message_at timestamptz,
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  number bigint,
  copied_until bigint,
  is_encrypted boolean,
  is_self_taught boolean
) with (fillfactor = 70);  -- Every append updates its row; spare room keeps that off the indexes.
comment on column public.chat_sessions.course_id is 'Set on the conversation that the tutor keeps for one course.';
comment on column public.chat_sessions.copied_until is 'In a fork, the messages up to this position are copies.';
comment on column public.chat_sessions.is_encrypted is 'An encrypted message has been appended, so no plain one may be.';
comment on column public.chat_sessions.is_self_taught is
  'The learner has written on the tutor''s side, and so could have set their own questions. Nothing in it is graded.';
create index studymate_sessions_by_user on public.chat_sessions (user_id);
create index studymate_sessions_by_course on public.chat_sessions (course_id) where course_id is not null;
create unique index studymate_sessions_by_number on public.chat_sessions (number) where number is not null;

create table public.chat_history (
  id uuid primary key default gen_random_uuid(),
  session_id text not null,
  role text not null,
  content text not null,
  metadata jsonb,
  created_at timestamptz not null default now(),
  position bigint not null,
  serial bigint,
  item text
);
create unique index idx_chat_history_session on public.chat_history (session_id, position);
create unique index studymate_history_by_serial on public.chat_history (serial) where serial is not null;
comment on column public.chat_history.serial is 'An integer id, in conversations whose own id is an integer.';
comment on column public.chat_history.item is 'An Agents SDK item as JSON text, since jsonb would alter it.';
create sequence public.studymate_message_serial owned by public.chat_history.serial;

-- Whether an id is an integer written the usual way, as the SQLModel interface needs.
create function studymate_private.is_integer(p_id text) returns boolean
language plpgsql immutable set search_path = '' as $$
begin
  return case when p_id ~ '^(0|-?[1-9][0-9]{0,18})$' then abs(p_id::numeric) <= 9223372036854775807 else false end;
end $$;

-- Whether a time is further ahead than clocks differ. Such a time must not hold back what comes after it.
create function studymate_private.is_misdated(p_time timestamptz) returns boolean
language plpgsql set search_path = '' as $$
begin
  return p_time > clock_timestamp() + interval '1 minute';
end $$;

-- What follows from a conversation's id, whoever inserts the row.
create function studymate_private.complete_conversation() returns trigger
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
create trigger studymate_complete before insert or update of id, user_id, number on public.chat_sessions
  for each row execute function studymate_private.complete_conversation();

-- What each keyed change returned, so that a repeat changes nothing. Results hold ids and counts, no words.
create table public.studymate_receipts (
  session_id text,
  key text collate "C" not null,
  digest bytea not null,
  result json not null,
  created_at timestamptz not null default now(),
  unique nulls not distinct (session_id, key)
);
comment on column public.studymate_receipts.session_id is 'Null for a change that spans conversations.';

-- In place of foreign keys, whose checks would be a tenth of every append. Each write has its
-- conversation locked already, so only a conversation's going needs handling.
create function studymate_private.delete_contents() returns trigger
language plpgsql set search_path = '' as $$
begin
  delete from public.chat_history where session_id = old.id;
  delete from public.studymate_receipts where session_id = old.id;
  return null;
end $$;
create trigger studymate_cascade after delete on public.chat_sessions
  for each row execute function studymate_private.delete_contents();

-- Whoever begins a conversation can read what the server writes there, so a signed-in user gets no id that the server
-- may mean for someone else.
create function studymate_private.check_may_begin(p_session_id text) returns void
language plpgsql stable set search_path = '' as $$
begin
  if p_session_id <> 'course_' || studymate_private.signed_in_user()
    and p_session_id !~ '^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$'
  then
    raise sqlstate 'PT403' using message =
      'A signed-in user can begin only their own course_<id>, or a conversation whose id is a UUID. '
      'For any other id, have the server begin it with their user_id.';
  end if;
end $$;

-- Locks a conversation for a change, after checking that the caller may make one.
create function studymate_private.lock_conversation(p_session_id text, p_user_id text, p_create boolean)
returns public.chat_sessions language plpgsql set search_path = '' as $$
declare
  learner text := studymate_private.acting_for(p_user_id);
  conversation public.chat_sessions;
begin
  loop
    select * into conversation from public.chat_sessions where id = p_session_id for no key update;
    exit when found or not p_create;
    perform studymate_private.check_id(
      coalesce(studymate_private.course_learner(p_session_id), p_session_id), 'session_id');
    if learner is not null then
      perform studymate_private.check_id(learner, 'user_id');
    end if;
    perform studymate_private.check_may_begin(p_session_id);
    perform studymate_private.wait_for_erasure(coalesce(studymate_private.course_learner(p_session_id), learner));
    insert into public.chat_sessions (id, user_id) values (p_session_id, learner) on conflict do nothing;
  end loop;
  if conversation.id is not null and learner is not null and conversation.user_id is distinct from learner then
    raise sqlstate 'PT403' using message = 'This conversation does not belong to that user';
  end if;
  return conversation;
end $$;

-- p_title is in its stored form.
create function studymate_private.set_title(p_session_id text, p_title text) returns void
language plpgsql set search_path = '' as $$
begin
  perform set_config('studymate.encoded', 'on', true);
  update public.chat_sessions set title = p_title where id = p_session_id;
  perform set_config('studymate.encoded', '', true);
end $$;

create function studymate_private.is_course(p_conversation public.chat_sessions) returns boolean
language sql immutable set search_path = ''
return (p_conversation).course_id is not null or studymate_private.course_learner((p_conversation).id) is not null;

-- A function and not a constraint, so that rows from before the upgrade stay as they are.
create function studymate_private.check_message(
  p_message public.chat_history, p_conversation public.chat_sessions, p_from_learner boolean
) returns boolean language plpgsql immutable set search_path = '' as $$
begin
  if (p_message.role in ('user', 'assistant', 'system') or p_message.role = 'tool' and p_message.item is not null)
    is not true
  then
    raise sqlstate 'PT400' using message = 'role must be user, assistant or system';
  end if;
  -- Each transaction compiles every condition that it reaches, so cheap ones stand before the rest.
  if (octet_length(p_message.content) <= 1048576 and p_message.item is null) is not true then
    if p_message.content is null or studymate_private.plain_bytes(p_message.content) > 1048576 then
      raise sqlstate 'PT400' using message = 'content must be text of at most 1 MiB';
    elsif studymate_private.plain_bytes(p_message.item) > 8388608 then
      raise sqlstate 'PT400' using message = 'item is larger than the limit of 8 MiB';
    end if;
  end if;
  if p_message.metadata <> '{}' then
    if octet_length(studymate_private.check_numbers(p_message.metadata)::text) > 65536
      or p_message.metadata @? 'strict $.**{33}'
    then
      raise sqlstate 'PT400' using message = 'metadata must be at most 64 KiB, nested at most 32 deep';
    end if;
  end if;
  if p_from_learner then
    if (p_message.role <> 'user' or p_message.item is not null) and studymate_private.is_course(p_conversation) then
      raise sqlstate 'PT403' using message = 'A learner may only add their own user messages to a course conversation';
    end if;
  end if;
  return true;
end $$;

-- Direct inserts. The conversation stays locked until commit, so positions become visible in order.
create function studymate_private.number_message() returns trigger
language plpgsql security definer set search_path = '' as $$
declare
  signed_in boolean := studymate_private.signed_in_user() is not null;
  conversation public.chat_sessions := studymate_private.lock_conversation(new.session_id, null, true);
  earlier public.chat_history;
begin
  perform studymate_private.check_message(new, conversation, signed_in);
  new.metadata := coalesce(new.metadata, '{}');  -- `metadata || '{"seen": true}'` is null where metadata is.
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
      is_self_taught = case when signed_in and new.role <> 'user' then true else is_self_taught end,
      last_message_at = case when studymate_private.is_misdated(new.created_at) then last_message_at else new.created_at end
  where id = new.session_id;
  return new;
end $$;
-- Appending and restoring number a whole batch at once, and say so with a setting. A dump's rows are numbered
-- too, and come before their conversations. Its script is known by switching row security off, with which
-- nobody whom that security binds can insert at all.
create trigger studymate_number before insert on public.chat_history for each row
  when (current_setting('studymate.numbered', true) is distinct from 'on'
          and (new.position is null or current_setting('row_security') = 'on')
        or row_security_active('public.chat_history'::regclass))
  execute function studymate_private.number_message();

create function studymate_private.guard_edit() returns trigger
language plpgsql set search_path = '' as $$
begin
  if (new.session_id, new.position, new.created_at) <> (old.session_id, old.position, old.created_at) then
    raise sqlstate 'PT409' using message = 'A message cannot be moved';
  end if;
  if (new.role, new.content) <> (old.role, old.content) then
    perform studymate_private.check_message(new, null, false);
    new.item := case when new.role = 'tool' then new.item end;  -- It would still hold the old words.
  end if;
  return new;
end $$;
create trigger studymate_guard before update on public.chat_history
  for each row when (current_setting('studymate.renewing', true) is distinct from 'on')
  execute function studymate_private.guard_edit();

alter table public.chat_sessions enable row level security;
alter table public.chat_history enable row level security;
alter table public.studymate_receipts enable row level security;

create policy own_or_taught on public.chat_sessions for select using (
  user_id = (select studymate_private.signed_in_user())
  or course_id = any (array(select course_id from public.studymate_teachers)));
-- Volatile, so that `insert … returning` sees the conversation that its own trigger has just made.
create function studymate_private.is_visible_now(p_session_id text) returns boolean
language sql volatile set search_path = ''
return exists (select from public.chat_sessions where id = p_session_id);
create policy of_visible_conversations on public.chat_history for select using (
  session_id in (select id from public.chat_sessions)
  or created_at >= now() and studymate_private.is_visible_now(session_id));
-- The trigger has checked the owner by now.
create policy checked_by_trigger on public.chat_history for insert
  with check ((select studymate_private.signed_in_user()) is not null);
create policy own_outside_courses on public.chat_history for delete using (session_id in (
  select s.id from public.chat_sessions s
  where s.user_id = (select studymate_private.signed_in_user()) and not studymate_private.is_course(s)));

call studymate_private.set_access('select', 'table', 'public.chat_sessions');
call studymate_private.set_access('select, insert, delete', 'table', 'public.chat_history');
call studymate_private.set_access(null, 'table', 'public.studymate_receipts');
call studymate_private.set_access(null, 'sequence', 'public.studymate_message_serial');
call studymate_private.set_access('execute', 'function',
  'studymate_private.course_learner', 'studymate_private.is_course', 'studymate_private.is_visible_now');
call studymate_private.set_access(null, 'function',
  'studymate_private.is_integer', 'studymate_private.complete_conversation', 'studymate_private.lock_conversation',
  'studymate_private.check_message', 'studymate_private.number_message', 'studymate_private.guard_edit',
  'studymate_private.delete_contents', 'studymate_private.is_misdated', 'studymate_private.check_may_begin',
  'studymate_private.set_title');
