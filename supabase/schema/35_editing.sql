-- Changing a conversation after it is written: editing, deleting, renaming and forking.
-- As in 30_memory.sql, writes run as the owner. Text is opaque here: it is never read, compared or copied.
-- p_as_learner holds a trusted caller to a signed-in learner's limits.

-- Locks a conversation in order to change what it holds. Its id is null if there is none.
create function studymate_private.lock_to_edit(p_session_id text, p_user_id text, p_as_learner boolean)
returns public.chat_sessions language plpgsql set search_path = '' as $$
declare
  conversation public.chat_sessions := studymate_private.lock_conversation(p_session_id, p_user_id, false);
begin
  if (p_as_learner or studymate_private.signed_in_user() is not null) and studymate_private.is_course(conversation) then
    raise sqlstate 'PT403' using message = 'A learner may not change a course conversation';
  end if;
  return conversation;
end $$;

-- The limits on size alone. A row from before the upgrade may have any role.
create function studymate_private.check_sizes(p_content text, p_item text, p_metadata jsonb) returns void
language plpgsql set search_path = '' as $$
declare
  message public.chat_history;
begin
  message.role := 'user';
  message.content := p_content;
  message.item := p_item;
  message.metadata := p_metadata;
  perform studymate_private.check_message(message, null, false);
end $$;

-- A conversation's title and whole rows, tool traffic included: up to a position, or the one with an id.
-- A row's `version` changes whenever the row does.
create function public.studymate_transcript(
  p_session_id text, p_user_id text default null, p_until bigint default null, p_message_id text default null
) returns json language plpgsql stable set search_path = '' set plan_cache_mode = force_custom_plan set jit = off as $$
begin
  if not studymate_private.may_read(p_session_id, p_user_id) then
    return json_build_object('messages', null);
  end if;
  return json_build_object(
    'title', (select title from public.chat_sessions where id = p_session_id),
    'messages', array(
      select m from (
        select id, position, serial, role, content, metadata, created_at, item, xmin::text as version
        from public.chat_history
        where session_id = p_session_id and (p_until is null or position <= p_until)
          and (p_message_id is null or id = p_message_id::uuid)
        order by position
      ) m));
end $$;

-- p_message, {role, content, item}, replaces the wording. p_metadata is merged. Returns the row.
create function studymate_private.update_message(
  p_session_id text, p_message_id uuid, p_key text, p_message jsonb, p_metadata jsonb, p_user_id text,
  p_as_learner boolean
) returns json language plpgsql security definer set search_path = '' as $$
declare
  conversation public.chat_sessions := studymate_private.lock_to_edit(p_session_id, p_user_id, p_as_learner);
  digest bytea := sha256(convert_to(concat('update ', p_message_id), 'UTF8'));
  message public.chat_history;
begin
  select * into message from public.chat_history
  where id = p_message_id and session_id = conversation.id for no key update;
  if not found then
    raise sqlstate 'PT404' using message = 'Message not found in this conversation';
  end if;
  if studymate_private.earlier_result(p_session_id, p_key, digest) is null then
    if (p_as_learner or studymate_private.signed_in_user() is not null)
      and (message.role <> 'user' or p_message ->> 'role' <> 'user')
    then
      update public.chat_sessions set is_self_taught = true where id = p_session_id;
    end if;
    if p_metadata is not null then
      update public.chat_history
      set metadata = case coalesce(jsonb_typeof(metadata), 'null') when 'object' then metadata when 'null' then '{}'
                     else jsonb_build_object('value', metadata) end || p_metadata
      where id = p_message_id returning * into message;
      perform studymate_private.check_sizes('', null, message.metadata);
    end if;
    if p_message is not null then
      if not p_message ? 'sealed_for' then
        if conversation.is_encrypted then
          raise sqlstate 'PT409' using message =
            'This conversation is encrypted, so nothing was stored. Set STUDYMATE_ENCRYPTION_KEY.';
        end if;
        p_message := p_message || jsonb_build_object('content', studymate_private.escaped(p_message ->> 'content'));
      end if;
      perform set_config('studymate.encoded', 'on', true);
      update public.chat_history
      set role = p_message ->> 'role', content = p_message ->> 'content', item = p_message ->> 'item'
      where id = p_message_id;
      perform set_config('studymate.encoded', '', true);
      -- guard_edit has dropped the item, which it takes to hold the old words.
      update public.chat_history set item = p_message ->> 'item' where id = p_message_id returning * into message;
      perform studymate_private.check_message(message, conversation, false);
      update public.chat_sessions
      set updated_at = clock_timestamp(), is_encrypted = case when p_message ? 'sealed_for' then true end
      where id = p_session_id;
    end if;
    insert into public.studymate_receipts (session_id, key, digest, result) values (p_session_id, p_key, digest, '{}');
  end if;
  return json_build_object(
    'id', message.id, 'position', message.position, 'serial', message.serial, 'role', message.role,
    'content', message.content, 'metadata', message.metadata, 'created_at', message.created_at, 'item', message.item);
end $$;

create function public.studymate_update_message(
  p_session_id text, p_message_id text, p_key text, p_message jsonb default null, p_metadata jsonb default null,
  p_user_id text default null, p_as_learner boolean default false
) returns json language sql set search_path = '' as $$
  select studymate_private.update_message(
    p_session_id, p_message_id::uuid, p_key, p_message, p_metadata, p_user_id, p_as_learner)
$$;

-- Deletes the messages after a position, or the one with an id.
create function studymate_private.delete_messages(
  p_session_id text, p_key text, p_after bigint, p_message_id uuid, p_user_id text, p_as_learner boolean
) returns json language plpgsql security definer set search_path = '' set plan_cache_mode = force_custom_plan as $$
declare
  conversation public.chat_sessions := studymate_private.lock_to_edit(p_session_id, p_user_id, p_as_learner);
  digest bytea := sha256(convert_to(concat('delete ', p_after, ' ', p_message_id), 'UTF8'));
  result json := studymate_private.earlier_result(p_session_id, p_key, digest);
  deleted bigint;
begin
  if conversation.id is null then
    return json_build_object('deleted', 0);
  elsif result is null then
    delete from public.chat_history where session_id = p_session_id and (position > p_after or id = p_message_id);
    get diagnostics deleted = row_count;
    result := json_build_object('deleted', deleted);
    insert into public.studymate_receipts (session_id, key, digest, result)
    values (p_session_id, p_key, digest, result);
    update public.chat_sessions set updated_at = clock_timestamp() where id = p_session_id and deleted > 0;
  end if;
  return result;
end $$;

create function public.studymate_delete_messages(
  p_session_id text, p_key text, p_after bigint default null, p_message_id text default null,
  p_user_id text default null, p_as_learner boolean default false
) returns json language sql set search_path = '' as $$
  select studymate_private.delete_messages(p_session_id, p_key, p_after, p_message_id::uuid, p_user_id, p_as_learner)
$$;

-- The stored form of a title may be longer than its 1,000 characters, which the library checks.
create function studymate_private.check_title(p_title text) returns text
language plpgsql immutable set search_path = '' as $$
begin
  if octet_length(p_title) > 5500 then
    raise sqlstate 'PT400' using message = 'title is longer than the limit of 1,000 characters';
  end if;
  return p_title;
end $$;

create function studymate_private.rename(
  p_session_id text, p_key text, p_title text, p_user_id text, p_as_learner boolean
) returns json language plpgsql security definer set search_path = '' as $$
declare
  conversation public.chat_sessions := studymate_private.lock_to_edit(p_session_id, p_user_id, p_as_learner);
  digest bytea := sha256('rename');
begin
  if conversation.id is null then
    raise sqlstate 'PT404' using message = 'Conversation not found';
  elsif conversation.is_encrypted and not studymate_private.is_sealed(p_title) then
    raise sqlstate 'PT409' using message =
      'This conversation is encrypted, so nothing was stored. Set STUDYMATE_ENCRYPTION_KEY.';
  elsif studymate_private.earlier_result(p_session_id, p_key, digest) is null then
    perform studymate_private.set_title(p_session_id, studymate_private.check_title(p_title));
    insert into public.studymate_receipts (session_id, key, digest, result) values (p_session_id, p_key, digest, '{}');
  end if;
  return '{}';
end $$;

create function public.studymate_rename(
  p_session_id text, p_key text, p_title text default null, p_user_id text default null,
  p_as_learner boolean default false
) returns json language sql set search_path = '' as $$
  select studymate_private.rename(p_session_id, p_key, p_title, p_user_id, p_as_learner)
$$;

-- Its receipt outlives the conversation, so that a late repeat spares a new one with the same id.
create function studymate_private.delete_conversation(p_session_id text, p_key text, p_user_id text, p_as_learner boolean)
returns json language plpgsql security definer set search_path = '' as $$
declare
  own_key text := 'delete ' || studymate_private.check_id(p_key, 'key');
  result json := studymate_private.earlier_bulk_result(own_key);
begin
  if result is not null then
    return result;
  end if;
  -- An enrolment is always locked before its conversation.
  perform from public.studymate_enrolments where session_id = p_session_id for no key update;
  if (studymate_private.lock_to_edit(p_session_id, p_user_id, p_as_learner)).id is null then
    return json_build_object('deleted', false);
  end if;
  delete from public.chat_sessions where id = p_session_id;
  return studymate_private.keep_bulk_result(own_key, json_build_object('deleted', true));
end $$;

create function public.studymate_delete_conversation(
  p_session_id text, p_key text, p_user_id text default null, p_as_learner boolean default false
) returns json language sql set search_path = '' as $$
  select studymate_private.delete_conversation(p_session_id, p_key, p_user_id, p_as_learner)
$$;

-- Begins p_fork_id with a copy of a conversation up to the position p_until. A repeat changes nothing.
-- p_messages, [{id, version, content, item}], is what studymate_transcript gave, with its text encoded for the fork.
-- If that is out of date, nothing is stored and `forked` is false: words that have just been deleted must not return.
create function studymate_private.fork(
  p_session_id text, p_fork_id text, p_until bigint, p_messages jsonb, p_title text, p_user_id text
) returns json language plpgsql security definer set search_path = '' set jit = off as $$
declare
  source public.chat_sessions;
  digest bytea := sha256(convert_to(concat('fork ', p_until, ' ', p_session_id), 'UTF8'));
  own_key text := encode(digest, 'hex');
  fork public.chat_sessions;
  copied record;
begin
  perform studymate_private.wait_for_erasure(user_id) from public.chat_sessions where id = p_session_id;
  source := studymate_private.lock_conversation(p_session_id, p_user_id, false);
  if source.id is null then
    raise sqlstate 'PT404' using message = 'Conversation not found';
  end if;
  fork := studymate_private.lock_conversation(p_fork_id, source.user_id, true);
  if studymate_private.earlier_result(p_fork_id, own_key, digest) is not null then
    return json_build_object('forked', true);
  elsif studymate_private.is_course(fork) then
    raise sqlstate 'PT403' using message = 'A fork cannot be a course conversation';
  elsif fork.id = source.id or fork.last_position > 0 or fork.user_id is distinct from source.user_id then
    raise sqlstate 'PT409' using message = 'session_id names a conversation that is already in use';
  end if;
  perform studymate_private.check_sizes(m ->> 'content', m ->> 'item', null) from jsonb_array_elements(p_messages) as m;

  perform set_config('studymate.numbered', 'on', true);
  with copies as (
    insert into public.chat_history (id, session_id, position, serial, role, content, metadata, item, created_at)
    select gen_random_uuid(), p_fork_id, h.position,
           case when fork.number is not null then nextval('public.studymate_message_serial') end,
           h.role, m.content, h.metadata, m.item, h.created_at
    from jsonb_to_recordset(p_messages) as m (id uuid, version text, content text, item text)
    join public.chat_history h on h.id = m.id and h.xmin::text = m.version
    where h.session_id = p_session_id and h.position <= p_until order by h.position
    returning position, created_at
  )
  select count(*) as messages, coalesce(max(position), 0) as position, max(created_at) as at into copied from copies;
  perform set_config('studymate.numbered', '', true);
  if copied.messages <> jsonb_array_length(p_messages) then
    raise sqlstate 'PT412';
  end if;

  update public.chat_sessions
  set last_position = copied.position, copied_until = copied.position, updated_at = clock_timestamp(),
      last_message_at = least(copied.at, clock_timestamp()),
      is_encrypted = case when p_messages -> 0 ? 'sealed_for' then true else is_encrypted end,
      -- The copies' words come from the caller, so a signed-in one may have changed them.
      is_self_taught = source.is_self_taught or studymate_private.signed_in_user() is not null and exists (
        select from public.chat_history copy join public.chat_history original using (position)
        where copy.session_id = p_fork_id and original.session_id = p_session_id
          and copy.role <> 'user' and copy.content <> original.content)
  where id = p_fork_id;
  perform studymate_private.set_title(p_fork_id, coalesce(fork.title, studymate_private.check_title(p_title)));
  -- Notes are drawn from the originals.
  insert into public.studymate_reflections values (p_fork_id, copied.position);
  insert into public.studymate_receipts (session_id, key, digest, result) values (p_fork_id, own_key, digest, '{}');
  return json_build_object('forked', true);
exception
  when sqlstate 'PT412' then
    return json_build_object('forked', false);
end $$;

create function public.studymate_fork(
  p_session_id text, p_fork_id text, p_until bigint, p_messages jsonb, p_title text default null,
  p_user_id text default null
) returns json language sql set search_path = '' as $$
  select studymate_private.fork(p_session_id, p_fork_id, p_until, p_messages, p_title, p_user_id)
$$;

call studymate_private.set_access('execute', 'function',
  'public.studymate_transcript', 'public.studymate_update_message', 'public.studymate_delete_messages',
  'public.studymate_rename', 'public.studymate_delete_conversation', 'public.studymate_fork',
  'studymate_private.update_message', 'studymate_private.delete_messages', 'studymate_private.rename',
  'studymate_private.delete_conversation', 'studymate_private.fork');
call studymate_private.set_access(null, 'function',
  'studymate_private.lock_to_edit', 'studymate_private.check_sizes', 'studymate_private.check_title');
