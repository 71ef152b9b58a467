-- Imported messages keep their dates, search ignores how an accent was typed, and conversations come in pages.

-- The time for the last of p_added imported messages, which are dated p_at. Call it with the conversation locked.
create function studymate_private.date_import(p_session_id text, p_at timestamptz, p_added integer) returns timestamptz
language plpgsql set search_path = '' as $$
declare
  previous timestamptz := (
    select created_at from public.chat_history where session_id = p_session_id order by position desc limit 1);
  newest timestamptz := p_at + (p_added - 1) * interval '1 microsecond';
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

-- p_messages: [{role, content, metadata, item, at}], where the first `at` dates them all.
-- Returns [[id, position, created_at, serial]].
-- p_as_learner holds a trusted caller to a signed-in learner's limits.
create or replace function studymate_private.append(
  p_session_id text, p_messages jsonb, p_key text, p_user_id text, p_create boolean, p_as_learner boolean
) returns json language plpgsql security definer
set search_path = '' set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
declare
  signed_in text := studymate_private.signed_in_user();
  added integer := jsonb_array_length(p_messages);
  digest bytea := sha256(jsonb_send(p_messages));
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
    message.metadata := nullif(p_messages -> i -> 'metadata', 'null');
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
    return studymate_private.earlier_result(p_session_id, p_key, digest);
  end if;
  ignored := set_config('studymate.numbered', 'on', true);
  insert into public.chat_history (id, session_id, position, serial, role, content, metadata, item, created_at)
  select id, session_id, position, serial, role, content, metadata, item, created_at from unnest(batch);
  ignored := set_config('studymate.numbered', '', true);
  return result;
end $$;

-- Whole records, oldest first; `messages` is null when the conversation is unknown or not the caller's.
-- A search maps the letters p_cases to p_folded, since lower() depends on the database's locale.
-- Its query has each accent joined to its letter, and also finds a message in which they were typed apart.
create or replace function public.studymate_messages(
  p_session_id text, p_user_id text default null, p_limit bigint default null,
  p_before bigint default null, p_after bigint default null, p_before_id text default null,
  p_query text default null, p_cases text default '', p_folded text default '',
  p_items boolean default false, p_count boolean default false
) returns json language plpgsql stable
set search_path = '' set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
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
      and (p_query is null or strpos(translate(content, p_cases, p_folded), translate(p_query, p_cases, p_folded)) > 0
           or case when octet_length(content) > length(content) and content is not nfc normalized then
             strpos(translate(normalize(content, nfc), p_cases, p_folded), translate(p_query, p_cases, p_folded)) > 0 end)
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

drop function public.studymate_conversations;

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

call studymate_private.set_access('execute', 'function', 'public.studymate_conversations');
call studymate_private.set_access(null, 'function', 'studymate_private.date_import');

notify pgrst, 'reload schema';
