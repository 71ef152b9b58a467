-- The memory operations. Each returns one JSON value, so the API's row cap never cuts a result short.
--
-- Reads run with the caller's rights. Writes need a row lock and a receipt, which signed-in users cannot
-- take themselves: those run as the owner, outside the exposed schema, behind lock_conversation's check.
--
-- The planner settings pin one index walk. A plan made for the average conversation would sort the
-- whole of a long one.

create function studymate_private.may_read(p_session_id text, p_user_id text) returns boolean
language plpgsql stable set search_path = '' as $$
begin
  if row_security_active('public.chat_history'::regclass) then
    if studymate_private.signed_in_user() is null then
      raise sqlstate 'PT403' using message = 'This database role must own the tables or have BYPASSRLS';
    end if;
    perform studymate_private.acting_for(p_user_id);
  end if;
  return exists (
    select from public.chat_sessions where id = p_session_id and (p_user_id is null or user_id = p_user_id));
end $$;

-- The newest messages, newest first, as [[role, content]]. Objects would make a read a tenth slower.
create function public.studymate_history(p_session_id text, p_user_id text default null, p_limit bigint default null)
returns json language plpgsql stable
set search_path = '' set plan_cache_mode = force_generic_plan set enable_sort = off as $$
begin
  if (p_user_id is not null or row_security_active('public.chat_history'::regclass))
    and not studymate_private.may_read(p_session_id, p_user_id)
  then
    return '[]'::json;
  end if;
  return array_to_json(array(
    select array[role::text, content::text] from public.chat_history
    where session_id = p_session_id and role <> 'tool' order by position desc limit p_limit));
end $$;

-- Whole records, oldest first; `messages` is null when the conversation is unknown or not the caller's.
-- A search maps the letters p_cases to p_folded, since lower() depends on the database's locale.
-- Its query has each accent joined to its letter, and also finds a message in which they were typed apart.
-- It finds every encrypted message, so that a caller without the key gets an error, and not too few.
create function public.studymate_messages(
  p_session_id text, p_user_id text default null, p_limit bigint default null,
  p_before bigint default null, p_after bigint default null, p_before_id text default null,
  p_query text default null, p_cases text default '', p_folded text default '',
  p_items boolean default false, p_count boolean default false
) returns json language plpgsql stable
set search_path = '' set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  pattern text := studymate_private.search_pattern(p_query, coalesce(p_cases, ''), coalesce(p_folded, ''));
  -- normalize() is quadratic in a run of combining marks, so U+034F, the grapheme joiner, breaks a long run for it.
  -- Patterns have no class for marks. This takes all but Latin letters, spaces, kana and Han, where there are none.
  long_run constant text := '[^\u0001-\u02ff\u3041-\u3096\u30a0-\u9fff]{100}';
  page json;
begin
  if not studymate_private.may_read(p_session_id, p_user_id) then
    return json_build_object('messages', null, 'count', 0);
  end if;
  if p_before_id is not null then
    select position into p_before from public.chat_history where id = p_before_id::uuid and session_id = p_session_id;
    if not found then
      raise sqlstate 'PT404' using message = 'before names no message of this conversation';
    end if;
  end if;
  with matching as not materialized (
    select id, position, serial, role, content, metadata, created_at, case when p_items then item end as item
    from public.chat_history
    where session_id = p_session_id
      and position > coalesce(p_after, 0) and position < coalesce(p_before, 9223372036854775807)
      and (p_items or role <> 'tool' or item is null)
      and (p_query is null or content ~ pattern
           or content ^@ chr(1) and studymate_private.is_sealed(content)
           or case when octet_length(content) > length(content) and content is not nfc normalized then
             replace(normalize(regexp_replace(content, long_run, '\&' || chr(847), 'g'), nfc), chr(847), '')
             ~ pattern end)
  )
  select coalesce(json_agg(m order by m.position), '[]') into page from (
    (select * from matching where p_after is null order by position desc limit p_limit)
    union all
    (select * from matching where p_after is not null order by position limit p_limit)
  ) m;
  return json_build_object(
    'messages', page,
    'user_id', (select user_id from public.chat_sessions where id = p_session_id),
    'count', (select count(*) from public.chat_history
              where p_count and session_id = p_session_id and (role <> 'tool' or item is null)));
end $$;

-- The first result of a change that has been made already, or null. Call it with the conversation locked.
create function studymate_private.earlier_result(p_session_id text, p_key text, p_digest bytea) returns json
language plpgsql set search_path = '' as $$
declare
  receipt record;
begin
  select digest, result into receipt from public.studymate_receipts
  where session_id = p_session_id and key = studymate_private.check_id(p_key, 'key');
  if receipt.digest <> p_digest then
    raise sqlstate 'PT409' using message = 'This key was already used in this conversation, for other content';
  end if;
  return receipt.result;
end $$;

-- The time for the last of p_added imported messages, which are dated p_at. Call it with the conversation locked.
create function studymate_private.date_import(p_session_id text, p_at timestamptz, p_added integer) returns timestamptz
language plpgsql set search_path = '' as $$
declare
  previous timestamptz := (
    select created_at from public.chat_history where session_id = p_session_id order by position desc limit 1);
  newest timestamptz := studymate_private.check_time(p_at, 'at') + (p_added - 1) * interval '1 microsecond';
begin
  if studymate_private.signed_in_user() is not null then
    raise sqlstate 'PT403' using message = 'Only a trusted caller may date a message';
  end if;
  -- Messages that are given one time stay in order.
  if previous >= p_at and previous < p_at + interval '1 second' then
    newest := previous + p_added * interval '1 microsecond';
  end if;
  -- A date in the future must not drag later messages with it.
  update public.chat_sessions set last_message_at = greatest(last_message_at, least(newest, clock_timestamp()))
  where id = p_session_id;
  return newest;
end $$;

-- For a repeat of an encrypted append, whose digest only the caller can compare: it ends the first stamp.
create function studymate_private.earlier_stamps(p_session_id text, p_key text) returns json
language plpgsql set search_path = '' as $$
begin
  return coalesce(
    (select jsonb_insert(result::jsonb, '{0,4}', to_jsonb('\x' || encode(digest, 'hex')))::json
     from public.studymate_receipts where session_id = p_session_id and key = p_key and json_typeof(result) = 'array'),
    studymate_private.earlier_result(p_session_id, p_key, ''));
end $$;

-- p_messages: [{role, content, metadata, item, at}], where the first `at` dates them all.
-- Where they are encrypted, the first has `sealed_for`, the conversation's id, and may have the receipt's `digest`.
-- Returns [[id, position, created_at, serial]].
-- p_as_learner holds a trusted caller to a signed-in learner's limits.
create function studymate_private.append(
  p_session_id text, p_messages jsonb, p_key text, p_user_id text, p_create boolean, p_as_learner boolean
) returns json language plpgsql security definer
set search_path = '' set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
  -- Whoever owns this function is trusted, and is spared the look-up that would show it.
  signed_in text := case when session_user <> current_user or current_setting('role') <> 'none'
                         then studymate_private.signed_in_user() end;
  added integer := jsonb_array_length(p_messages);
  sealed_for text := p_messages -> 0 ->> 'sealed_for';
  digest bytea := case when sealed_for is null then sha256(jsonb_send(p_messages))
                       else coalesce(p_messages -> 0 ->> 'digest', '')::bytea end;
  dated text := p_messages -> 0 ->> 'at';
  conversation public.chat_sessions;
  message public.chat_history;
  batch public.chat_history[];
  stamps json[] := array[]::json[];
  result json;
  ignored text := studymate_private.check_id(p_key, 'key');  -- Assigning is cheaper than `perform`.
begin
  -- One statement takes the lock and the positions. Only a new conversation or a refusal needs more.
  loop
    update public.chat_sessions
    set last_position = last_position + added, updated_at = clock_timestamp(),
        is_encrypted = case when sealed_for is null then is_encrypted else true end,
        last_message_at = case when dated is not null then last_message_at
          else greatest(clock_timestamp(), last_message_at) + added * interval '1 microsecond' end
    where id = p_session_id
      and (p_user_id is null or user_id = p_user_id) and (signed_in is null or user_id = signed_in)
    returning * into conversation;
    exit when found;
    if (studymate_private.lock_conversation(p_session_id, p_user_id, p_create)).id is null then
      raise sqlstate 'PT404' using message = 'Conversation not found';
    end if;
  end loop;
  if sealed_for <> p_session_id then
    raise sqlstate 'PT412' using message = 'The conversation was deleted during the call';
  elsif sealed_for is null and conversation.is_encrypted then
    raise sqlstate 'PT409' using message =
      'This conversation is encrypted, so nothing was stored. Set STUDYMATE_ENCRYPTION_KEY.';
  end if;
  if dated is not null then
    conversation.last_message_at := studymate_private.date_import(p_session_id, dated::timestamptz, added);
  end if;
  message.session_id := p_session_id;
  for i in 0 .. added - 1 loop
    -- UUID version 7. It begins with the time, so new ids share an index page and do not dirty one each.
    message.id := (lpad(to_hex((date_part('epoch', conversation.updated_at) * 1000)::bigint), 12, '0')
                   || '7' || substr(gen_random_uuid()::text, 16))::uuid;
    message.position := conversation.last_position - (added - 1 - i);
    message.created_at := conversation.last_message_at - (added - 1 - i) * interval '1 microsecond';
    message.serial := case when conversation.number is not null then nextval('public.studymate_message_serial') end;
    message.role := p_messages -> i ->> 'role';
    message.content := p_messages -> i ->> 'content';
    if sealed_for is null and message.content ^@ chr(1) then
      message.content := studymate_private.escaped(message.content);
    end if;
    message.metadata := coalesce(nullif(p_messages -> i -> 'metadata', 'null'), '{}');
    message.item := p_messages -> i ->> 'item';
    ignored := studymate_private.check_message(message, conversation, p_as_learner or signed_in is not null);
    batch := batch || message;
    stamps := stamps || json_build_array(message.id, message.position, message.created_at, message.serial);
  end loop;
  result := array_to_json(stamps);
  insert into public.studymate_receipts (session_id, key, digest, result) values (p_session_id, p_key, digest, result)
  on conflict do nothing;
  if not found then
    update public.chat_sessions set last_position = last_position - added where id = p_session_id;
    if sealed_for is not null then
      return studymate_private.earlier_stamps(p_session_id, p_key);
    end if;
    return studymate_private.earlier_result(p_session_id, p_key, digest);
  end if;
  ignored := set_config('studymate.numbered', 'on', true);
  insert into public.chat_history (id, session_id, position, serial, role, content, metadata, item, created_at)
  select id, session_id, position, serial, role, content, metadata, item, created_at from unnest(batch);
  ignored := set_config('studymate.numbered', '', true);
  if p_as_learner or signed_in is not null then
    update public.chat_sessions set is_self_taught = true
    where id = p_session_id and exists (select from unnest(batch) where role <> 'user');
  end if;
  return result;
end $$;

create function public.studymate_append(
  p_session_id text, p_messages jsonb, p_key text, p_user_id text default null,
  p_create boolean default true, p_as_learner boolean default false
) returns json language plpgsql set search_path = '' as $$
begin
  -- Checked here as well, since the digest that is taken first would spell every number out.
  return studymate_private.append(
    p_session_id, studymate_private.check_numbers(p_messages), p_key, p_user_id, p_create, p_as_learner);
end $$;

-- Deletes every message, or the one at p_position.
create function studymate_private.clear(p_session_id text, p_key text, p_user_id text, p_position bigint)
returns json language plpgsql security definer set search_path = '' as $$
declare
  conversation public.chat_sessions := studymate_private.lock_conversation(p_session_id, p_user_id, false);
  digest bytea := sha256(convert_to(concat('clear ', p_position), 'UTF8'));
  result json := studymate_private.earlier_result(p_session_id, p_key, digest);
begin
  if conversation.id is null then
    return json_build_object('deleted', 0);
  elsif studymate_private.signed_in_user() is not null and studymate_private.is_course(conversation) then
    raise sqlstate 'PT403' using message = 'A learner may not delete messages from a course conversation';
  elsif result is null then
    with deleted as (
      delete from public.chat_history
      where session_id = p_session_id
        and position between coalesce(p_position, 0) and coalesce(p_position, conversation.last_position)
      returning role <> 'tool' or item is null or p_position is not null as counts
    )
    select json_build_object('deleted', count(*) filter (where counts)) into result from deleted;
    insert into public.studymate_receipts (session_id, key, digest, result)
    values (p_session_id, p_key, digest, result);
    update public.chat_sessions set updated_at = clock_timestamp() where id = p_session_id;
  end if;
  return result;
end $$;

create function public.studymate_clear(
  p_session_id text, p_key text, p_user_id text default null, p_position bigint default null
) returns json language sql set search_path = '' as $$
  select studymate_private.clear(p_session_id, p_key, p_user_id, p_position)
$$;

-- One conversation, or a learner's, latest activity first: those before a time, or listed after p_before_id.
create function public.studymate_conversations(
  p_session_id text default null, p_user_id text default null, p_limit bigint default null,
  p_before text default null, p_before_id text default null
) returns json language plpgsql stable set search_path = '' set plan_cache_mode = force_custom_plan as $$
declare
  boundary timestamptz := p_before::timestamptz;
begin
  perform studymate_private.acting_for(p_user_id);
  if p_before_id is not null then
    select updated_at into boundary from public.chat_sessions where id = p_before_id and user_id = p_user_id;
    if not found then
      raise sqlstate 'PT404' using message = 'before names no conversation of this learner';
    end if;
  end if;
  return array_to_json(array(
    select c from (
      select id, user_id, title, created_at, updated_at from public.chat_sessions
      where (p_session_id is null or id = p_session_id) and (p_user_id is null or user_id = p_user_id)
        and (boundary is null or updated_at < boundary or updated_at = boundary and id > p_before_id)
      order by updated_at desc, id limit p_limit
    ) c));
end $$;

create function studymate_private.create_conversation(p_session_id text, p_user_id text, p_title text)
returns void language plpgsql security definer set search_path = '' as $$
begin
  if length(p_title) > (case when studymate_private.is_sealed(p_title) then 5500 else 1000 end) then
    raise sqlstate 'PT400' using message = 'title is longer than the limit of 1,000 characters';
  end if;
  if (studymate_private.lock_conversation(p_session_id, p_user_id, true)).is_encrypted
    and not studymate_private.is_sealed(p_title)
  then
    raise sqlstate 'PT409' using message =
      'This conversation is encrypted, so nothing was stored. Set STUDYMATE_ENCRYPTION_KEY.';
  end if;
  perform studymate_private.set_title(id, p_title) from public.chat_sessions
  where id = p_session_id and title is null and p_title is not null;
end $$;

create function public.studymate_create_conversation(
  p_session_id text, p_user_id text default null, p_title text default null
) returns json language plpgsql set search_path = '' as $$
begin
  perform studymate_private.create_conversation(p_session_id, p_user_id, p_title);
  return public.studymate_conversations(p_session_id, p_user_id) -> 0;
end $$;

-- chat_history with integer ids, for SQLModel.
create view public.studymate_numbered_messages with (security_invoker = on) as
select h.serial as id, s.number as conversation_id, s.user_id, h.role,
       case when h.content ^@ chr(1) then studymate_private.placed(h.content, s.id, h.content) else h.content end as content,
       h.created_at
from public.chat_sessions s join public.chat_history h on h.session_id = s.id
where s.number is not null and h.serial is not null and (h.role <> 'tool' or h.item is null);

create function studymate_private.insert_numbered_message() returns trigger
language plpgsql set search_path = '' as $$
declare
  message jsonb := jsonb_build_object('role', new.role, 'content', new.content);
  stamp json;
begin
  -- An envelope comes as the view gives it, with its conversation.
  if studymate_private.is_sealed(new.content) and split_part(new.content, ' ', 2) = new.conversation_id::text then
    message := message || jsonb_build_object(
      'content', split_part(new.content, ' ', 1), 'sealed_for', new.conversation_id::text);
  end if;
  stamp := public.studymate_append(
    new.conversation_id::text, jsonb_build_array(message), gen_random_uuid()::text, new.user_id) -> 0;
  new.created_at := (stamp ->> 2)::timestamptz;
  new.id := (stamp ->> 3)::bigint;
  return new;
end $$;
create trigger studymate_insert instead of insert on public.studymate_numbered_messages
  for each row execute function studymate_private.insert_numbered_message();

call studymate_private.set_access('select, insert', 'table', 'public.studymate_numbered_messages');
call studymate_private.set_access('execute', 'function',
  'public.studymate_history', 'public.studymate_messages', 'public.studymate_append', 'public.studymate_clear',
  'public.studymate_conversations', 'public.studymate_create_conversation', 'studymate_private.may_read',
  'studymate_private.append', 'studymate_private.clear', 'studymate_private.create_conversation');
call studymate_private.set_access(null, 'function',
  'studymate_private.earlier_result', 'studymate_private.insert_numbered_message', 'studymate_private.date_import');
call studymate_private.set_access(null, 'function', 'studymate_private.earlier_stamps');
