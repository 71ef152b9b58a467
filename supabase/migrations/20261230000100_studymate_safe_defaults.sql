-- Safe with no setting changed.

-- 1. Which conversations a signed-in user may begin. This takes the place of reserved ids.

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
create or replace function studymate_private.lock_conversation(p_session_id text, p_user_id text, p_create boolean)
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

drop function public.studymate_reserve, studymate_private.check_unreserved;
drop table public.studymate_reserved_prefixes;

-- 2. The first encrypted write closes the store to plain text.

create unique index studymate_one_current_key on public.studymate_keys (state) where state = 'current';

-- Refuses a caller who lacks the key that the store is encrypted with.
create function studymate_private.check_holds_key(p_ids text[]) returns void
language plpgsql set search_path = '' as $$
declare
  needed text := public.studymate_current_key() ->> 'id';
begin
  -- Release 0.2.0 stored encrypted messages without recording their key, so those say which is the right one.
  if needed is null then
    select (studymate_private.key_ids(latest.content))[1] into needed
    from (select id from public.chat_sessions where is_encrypted order by updated_at desc limit 100) s, lateral (
      select content from public.chat_history where session_id = s.id order by position desc limit 1) latest
    where studymate_private.is_sealed(latest.content)
    order by (studymate_private.key_ids(latest.content))[1] = any (p_ids) desc limit 1;
  end if;
  if needed <> all (p_ids) then
    raise sqlstate 'PT409' using message = format(
      'This store is encrypted with the key %s, which STUDYMATE_ENCRYPTION_KEY does not hold. '
      'To change keys, set both: the new one, a comma, and the old one.', needed);
  end if;
end $$;

-- Lets a write go on if its writer has the store's key and does not seal with a retired one. p_ids are the writer's
-- keys, or null for plain text. The first writer that has any gives the store its key.
create function studymate_private.admit_writer(p_ids text[]) returns void
language plpgsql set search_path = '' as $$
declare
  -- Held to the commit, so that a key is not retired while a write under it is still unseen.
  ignored text := pg_advisory_xact_lock_shared(hashtextextended('studymate sealed writes', 0));
  current_id text := (select id from public.studymate_keys where state = 'current');
begin
  if current_id is null then
    if p_ids is null then
      return;
    end if;
    -- SQL cannot tell an envelope from an imitation, with which a learner could lock everyone out.
    if studymate_private.signed_in_user() is not null then
      raise sqlstate 'PT409' using message =
        'Only a trusted caller can turn encryption on, so nothing was stored. Run `studymate db encrypt` first.';
    end if;
    perform studymate_private.check_holds_key(p_ids);
    insert into public.studymate_keys values (p_ids[1], 'current') on conflict do nothing;
    current_id := (select id from public.studymate_keys where state = 'current');
  end if;
  if current_id = p_ids[1] then
    return;
  end if;
  if (current_id = any (p_ids)) is not true
    or exists (select from public.studymate_keys where state = 'retired' and id = p_ids[1])
  then
    raise sqlstate 'PT409' using message = format(
      'This store is encrypted, so nothing was stored. Write through the library, where '
      'STUDYMATE_ENCRYPTION_KEY must begin with the key %s.', current_id);
  end if;
end $$;

-- Holds each write to admit_writer. Its arguments are the path to the value.
-- With none, it looks through the whole row, only for a retired key.
-- Its callers switch sequential scans off, which would make the planner compile its query of a few rows every time.
create or replace function studymate_private.demand_key() returns trigger
language plpgsql security definer set search_path = '' set jit = off as $$
declare
  stored text;
  ignored text;
begin
  if tg_table_name = 'chat_history' and tg_op = 'INSERT' then
    stored := new.content;
  elsif tg_nargs > 0 then
    stored := to_jsonb(new) #>> tg_argv;
    if stored is null or stored = to_jsonb(old) #>> tg_argv then
      return new;
    end if;
  end if;
  if stored is not null then
    -- This is is_sealed and key_ids, whose calls would add a fifth to an append's work.
    ignored := studymate_private.admit_writer(
      string_to_array(substring(left(stored, 100) from '^\x01sm\d:([0-9a-f]{8}[0-9a-f,]*):'), ','));
    return new;
  end if;
  ignored := pg_advisory_xact_lock_shared(hashtextextended('studymate sealed writes', 0));
  perform studymate_private.admit_writer(array[id]) from public.studymate_keys
  where state = 'retired' and strpos(to_jsonb(new)::text, '\u0001sm1:' || id) > 0;
  if tg_table_name in ('studymate_answers', 'studymate_marks') then
    if studymate_private.is_sealed(new.misconception) and not exists (select from public.studymate_keys) then
      perform studymate_private.admit_writer(studymate_private.key_ids(new.misconception));
    end if;
  end if;
  return new;
end $$;

-- An app's own SQL writes text, never an envelope. Our functions, which write either, say so with a setting.
create function studymate_private.escape_direct_write() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  if 'on' in (current_setting('studymate.encoded', true), current_setting('studymate.numbered', true),
              current_setting('studymate.renewing', true))
  then
    return new;
  end if;
  if tg_table_name = 'chat_history' then
    if new.content is distinct from old.content then
      new.content := studymate_private.escaped(new.content);
    end if;
  elsif new.title is distinct from old.title then
    new.title := studymate_private.escaped(new.title);
  end if;
  return new;
end $$;
create trigger studymate_escape before insert or update of content on public.chat_history for each row
  when (new.content ^@ chr(1) and current_setting('row_security') = 'on')
  execute function studymate_private.escape_direct_write();
create trigger studymate_escape before insert or update of title on public.chat_sessions for each row
  when (new.title ^@ chr(1) and current_setting('row_security') = 'on')
  execute function studymate_private.escape_direct_write();

create or replace trigger studymate_sealed_added before insert on public.chat_history for each row
  when (true and current_setting('row_security') = 'on') execute function studymate_private.demand_key(content);
do $$
declare
  t record;
begin
  for t in select tgrelid::regclass as name, tgname from pg_trigger where tgfoid = 'studymate_private.demand_key'::regproc loop
    execute format('alter table %s enable trigger %I', t.name, t.tgname);
  end loop;
end $$;
drop function studymate_private.guard_one_more;

-- Makes the first of p_ids the store's key.
create or replace function public.studymate_adopt_key(p_ids jsonb) returns json
language plpgsql set search_path = '' as $$
begin
  perform studymate_private.check_not_blind(), pg_advisory_xact_lock(hashtextextended('studymate keys', 0));
  perform studymate_private.check_holds_key(array(select jsonb_array_elements_text(p_ids)));
  update public.studymate_keys set state = 'leaving', covers_all = false where state = 'current' and id <> p_ids ->> 0;
  insert into public.studymate_keys values (p_ids ->> 0, 'current') on conflict (id) do update set state = 'current';
  return '{}'::json;
end $$;

-- p_rows each have the columns p_key, the `xmin` that came with them, and new values for some of p_columns.
-- A row that has changed since, or is locked, is left. `replaced` is null if a new value is not unique.
-- p_ids are the caller's keys. They are checked here, since demand_key's triggers do not watch every column.
create or replace function public.studymate_replace_text(p_table text, p_key jsonb, p_columns jsonb, p_rows jsonb, p_ids jsonb)
returns json language plpgsql set search_path = '' set jit = off set enable_seqscan = off as $$
declare
  replaced bigint;
begin
  perform studymate_private.admit_writer(array(select jsonb_array_elements_text(p_ids)));
  -- The words stay the same, so the triggers that follow an edit must not fire.
  perform set_config('studymate.renewing', 'on', true);
  execute format(
    'with free as (
       select t.ctid as place, change from jsonb_array_elements($1) as change,
              jsonb_populate_record(null::%1$s, change) as given, %1$s t
       where %2$s and t.xmin::text = change ->> ''xmin'' for no key update of t skip locked)
     update %1$s t set (%3$s) = (select %3$s from jsonb_populate_record(t, free.change))
     from free where t.ctid = free.place',
    studymate_private.own_table(p_table), studymate_private.listed(p_key, 't.%1$I = given.%1$I', ' and '),
    studymate_private.listed(p_columns, '%I'))
  using p_rows;
  get diagnostics replaced = row_count;
  perform set_config('studymate.renewing', '', true);
  return json_build_object('replaced', replaced);
exception when unique_violation then
  return json_build_object('replaced', null);
end $$;

-- p_title is in its stored form.
create function studymate_private.set_title(p_session_id text, p_title text) returns void
language plpgsql set search_path = '' as $$
begin
  perform set_config('studymate.encoded', 'on', true);
  update public.chat_sessions set title = p_title where id = p_session_id;
  perform set_config('studymate.encoded', '', true);
end $$;

create or replace function studymate_private.create_conversation(p_session_id text, p_user_id text, p_title text)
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

create or replace function studymate_private.rename(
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

-- 3. A conversation in which the learner has written the tutor's side is not graded.

alter table public.chat_sessions add column is_self_taught boolean;
comment on column public.chat_sessions.is_self_taught is
  'The learner has written on the tutor''s side, and so could have set their own questions. Nothing in it is graded.';

-- Direct inserts. The conversation stays locked until commit, so positions become visible in order.
create or replace function studymate_private.number_message() returns trigger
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

-- p_messages: [{role, content, metadata, item, at}], where the first `at` dates them all.
-- Where they are encrypted, the first has `sealed_for`, the conversation's id, and may have the receipt's `digest`.
-- Returns [[id, position, created_at, serial]].
-- p_as_learner holds a trusted caller to a signed-in learner's limits.
create or replace function studymate_private.append(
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

-- p_message, {role, content, item}, replaces the wording. p_metadata is merged. Returns the row.
create or replace function studymate_private.update_message(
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

-- Begins p_fork_id with a copy of a conversation up to the position p_until. A repeat changes nothing.
-- p_messages, [{id, version, content, item}], is what studymate_transcript gave, with its text encoded for the fork.
-- If that is out of date, nothing is stored and `forked` is false: words that have just been deleted must not return.
create or replace function studymate_private.fork(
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

-- 4. Text from before there were envelopes stays text.

-- Escapes stored text that only begins as an envelope does. It reads every message, so `studymate db migrate` calls it
-- once the tables are unlocked, and then drops it. p_predates_envelopes says that the store comes straight from 0.1.0,
-- or from an app's own table. Otherwise it leaves whatever could be a real envelope.
create procedure studymate_private.escape_old_text(p_predates_envelopes boolean)
language plpgsql set search_path = '' set row_security = off as $$
declare
  header constant text := '^\x01sm\d:[0-9a-f]{8}[0-9a-f,]*:';
  whole constant text := '^\x01sm1:[0-9a-f]{8}(,[0-9a-f]{8})*:[A-Za-z0-9+/]{38,}=*$';
  known_keys text[] := array(select id from public.studymate_keys);
begin
  perform set_config('studymate.renewing', 'on', true);
  with escaped as (
    update public.chat_history h set content = chr(1) || content
    where left(content, 100) ~ header and (content !~ whole or substr(content, 6, 8) <> all (known_keys)
      and not exists (select from public.chat_sessions where id = h.session_id and is_encrypted))
    returning id, content)
  -- A concern has by now taken a copy of its message.
  update public.studymate_concerns set words = escaped.content from escaped where message_id = escaped.id;
  update public.chat_sessions set title = chr(1) || title
  where title ~ header and (title !~ whole or p_predates_envelopes and substr(title, 6, 8) <> all (known_keys));
  update public.studymate_marks set why = chr(1) || why
  where why ~ header and (why !~ whole or p_predates_envelopes and substr(why, 6, 8) <> all (known_keys));
  perform set_config('studymate.renewing', '', true);
end $$;
revoke all on procedure studymate_private.escape_old_text from public;

-- 5. Only workers of 0.1.0 import or prune in one transaction.

drop function public.studymate_publish_upload, public.studymate_prune;

-- Counts what would go.
create function public.studymate_count_prunable(p_days float8) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set jit = off as $$
declare
  cutoff timestamptz := studymate_private.prune_cutoff(p_days);
begin
  return (
    select json_build_object(
      'before', cutoff, 'messages', count(*), 'conversations', count(distinct session_id), 'wordings', (
        select count(*) from public.studymate_enrolments,
                             jsonb_object_keys(studymate_private.old_wordings(user_id, course_id, cutoff))))
    from studymate_private.prunable(cutoff, null));
end $$;

call studymate_private.set_access(null, 'function',
  'studymate_private.check_may_begin', 'studymate_private.check_holds_key', 'studymate_private.admit_writer',
  'studymate_private.escape_direct_write', 'studymate_private.set_title', 'public.studymate_count_prunable');
call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
