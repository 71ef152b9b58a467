-- The library's limits, for callers who do not go through it.

-- jsonb spells a number out, so the eight bytes of 1e131071 become 128 KiB that few programs can read back.
-- The library sends integers of up to 4,096 bits, and floats.
create function studymate_private.check_numbers(p_json jsonb) returns jsonb
language plpgsql immutable set search_path = '' as $$
begin
  if p_json @? 'strict $.** ? (@.type() == "number")' then
    if exists (
      select from jsonb_path_query(p_json, 'strict $.** ? (@.type() == "number")') as item, cast(item as numeric) as n
      where abs(n) >= 2::numeric ^ 4096 or scale(n) > 400 or scale(n) > 0 and abs(n) > 1.7976931348623157e308
    ) then
      raise sqlstate 'PT400' using message = 'metadata holds a number that is too large, or has too many digits';
    end if;
  end if;
  return p_json;
end $$;

create function studymate_private.check_time(p_time timestamptz, p_field text) returns timestamptz
language plpgsql immutable set search_path = '' as $$
begin
  -- A day's margin, since the library counts years in the caller's own time zone.
  if p_time not between '1899-12-31 00:00Z' and '9000-01-02 00:00Z' then
    raise sqlstate 'PT400' using message = p_field || ' must be between the years 1900 and 9000';
  end if;
  return p_time;
end $$;

create function studymate_private.check_learners(p_user_ids jsonb) returns jsonb
language plpgsql immutable set search_path = '' as $$
begin
  if jsonb_array_length(p_user_ids) > 500 then
    raise sqlstate 'PT400' using message = 'At most 500 learners can be read in one call';
  end if;
  return p_user_ids;
end $$;

-- A regular expression that finds p_query, taking each letter of p_cases for its fellow in p_folded.
-- Running translate() on the messages would cost their length times that of p_cases, and cannot be cancelled.
create function studymate_private.search_pattern(p_query text, p_cases text, p_folded text) returns text
language plpgsql immutable strict set search_path = '' as $$
declare
  classes text[];
begin
  if length(p_query) not between 1 and 1000 then
    raise sqlstate 'PT400' using message = 'query must have 1 to 1,000 characters';
  elsif length(p_cases) > 3000 or length(p_folded) <> length(p_cases) then
    raise sqlstate 'PT400' using message = 'cases and folded must be of one length, of at most 3,000 characters';
  end if;
  classes := array(
    select class
    from string_to_table(translate(p_query, p_cases, p_folded), null) with ordinality as wanted (folded, place)
    join (
      select translate(letter, p_cases, p_folded) as folded,
             string_agg(E'\\U' || lpad(to_hex(ascii(letter)), 8, '0'), '') as class
      from (select distinct string_to_table(p_query || p_cases || p_folded, null) as letter) known group by 1
    ) alike using (folded) order by place);
  -- Each letter is written in ten characters.
  if exists (select from unnest(classes) as class where length(class) > 80) then
    raise sqlstate 'PT400' using message = 'cases may give a letter at most 8 forms';
  end if;
  return '[' || array_to_string(classes, '][') || ']';
end $$;

call studymate_private.set_access('execute', 'function',
  'studymate_private.check_numbers', 'studymate_private.search_pattern', 'studymate_private.check_learners');
call studymate_private.set_access(null, 'function', 'studymate_private.check_time');

-- A function and not a constraint, so that rows from before the upgrade stay as they are.
create or replace function studymate_private.check_message(
  p_message public.chat_history, p_conversation public.chat_sessions, p_from_learner boolean
) returns boolean language plpgsql immutable set search_path = '' as $$
begin
  if (p_message.role in ('user', 'assistant', 'system') or p_message.role = 'tool' and p_message.item is not null)
    is not true
  then
    raise sqlstate 'PT400' using message = 'role must be user, assistant or system';
  elsif p_message.content is null or octet_length(p_message.content) > 1048576 then
    raise sqlstate 'PT400' using message = 'content must be text of at most 1 MiB';
  elsif octet_length(p_message.item) > 8388608 then
    raise sqlstate 'PT400' using message = 'item is larger than the limit of 8 MiB';
  elsif octet_length(studymate_private.check_numbers(p_message.metadata)::text) > 65536
    or p_message.metadata @? 'strict $.**{33}'
  then
    raise sqlstate 'PT400' using message = 'metadata must be at most 64 KiB, nested at most 32 deep';
  elsif p_from_learner and (p_message.role <> 'user' or p_message.item is not null)
    and studymate_private.is_course(p_conversation)
  then
    raise sqlstate 'PT403' using message = 'A learner may only add their own user messages to a course conversation';
  end if;
  return true;
end $$;

-- The time for the last of p_added imported messages, which are dated p_at. Call it with the conversation locked.
create or replace function studymate_private.date_import(p_session_id text, p_at timestamptz, p_added integer) returns timestamptz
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

create or replace function public.studymate_append(
  p_session_id text, p_messages jsonb, p_key text, p_user_id text default null,
  p_create boolean default true, p_as_learner boolean default false
) returns json language plpgsql set search_path = '' as $$
begin
  -- Checked here as well, since the digest that is taken first would spell every number out.
  return studymate_private.append(
    p_session_id, studymate_private.check_numbers(p_messages), p_key, p_user_id, p_create, p_as_learner);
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
        select json_build_array(a.number, left(h.content, 2000))
        from public.studymate_answers a join public.chat_history h on h.id = a.message_id
        where (p_detail or p_wrong_words) and a.user_id = learner and a.course_id = p_course_id
          and (p_detail or not a.correct or a.number = any (array(
            select answer from public.studymate_marks
            where user_id = learner and course_id = p_course_id and kind = 'wrong')))),
      'askings', array(
        select json_build_array(a.number, a.asked, question.content, coalesce(question.metadata ? 'posed', false))
        from public.studymate_answers a left join lateral (
          -- The message that asked it: of the few before the answer, the latest that names it, or else the latest.
          select q.content, q.metadata from public.chat_history h, lateral (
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

call studymate_private.suit_any_host();

notify pgrst, 'reload schema';
