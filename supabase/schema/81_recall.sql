-- A learner's index for recall. Trusted callers only.
--
-- The library builds it, at recall, from the messages that no block covers yet, so storing a message costs nothing
-- here. A block covers only positions that were seen, so the order in which writers commit does not matter.
-- It is derived: it is not exported, and any of it may be deleted at any time.

create table public.studymate_blocks (
  id uuid primary key default gen_random_uuid(),
  user_id text collate "C" not null,
  format text not null,
  spans jsonb not null,
  words json not null,
  embedder text,
  vectors json
);
alter table public.studymate_blocks alter words set storage external, alter vectors set storage external;
comment on column public.studymate_blocks.spans is 'The positions that it covers: {conversation: int8multirange}.';
comment on column public.studymate_blocks.words is 'Opaque to SQL, as vectors is. It holds the learner''s words. '
  'Both are JSON strings, so that no read has to escape them.';
create index studymate_blocks_by_learner on public.studymate_blocks (user_id);

-- Whoever changes a conversation's messages, and whoever saves something made from them, first writes its row here.
-- So either the saver finds the change, or the changer finds what was saved. A lock alone would not do: only a write
-- stops a repeatable-read transaction whose snapshot is too old. Appends lock chat_sessions, and never wait for this.
create table public.studymate_guards (
  session_id text primary key references public.chat_sessions on delete cascade
);

create function studymate_private.take_guards(p_session_ids text[]) returns void
language sql set search_path = '' as $$
  insert into public.studymate_guards select id from public.chat_sessions where id = any (p_session_ids) order by id
  on conflict (session_id) do update set session_id = excluded.session_id
$$;

-- A number that changes whenever a message's row does. Sums of these stay exact in any reader of JSON.
create function studymate_private.stamp(p_id uuid, p_xmin xid) returns bigint
language sql stable set search_path = ''
return uuid_hash_extended(p_id, p_xmin::text::bigint) >> 28;

-- Whether what was read is still the learner's, and still as it was. Take the guards first.
-- p_read: [{session_id, first, last, stamp}], where stamp is the sum of those messages' stamps.
create function studymate_private.is_unchanged(p_user_id text, p_read jsonb) returns boolean
language sql set search_path = '' set jit = off as $$
  select not exists (
    select from jsonb_to_recordset(p_read) as r (session_id text, first bigint, last bigint, stamp bigint)
    where p_user_id is distinct from (select user_id from public.chat_sessions where id = r.session_id)
      or r.stamp is distinct from (
        select sum(studymate_private.stamp(h.id, h.xmin)) from public.chat_history h
        where h.session_id = r.session_id and h.position between r.first and r.last))
$$;

-- The next page of the learner's messages that lie outside p_held, which is {conversation: int8multirange}.
-- A message is [conversation, position, stamp, role, seconds, name, content, is a copy], or only the first three
-- if it is not one to recall. Messages of more than p_longest bytes are left for another time.
create function public.studymate_unindexed(p_user_id text, p_held jsonb, p_longest bigint default null) returns json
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

-- The learner's blocks, and from the same snapshot the first page of what they lack.
create function public.studymate_index(
  p_user_id text, p_format text, p_embedder text default null, p_longest bigint default null
) returns json language plpgsql stable set search_path = '' set jit = off as $$
begin
  perform studymate_private.check_not_blind();
  return json_build_object(
    'now', extract(epoch from clock_timestamp()),
    'blocks', array(
      select json_build_array(id, words, case when embedder = p_embedder then vectors end)
      from public.studymate_blocks where user_id = p_user_id and format = p_format),
    'unindexed', public.studymate_unindexed(p_user_id, (
      select coalesce(jsonb_object_agg(session_id, positions), '{}') from (
        select span.key as session_id, range_agg(span.value::int8multirange)::text as positions
        from public.studymate_blocks b, jsonb_each_text(b.spans) as span
        where b.user_id = p_user_id and b.format = p_format group by 1) held), p_longest));
end $$;

-- Stores p_blocks, [{id, spans, words, vectors}], which were made from the blocks p_replaces and the messages p_read.
-- If any of those has changed, or another caller got there first, it stores nothing: the next recall tries again.
create function public.studymate_save_blocks(
  p_user_id text, p_format text, p_blocks jsonb, p_replaces jsonb, p_read jsonb, p_embedder text default null
) returns json language plpgsql set search_path = '' set jit = off set lock_timeout = '100ms' as $$
declare
  replaced bigint;
begin
  perform studymate_private.take_guards(
    array(select jsonb_object_keys(block -> 'spans') from jsonb_array_elements(p_blocks) as block));
  delete from public.studymate_blocks
  where user_id = p_user_id and id in (select jsonb_array_elements_text(p_replaces)::uuid);
  get diagnostics replaced = row_count;
  if replaced <> jsonb_array_length(p_replaces) or not studymate_private.is_unchanged(p_user_id, p_read) then
    raise sqlstate 'PT412';
  end if;
  delete from public.studymate_blocks where user_id = p_user_id and format <> p_format;
  if exists (
    select from public.studymate_blocks b, jsonb_each_text(b.spans) as held,
                jsonb_to_recordset(p_read) as r (session_id text, first bigint, last bigint)
    where b.user_id = p_user_id and held.key = r.session_id
      and held.value::int8multirange && int8range(r.first, r.last, '[]')
  ) then
    raise sqlstate 'PT412';
  end if;
  insert into public.studymate_blocks (id, user_id, format, spans, words, embedder, vectors)
  select id, p_user_id, p_format, spans, words, case when vectors is not null then p_embedder end, vectors
  from jsonb_to_recordset(p_blocks) as block (id uuid, spans jsonb, words json, vectors json);
  return json_build_object('saved', true);
exception
  when sqlstate 'PT412' or lock_not_available or foreign_key_violation or unique_violation or serialization_failure
    or deadlock_detected or read_only_sql_transaction
  then
    return json_build_object('saved', false);
end $$;

-- Whole messages, in the order of p_places, which is [[conversation, position]]. Those that have gone are left out.
create function public.studymate_recalled(p_user_id text, p_places jsonb) returns json
language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off as $$
begin
  return array_to_json(array(
    select m from jsonb_array_elements(p_places) with ordinality as wanted (place, rank), lateral (
      select h.id, h.session_id, h.position, h.serial, h.role, h.content, h.metadata, h.created_at
      from public.chat_history h join public.chat_sessions s on s.id = h.session_id
      where h.session_id = place ->> 0 and h.position = (place ->> 1)::bigint and s.user_id = p_user_id limit 1
    ) m order by rank));
end $$;

-- Learners who have a conversation, in order, after p_after.
create function public.studymate_learners(p_after text default '') returns json
language sql stable set search_path = '' as $$
  select studymate_private.check_not_blind();
  select array_to_json(array(select distinct user_id from public.chat_sessions where user_id > p_after order by 1 limit 1000))
$$;

-- Drops what was made from messages that are changing: blocks and summaries by span, and other notes by message.
create function studymate_private.forget_messages(p_session_ids text[], p_spans int8range[], p_message_ids uuid[])
returns void language plpgsql set search_path = '' set jit = off set plan_cache_mode = force_custom_plan as $$
declare
  learners text[];
begin
  if p_session_ids is null then
    return;
  end if;
  perform studymate_private.take_guards(p_session_ids);
  learners := array(select distinct user_id from public.chat_sessions where id = any (p_session_ids));
  delete from public.studymate_blocks where id = any (array(
    select b.id from public.studymate_blocks b, jsonb_each_text(b.spans) as held,
                     unnest(p_session_ids, p_spans) as changed (session_id, span)
    where b.user_id = any (learners) and held.key = changed.session_id and held.value::int8multirange && changed.span));
  delete from public.studymate_notes where id = any (array(
    select n.id from public.studymate_notes n, unnest(n.sources) as source
    where n.user_id = any (learners) and source in (select unnest(p_message_ids))));
  with spoilt as (
    update public.studymate_reflections r set summarised = null
    from unnest(p_session_ids, p_spans) as changed (session_id, span)
    where r.session_id = changed.session_id and r.summarised && changed.span returning r.session_id
  )
  delete from public.studymate_notes
  where user_id = any (learners) and session_id in (select session_id from spoilt) and text is not null;
  update public.studymate_grounds set reasoning = null where turns && p_message_ids and reasoning is not null;
end $$;

create function studymate_private.forget_deleted() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  perform studymate_private.forget_messages(array_agg(session_id), array_agg(span), array(select id from gone))
  from (select session_id, int8range(min(position), max(position), '[]') as span from gone group by 1) spans;
  return null;
end $$;
create trigger studymate_forget_deleted after delete on public.chat_history referencing old table as gone
  for each statement execute function studymate_private.forget_deleted();

-- A change to other metadata, such as a rating, drops nothing. A new speaker's name drops no note.
-- A mark or a concern stays, and records that its message has changed.
create function studymate_private.forget_edited() returns trigger
language plpgsql security definer set search_path = '' as $$
declare
  reworded_ids uuid[] := array(
    select id from (select id, role, content from was except select id, role, content from now_is) changed);
begin
  update public.studymate_answers set reworded = true where message_id = any (reworded_ids);
  update public.studymate_concerns set reworded = true where message_id = any (reworded_ids);
  perform studymate_private.forget_messages(array_agg(session_id), array_agg(span), reworded_ids)
  from (
    select session_id, int8range(min(position), max(position), '[]') as span from (
      select id, session_id, position, role, content, metadata -> 'name' from was
      except select id, session_id, position, role, content, metadata -> 'name' from now_is
    ) edited group by 1) spans;
  -- From here on the guards are held, so no screening or reflection is being saved.
  -- The rules for concerns have not seen the new words. The topic '' holds their place.
  update public.studymate_readings r set position = edited.first - 1 from (
    select session_id, min(position) as first from now_is where role = 'user' and id = any (reworded_ids) group by 1
  ) edited where r.session_id = edited.session_id and r.topic = '' and r.position >= edited.first;
  -- Their notes have gone, so the new words are to be read.
  update public.studymate_reflections r set reworded = array(
    select unnest(r.reworded) union select place from unnest(edited.places) as place where place <= r.position)
  from (
    select session_id, array_agg(position) as places from now_is where role = 'user' and id = any (reworded_ids) group by 1
  ) edited where r.session_id = edited.session_id;
  return null;
end $$;
create trigger studymate_forget_edited after update on public.chat_history
  referencing old table as was new table as now_is
  for each statement when (current_setting('studymate.renewing', true) is distinct from 'on')
  execute function studymate_private.forget_edited();

create function studymate_private.forget_truncated() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  delete from public.studymate_blocks where true;
  delete from public.studymate_notes where sources <> '{}';
  return null;
end $$;
create trigger studymate_forget_truncated after truncate on public.chat_history
  for each statement execute function studymate_private.forget_truncated();

-- Before the conversation goes or changes hands, while its row still says whose it was.
create function studymate_private.forget_conversation() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  perform studymate_private.forget_messages(
    array[old.id], array[int8range(null, null)], array(select id from public.chat_history where session_id = old.id));
  return coalesce(new, old);
end $$;
create trigger studymate_forget_deleted before delete on public.chat_sessions
  for each row execute function studymate_private.forget_conversation();
create trigger studymate_forget_moved before update of user_id on public.chat_sessions
  for each row when (old.user_id is distinct from new.user_id) execute function studymate_private.forget_conversation();

alter table public.studymate_blocks enable row level security;
alter table public.studymate_guards enable row level security;
call studymate_private.set_access(null, 'table', 'public.studymate_blocks', 'public.studymate_guards');
call studymate_private.set_access(null, 'function',
  'public.studymate_index', 'public.studymate_unindexed', 'public.studymate_save_blocks', 'public.studymate_recalled',
  'public.studymate_learners', 'studymate_private.take_guards', 'studymate_private.stamp',
  'studymate_private.is_unchanged',
  'studymate_private.forget_messages', 'studymate_private.forget_deleted', 'studymate_private.forget_edited',
  'studymate_private.forget_truncated', 'studymate_private.forget_conversation');
