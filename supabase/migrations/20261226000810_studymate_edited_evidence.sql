-- Evidence, recall and contexts, now that messages can be reworded, copied, and hold pictures and tool calls.

alter table public.studymate_answers add column reworded boolean;
comment on column public.studymate_answers.reworded is 'Its message has been edited since it was marked.';

create or replace function studymate_private.unread_positions(p_session_id text, p_after bigint) returns bigint[]
language plpgsql stable set search_path = '' as $$
begin
  p_after := greatest(p_after, (select copied_until from public.chat_sessions where id = p_session_id));
  return array(
    select h.position from public.chat_history h
    where h.session_id = p_session_id and h.position > p_after and h.role = 'user'
      and (select true from public.studymate_answers a where a.message_id = h.id) is null
      and (select true from public.studymate_concerns c where c.message_id = h.id limit 1) is null
      and (select t.result from public.studymate_turns t where t.message_id = h.id) is null
    order by h.position);
end $$;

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
      -- Answers whose message has been edited or deleted. Only a key and a model mark messages.
      'changed', array(
        select number from public.studymate_answers
        where (p_detail or p_wrong_words) and user_id = learner and course_id = p_course_id
          and (reworded or message_id is null and graded_by in ('key', 'model'))),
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

create or replace function public.studymate_unindexed(p_user_id text, p_held jsonb, p_longest bigint default null) returns json
language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
  most_messages constant integer := 25000;
  most_bytes constant integer := 8388608;
begin
  return (
    with gaps as materialized (
      select s.id, s.copied_until, gap from public.chat_sessions s, unnest(
        int8multirange(int8range(1, s.last_position + 1)) - coalesce(p_held ->> s.id, '{}')::int8multirange) as gap
      where s.user_id = p_user_id order by s.updated_at desc, s.id, gap
    ), missing as (
      select h.*, sum(octet_length(h.content)) over (rows unbounded preceding) as bytes_so_far
      from gaps, lateral (
        select session_id, position, studymate_private.stamp(id, xmin) as stamp, role, created_at, metadata,
               position <= coalesce(copied_until, 0) as is_copy,
               case when role not in ('system', 'tool') and octet_length(content) > 0 then content end as content
        from public.chat_history
        where session_id = gaps.id and position >= lower(gap) and position < upper(gap)
          and (p_longest is null or octet_length(content) <= p_longest)
        order by position
      ) h limit most_messages
    ), page as (
      select *, coalesce(bytes_so_far - coalesce(octet_length(content), 0), 0) < most_bytes as fits from missing
    )
    select json_build_object(
      'messages', coalesce(json_agg(
        case when content is null then json_build_array(session_id, position, stamp)
        else json_build_array(session_id, position, stamp, role, extract(epoch from created_at),
                              left(metadata ->> 'name', 100), content, is_copy) end) filter (where fits), '[]'),
      'more', count(*) = most_messages or count(*) filter (where not fits) > 0)
    from page);
end $$;

create or replace function studymate_private.forget_edited() returns trigger
language plpgsql security definer set search_path = '' as $$
declare
  reworded_ids uuid[] := array(
    select id from (select id, role, content from was except select id, role, content from now_is) changed);
begin
  update public.studymate_answers set reworded = true where message_id = any (reworded_ids);
  -- The rules for concerns have not seen the new words. The topic '' holds their place.
  update public.studymate_readings r set position = edited.first - 1 from (
    select session_id, min(position) as first from now_is where role = 'user' and id = any (reworded_ids) group by 1
  ) edited where r.session_id = edited.session_id and r.topic = '' and r.position >= edited.first;
  perform studymate_private.forget_messages(array_agg(session_id), array_agg(span), reworded_ids)
  from (
    select session_id, int8range(min(position), max(position), '[]') as span from (
      select id, session_id, position, role, content, metadata -> 'name' from was
      except select id, session_id, position, role, content, metadata -> 'name' from now_is
    ) edited group by 1) spans;
  return null;
end $$;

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
      select position, role = 'tool' as is_tool, octet_length(content) as text_bytes,
             coalesce(octet_length(item), 0) as item_bytes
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
        select position, role, octet_length(item) as bytes,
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
               sum(4 + octet_length(content) / 4) over (order by position desc) as tokens_from_here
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

create or replace function studymate_private.screening(p_user_id text, p_course_id text, p_session_id text) returns json
language plpgsql stable set search_path = '' as $$
declare
  screened bigint := coalesce(
    (select position from public.studymate_readings
     where user_id = p_user_id and course_id = p_course_id and topic = '' and session_id = p_session_id),
    (select position from public.chat_history where session_id = p_session_id and role = 'user'
     order by position desc offset 1000 limit 1), 0);
  copied bigint := (select copied_until from public.chat_sessions where id = p_session_id);
  newest bigint := (
    select position from public.chat_history where session_id = p_session_id and role = 'user'
    order by position desc limit 1);
begin
  return json_build_object(
    'messages', array(
      select json_build_object('id', h.id, 'position', h.position, 'content', h.content, 'is_raised', coalesce(
        (select true from public.studymate_concerns c where c.message_id = h.id and c.user_id = p_user_id),
        case when h.position <= copied and h.position < newest then (
          select true from public.studymate_concerns c join public.chat_history original on original.id = c.message_id
          where c.user_id = p_user_id and (original.position, original.created_at) = (h.position, h.created_at)
          limit 1) end))
      from public.chat_history h where h.session_id = p_session_id and h.position > screened and h.role = 'user'
      order by h.position limit 200),
    'latest_concern', (
      select kind from public.studymate_concerns where user_id = p_user_id and resolved_at is null and message_id = (
        select id from public.chat_history where session_id = p_session_id and position = newest)));
end $$;

call studymate_private.suit_any_host();
