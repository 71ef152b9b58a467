-- Text may be stored encrypted. No row changes, and plain text is handled as before.

-- What SQL can tell of encrypted text, which is chr(1) || 'sm1:<key ids>:<base64>'. No key ever comes here.
-- Where every plain message passes, `^@ chr(1)` is tried first, to save a call.

create function studymate_private.is_sealed(p_stored text) returns boolean
language sql immutable set search_path = ''
return left(p_stored, 100) ~ '^\x01sm\d:[0-9a-f]{8}[0-9a-f,]*:';

-- The key that sealed it, then the other keys that its writer held.
create function studymate_private.key_ids(p_stored text) returns text[]
language sql immutable set search_path = ''
return string_to_array(split_part(left(p_stored, 100), ':', 2), ',');

-- The size of the text that was stored. An envelope adds its header, and 28 bytes before base64.
create function studymate_private.plain_bytes(p_stored text) returns integer
language sql immutable set search_path = ''
return case when not studymate_private.is_sealed(p_stored) then octet_length(p_stored) else
  (octet_length(p_stored) - 6 - length(split_part(left(p_stored, 100), ':', 2))) / 4 * 3 - 28
  - (2 - length(rtrim(right(p_stored, 2), '='))) end;

-- Plain text from a writer that knows nothing of envelopes, marked so that it is not taken for one.
create function studymate_private.escaped(p_text text) returns text
language sql immutable set search_path = ''
return case when studymate_private.is_sealed(p_text) then chr(1) || p_text else p_text end;

-- An envelope opens only with its conversation's id. This is for readers who would not know that otherwise.
-- They get p_if_plain for plain text, which SQL can cut short.
create function studymate_private.placed(p_stored text, p_session_id text, p_if_plain text) returns text
language sql immutable set search_path = ''
return case when studymate_private.is_sealed(p_stored) then p_stored || ' ' || p_session_id else p_if_plain end;

call studymate_private.set_access('execute', 'function',
  'studymate_private.is_sealed', 'studymate_private.plain_bytes', 'studymate_private.placed');
call studymate_private.set_access(null, 'function', 'studymate_private.key_ids', 'studymate_private.escaped');

alter table public.chat_sessions add column is_encrypted boolean;
comment on column public.chat_sessions.is_encrypted is 'An encrypted message has been appended, so no plain one may be.';

-- A function and not a constraint, so that rows from before the upgrade stay as they are.
create or replace function studymate_private.check_message(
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
  if new.content ^@ chr(1) then
    new.content := studymate_private.escaped(new.content);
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

create or replace trigger studymate_guard before update on public.chat_history
  for each row when (current_setting('studymate.renewing', true) is distinct from 'on')
  execute function studymate_private.guard_edit();

-- Whole records, oldest first; `messages` is null when the conversation is unknown or not the caller's.
-- A search maps the letters p_cases to p_folded, since lower() depends on the database's locale.
-- Its query has each accent joined to its letter, and also finds a message in which they were typed apart.
-- It finds every encrypted message, so that a caller without the key gets an error, and not too few.
create or replace function public.studymate_messages(
  p_session_id text, p_user_id text default null, p_limit bigint default null,
  p_before bigint default null, p_after bigint default null, p_before_id text default null,
  p_query text default null, p_cases text default '', p_folded text default '',
  p_items boolean default false, p_count boolean default false
) returns json language plpgsql stable
set search_path = '' set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  pattern text := studymate_private.search_pattern(p_query, coalesce(p_cases, ''), coalesce(p_folded, ''));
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
             normalize(content, nfc) ~ pattern end)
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

-- For a repeat of an encrypted append, whose digest only the caller can compare: it ends the first stamp.
create function studymate_private.earlier_stamps(p_session_id text, p_key text) returns json
language plpgsql set search_path = '' as $$
begin
  return coalesce(
    (select jsonb_insert(result::jsonb, '{0,4}', to_jsonb('\x' || encode(digest, 'hex')))::json
     from public.studymate_receipts where session_id = p_session_id and key = p_key and json_typeof(result) = 'array'),
    studymate_private.earlier_result(p_session_id, p_key, ''));
end $$;
call studymate_private.set_access(null, 'function', 'studymate_private.earlier_stamps');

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
  return result;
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
  update public.chat_sessions set title = p_title where id = p_session_id and title is null and p_title is not null;
end $$;

-- chat_history with integer ids, for SQLModel.
create or replace view public.studymate_numbered_messages with (security_invoker = on) as
select h.serial as id, s.number as conversation_id, s.user_id, h.role,
       case when h.content ^@ chr(1) then studymate_private.placed(h.content, s.id, h.content) else h.content end as content,
       h.created_at
from public.chat_sessions s join public.chat_history h on h.session_id = s.id
where s.number is not null and h.serial is not null and (h.role <> 'tool' or h.item is null);

create or replace function studymate_private.insert_numbered_message() returns trigger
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

-- The first few of p_unread, each after some messages for context. A message and its question cost two.
create or replace function studymate_private.next_batch(p_session_id text, p_unread bigint[], p_after bigint, p_budget integer)
returns json[] language plpgsql stable set search_path = '' as $$
declare
  batch bigint[] := array(
    select position from (
      select position, sum(cost) over (order by position) as spent from (
        select position, least(position - lag(position, 1, p_after) over (order by position), 2) as cost
        from unnest(p_unread[:p_budget]) as unread (position)) costs) totals
    where spent <= p_budget order by position);
begin
  return array(
    select json_build_object(
      'id', h.id, 'position', h.position, 'role', h.role, 'at', extract(epoch from h.created_at),
      'to_read', h.position = any (batch),
      'content', case when length(h.content) > 3000 and not studymate_private.is_sealed(h.content)
                      then left(h.content, 1500) || ' … ' || right(h.content, 1500)
                      else h.content end,
      'problem_id', h.metadata ->> 'problem_id',
      'item', (select a.item from public.studymate_answers a where a.message_id = h.id),
      'correct', (select a.correct from public.studymate_answers a where a.message_id = h.id))
    from public.chat_history h
    where h.session_id = p_session_id and h.position = any (array(
      select shown.position from unnest(batch) as unread (position), lateral (
        select e.position from public.chat_history e
        where e.session_id = p_session_id and e.role <> 'tool' and e.position <= unread.position
        order by e.position desc limit case unread.position when batch[1] then 12 else 6 end) shown))
    order by h.position);
end $$;

-- Every topic's standing, and the detail of p_topics (by default, the topic that the tutor is on).
-- Its cost depends on the size of the course, never on the length of the learner's past.
create or replace function public.studymate_load(
  p_user_id text, p_course_id text, p_topics jsonb default null, p_session_id text default null,
  p_key text default null, p_read_by text default null
) returns json language plpgsql stable
set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set enable_bitmapscan = off set enable_sort = off set jit = off as $$
declare
  enrolment public.studymate_enrolments;
  fitted record;
  wanted text;
  details json[] := array[]::json[];
begin
  select * into enrolment from public.studymate_enrolments where user_id = p_user_id and course_id = p_course_id;
  select version, weights into fitted from public.studymate_weights
  where course_id = p_course_id order by version desc limit 1;
  for wanted in
    select jsonb_array_elements_text(coalesce(p_topics, jsonb_path_query_array(enrolment.place, '$.topic ? (@ != null)')))
  loop
    details := details || (select json_build_object(
      'topic', wanted,
      'state', (select state from public.studymate_progress
                where user_id = p_user_id and course_id = p_course_id and topic = wanted),
      'material', (select material from public.studymate_materials
                   where user_id = p_user_id and course_id = p_course_id and topic = wanted),
      'difficulty', (select difficulty from public.studymate_difficulties
                     where course_id = p_course_id and version = fitted.version and topic = wanted),
      'decision', (select json_build_object('fingerprint', fingerprint, 'next_topic', next_topic, 'content', content)
                   from public.studymate_decisions
                   where p_session_id is not null and user_id = p_user_id and course_id = p_course_id and topic = wanted
                   order by number desc limit 1)));
  end loop;
  return json_build_object(
    'now', extract(epoch from clock_timestamp()),
    'enrolled', extract(epoch from enrolment.created_at)::text,
    'version', coalesce(enrolment.version, 0),
    'stale', coalesce(enrolment.stale, studymate_private.last_answer(p_user_id, p_course_id) > 0),
    'overall', enrolment.overall,
    'place', enrolment.place,
    'session_id', enrolment.session_id,
    'weights_version', coalesce(fitted.version, 0),
    'weights', fitted.weights,
    'standings', array(
      select json_build_array(topic, status, understanding, extract(epoch from next_review))
      from public.studymate_progress where user_id = p_user_id and course_id = p_course_id),
    'materials', array(
      select topic from public.studymate_materials where user_id = p_user_id and course_id = p_course_id),
    'topics', details,
    'outline', (select digest from public.studymate_outlines where course_id = p_course_id),
    'unread', case when p_session_id is not null
      then studymate_private.unread(p_user_id, p_course_id, p_topics ->> 0, p_session_id, p_read_by) end,
    'has_untold_concerns', p_session_id is null
      and cardinality(studymate_private.untold_concerns(p_user_id, p_course_id)) > 0,
    'keyed', (
      select json_build_object('topic', topic, 'item', item, 'correct', correct, 'helped', helped)
      from public.studymate_answers where user_id = p_user_id and course_id = p_course_id and key = p_key),
    'pending', (
      select json_build_object(
        'message_id', t.message_id, 'position', t.position, 'posed', t.posed, 'at', extract(epoch from t.at),
        'text', h.content,
        'earlier_grade', (
          select json_build_object(
            'course_id', a.course_id, 'topic', a.topic, 'correct', a.correct, 'misconception', a.misconception,
            'graded_by', a.graded_by)
          from public.studymate_answers a where a.message_id = t.message_id),
        -- The same words as the last message, sent before that was replied to.
        'is_resent', (
          select (select position from public.chat_history where id = e.reply_id) > t.position
            and (select content from public.chat_history where id = e.message_id) = h.content
          from public.studymate_turns e
          where e.user_id = p_user_id and e.course_id = p_course_id and (e.result is null) = false
          order by e.position desc limit 1),
        -- Envelopes differ each time, so where there is one the caller compares.
        'sent_before', case when h.content ^@ chr(1) then (
          select (select content from public.chat_history where id = e.message_id
                  and (select position from public.chat_history where id = e.reply_id) > t.position)
          from public.studymate_turns e
          where e.user_id = p_user_id and e.course_id = p_course_id and (e.result is null) = false
          order by e.position desc limit 1) end)
      from public.studymate_turns t, lateral (select content from public.chat_history where id = t.message_id limit 1) h
      where t.user_id = p_user_id and t.course_id = p_course_id and (t.result is null) = true
      order by t.position limit 1));
end $$;

drop function public.studymate_begin_turn;
-- Stores the learner's message before anything else is done with it, then loads.
-- p_seal has what an encrypted message adds for `append`.
create function public.studymate_begin_turn(
  p_user_id text, p_course_id text, p_text text, p_key text, p_at float8 default null, p_seal jsonb default '{}'
) returns json language plpgsql set search_path = '' set enable_seqscan = off as $$
declare
  enrolment public.studymate_enrolments := studymate_private.lock_enrolment(p_user_id, p_course_id, true);
  stamp json := studymate_private.append(
    enrolment.session_id, jsonb_build_array(jsonb_build_object('role', 'user', 'content', p_text) || p_seal),
    p_key, p_user_id, false, false) -> 0;
  message uuid := (stamp ->> 0)::uuid;
begin
  insert into public.studymate_turns (message_id, user_id, course_id, position, posed, at)
  select id, p_user_id, p_course_id, position, coalesce((enrolment.place ->> 'posed')::bigint, 0),
         coalesce(to_timestamp(p_at), created_at)
  from public.chat_history where id = message on conflict do nothing;
  return json_build_object(
    'record', public.studymate_load(p_user_id, p_course_id), 'earlier_digest', stamp -> 4,
    'turn', (select json_build_object(
               'message_id', message_id, 'result', result,
               'reply', (select content from public.chat_history where id = reply_id))
             from public.studymate_turns where message_id = message));
end $$;

drop function public.studymate_say;
-- The app's own reply, stored as the tutor's.
create function public.studymate_say(
  p_user_id text, p_course_id text, p_text text, p_key text, p_seal jsonb default '{}'
) returns json language plpgsql set search_path = '' set enable_seqscan = off as $$
declare
  enrolment public.studymate_enrolments := studymate_private.lock_enrolment(p_user_id, p_course_id, true);
  stamp json := studymate_private.append(
    enrolment.session_id, jsonb_build_array(jsonb_build_object('role', 'assistant', 'content', p_text) || p_seal),
    p_key, p_user_id, false, false) -> 0;
begin
  -- Tagged afterwards, so that a repeat is the same message to its key even when the lesson has moved on.
  update public.chat_history
  set metadata = jsonb_build_object(
    'problem_id', enrolment.place -> 'problem', 'posed', coalesce(enrolment.place -> 'posed', '0'))
  where id = (stamp ->> 0)::uuid and metadata -> 'posed' is null;
  return json_build_object('earlier_digest', stamp -> 4);
end $$;
call studymate_private.set_access(null, 'function', 'public.studymate_begin_turn', 'public.studymate_say');

-- Some learners' answers and marks. p_detail adds their decisions, the words that they typed and what they were asked.
-- p_wrong_words adds only the words of answers that were marked wrong, at first or since.
create or replace function public.studymate_events(
  p_course_id text, p_user_ids jsonb, p_detail boolean default false, p_wrong_words boolean default false
) returns json language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select array_to_json(array(
    select json_build_object(
      'user_id', learner,
      'answers', array(
        select json_build_array(
          topic, item, correct, date_part('epoch', at), helped, multiple_choice, topic_size, misconception, graded_by, number,
          mastery)
        from public.studymate_answers where user_id = learner and course_id = p_course_id order by number),
      'marks', array(
        select json_build_array(
          topic, kind, date_part('epoch', at), date_part('epoch', created_at), answer, misconception, made_by, why, key,
          after_answer, number, set_aside)
        from public.studymate_marks where user_id = learner and course_id = p_course_id order by number),
      'words', array(
        select json_build_array(a.number, case when h.content ^@ chr(1)
          then studymate_private.placed(h.content, h.session_id, left(h.content, 2000)) else left(h.content, 2000) end)
        from public.studymate_answers a join public.chat_history h on h.id = a.message_id
        where (p_detail or p_wrong_words) and a.user_id = learner and a.course_id = p_course_id
          and (p_detail or not a.correct or a.number = any (array(
            select answer from public.studymate_marks
            where user_id = learner and course_id = p_course_id and kind = 'wrong')))),
      -- Answers whose message has been edited or deleted. Only a key and a model mark messages.
      'changed', array(
        select number from public.studymate_answers
        where (p_detail or p_wrong_words) and user_id = learner and course_id = p_course_id
          and (reworded or message_id is null and graded_by in ('key', 'model'))),
      'askings', array(
        select json_build_array(a.number, a.asked, question.content, coalesce(question.metadata ? 'posed', false))
        from public.studymate_answers a left join lateral (
          -- The message that asked it: of the few before the answer, the latest that names it, or else the latest.
          select studymate_private.placed(q.content, q.session_id, q.content) as content, q.metadata
          from public.chat_history h, lateral (
            select * from public.chat_history e
            where e.session_id = h.session_id and e.position < h.position and e.role = 'assistant'
            order by e.position desc limit 5) q
          where a.asked is null and h.id = a.message_id
          order by (q.metadata ->> 'problem_id' = a.item) is true desc, q.position desc limit 1) question on true
        where p_detail and a.user_id = learner and a.course_id = p_course_id),
      'decisions', array(
        select d from (
          select topic, action, next_topic, understanding, evidence, last_answer, reason, would_change, weights_version,
                 date_part('epoch', created_at) as at
          from public.studymate_decisions where p_detail and user_id = learner and course_id = p_course_id
          order by topic, number) d))
    from jsonb_array_elements_text(studymate_private.check_learners(p_user_ids)) as learner))
$$;

create or replace trigger studymate_forget_edited after update on public.chat_history
  referencing old table as was new table as now_is
  for each statement when (current_setting('studymate.renewing', true) is distinct from 'on')
  execute function studymate_private.forget_edited();

-- The messages that a context of p_tokens could hold, oldest first: system messages, and the newest of the others.
-- Sizes are weighed before any text is fetched. A message costs at least a token for every four bytes, and four more.
-- The first system message, the newest message and the newest user message come whatever their size.
-- `preceding` is the last assistant message before these whose metadata has the key p_tag, without its text.
create or replace function public.studymate_recent(
  p_session_id text, p_tokens bigint, p_user_id text default null, p_tag text default null
) returns json language plpgsql stable
set search_path = '' set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
  attachment_tokens constant integer := 800;  -- As in backend/storage/tokens.py.
  oldest bigint;
  positions bigint[] := '{}';
  spent bigint := 0;
  message record;
begin
  if studymate_private.may_read(p_session_id, p_user_id) then
    for message in
      select position, role = 'tool' as is_tool,
             case when content ^@ chr(1) then studymate_private.plain_bytes(content) else octet_length(content) end as text_bytes,
             case when item is null then 0 else studymate_private.plain_bytes(item) end as item_bytes
      from public.chat_history where session_id = p_session_id and role <> 'system' order by position desc
    loop
      spent := spent + case when message.is_tool then 2 else 4 + message.text_bytes / 4 end;
      -- An item repeats the text, and its JSON can be six times the size of what a model reads of it.
      -- However large the rest is, it may be one picture.
      spent := spent + least(greatest(message.item_bytes - 6 * message.text_bytes - 512, 0) / 24, attachment_tokens);
      exit when spent > p_tokens and positions <> '{}';
      positions := positions || message.position;
    end loop;
    -- A tool's result is of no use without the call, which is among the items just before it.
    positions := positions || array(
      select position from (
        select position, role, studymate_private.plain_bytes(item) as bytes,
               lag(role, 1, 'tool') over (order by position desc) as next_role
        from public.chat_history
        where session_id = p_session_id and position < positions[cardinality(positions)]
        order by position desc limit 16
      ) before where (role = 'tool' or role = 'assistant' and next_role = 'tool') and bytes <= 65536);
    positions := positions || array(
      select position from public.chat_history where session_id = p_session_id and role = 'user'
      order by position desc limit 1);
    oldest := (select min(position) from unnest(positions) as position);
    positions := positions || array(
      select position from (
        select position, row_number() over (order by position) = 1 as is_first,
               sum(4 + studymate_private.plain_bytes(content) / 4) over (order by position desc) as tokens_from_here
        from public.chat_history where session_id = p_session_id and role = 'system'
      ) instructions where is_first or tokens_from_here <= p_tokens);
  end if;
  return json_build_object(
    'is_trusted', not row_security_active('public.chat_history'::regclass),
    'preceding', (
      select m from (
        select id, position, serial, role, '' as content, metadata, created_at from public.chat_history
        where p_tag is not null and session_id = p_session_id and position < oldest and role = 'assistant'
          and metadata ? p_tag
        order by position desc limit 1
      ) m),
    'messages', array(
      select m from (
        select id, position, serial, role, content, metadata, created_at, item
        from public.chat_history where session_id = p_session_id and position = any (positions) order by position
      ) m));
end $$;

-- Whether a title shares three words in a row with a message, or either holds the whole of the other.
create or replace function studymate_private.quotes(p_title text, p_content text) returns boolean
language plpgsql immutable set search_path = '' as $$
declare
  gaps constant text := '[[:punct:][:space:]]+';
  title text := btrim(regexp_replace(lower(rtrim(p_title, '…')), gaps, ' ', 'g'));
  content text := btrim(regexp_replace(lower(p_content), gaps, ' ', 'g'));
  words text[] := string_to_array(title, ' ');
begin
  if studymate_private.is_sealed(p_title) or studymate_private.is_sealed(p_content) then
    return false;  -- The caller has compared these: see studymate_sealed_titles.
  end if;
  return length(content) > 3 and strpos(title, content) > 0 or exists (
    select from generate_series(1, greatest(cardinality(words) - 2, 1)) as n
    where title <> '' and strpos(content, array_to_string(words[n:n + 2], ' ')) > 0);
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
      update public.chat_history
      set role = p_message ->> 'role', content = p_message ->> 'content', item = p_message ->> 'item'
      where id = p_message_id;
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
      title = coalesce(title, studymate_private.check_title(p_title))
  where id = p_fork_id;
  -- Notes are drawn from the originals.
  insert into public.studymate_reflections values (p_fork_id, copied.position);
  insert into public.studymate_receipts (session_id, key, digest, result) values (p_fork_id, own_key, digest, '{}');
  return json_build_object('forked', true);
exception
  when sqlstate 'PT412' then
    return json_build_object('forked', false);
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
    update public.chat_sessions set title = studymate_private.check_title(p_title) where id = p_session_id;
    insert into public.studymate_receipts (session_id, key, digest, result) values (p_session_id, p_key, digest, '{}');
  end if;
  return '{}';
end $$;

call studymate_private.suit_any_host();
