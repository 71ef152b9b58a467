-- Notes about a learner, which the learner may read. Only trusted callers write them.

create table public.studymate_notes (
  id uuid primary key default gen_random_uuid(),
  user_id text collate "C" not null,
  kind text not null check (kind in ('goal', 'preference', 'struggle', 'fact', 'summary')),
  text text check (octet_length(text) <= 32768),
  digest text collate "C" not null,
  key text collate "C",
  sources uuid[] not null default '{}',
  created_at timestamptz not null default clock_timestamp(),
  session_id text,
  unique (user_id, digest),
  unique (user_id, key)
);
comment on column public.studymate_notes.text is 'Null once forgotten. The row stays, so that it cannot come back.';
comment on column public.studymate_notes.digest is 'Of the text, whatever its case and punctuation.';
comment on column public.studymate_notes.sources is 'The messages that a model drew it from; none if an app wrote it.';
comment on column public.studymate_notes.created_at is 'When it was written, or else forgotten.';
comment on column public.studymate_notes.session_id is 'The conversation that a summary is of.';
create unique index studymate_notes_one_summary on public.studymate_notes (user_id, session_id)
  where session_id is not null and text is not null;

-- How far a model has read a conversation for notes.
create table public.studymate_reflections (
  session_id text primary key references public.chat_sessions on delete cascade,
  position bigint not null,
  reworded bigint[],
  summarised int8range
);
comment on column public.studymate_reflections.reworded is 'Positions that were read and then edited.';
comment on column public.studymate_reflections.summarised is 'The positions that its summary is drawn from.';

-- A role that policies would blind must get an error, and not an empty past.
create function studymate_private.check_not_blind() returns void
language plpgsql stable set search_path = '' as $$
begin
  if row_security_active('public.chat_history'::regclass) and studymate_private.signed_in_user() is null then
    raise sqlstate 'PT403' using message = 'This database role must own the tables or have BYPASSRLS';
  end if;
end $$;

-- Oldest first.
create function public.studymate_list_notes(p_user_id text, p_summaries boolean default false) returns json
language plpgsql stable set search_path = '' as $$
begin
  perform studymate_private.check_not_blind(), studymate_private.acting_for(p_user_id);
  return array_to_json(array(
    select n from (
      select id, kind, text, created_at, sources, session_id from public.studymate_notes
      where user_id = p_user_id and text is not null and (p_summaries or kind <> 'summary') order by created_at, id
    ) n));
end $$;

-- A learner has no row of their own to lock.
create function studymate_private.lock_notes(p_user_id text) returns void
language sql set search_path = '' as $$
  select pg_advisory_xact_lock(hashtextextended('studymate notes of ' || p_user_id, 0))
$$;

create function public.studymate_remember(p_user_id text, p_kind text, p_text text, p_digest text, p_key text default null)
returns json language plpgsql set search_path = '' as $$
declare
  most_notes constant integer := 1000;
  note public.studymate_notes;
begin
  perform studymate_private.wait_for_erasure(p_user_id);
  perform studymate_private.lock_notes(studymate_private.check_id(p_user_id, 'user_id'));
  select * into note from public.studymate_notes where user_id = p_user_id and key = p_key;
  if note.digest <> p_digest then
    raise sqlstate 'PT409' using message = 'This key was already used for this learner, for another note';
  elsif note.id is null then
    if most_notes <= (select count(*) from public.studymate_notes
                      where user_id = p_user_id and text is not null and sources = '{}' and digest <> p_digest) then
      raise sqlstate 'PT409' using message = 'This learner has the limit of 1,000 notes. Forget some first.';
    end if;
    -- The same note, forgotten or a model's, becomes the app's.
    insert into public.studymate_notes as old (user_id, kind, text, digest, key)
    values (p_user_id, p_kind, p_text, p_digest, p_key)
    on conflict (user_id, digest) do update
    set kind = excluded.kind, text = coalesce(old.text, excluded.text), sources = '{}',
        key = coalesce(old.key, excluded.key),
        created_at = case when old.text is null then excluded.created_at else old.created_at end
    returning * into note;
  end if;
  return json_build_object(
    'id', note.id, 'kind', note.kind, 'text', coalesce(note.text, p_text), 'created_at', note.created_at,
    'sources', note.sources);
end $$;

-- Any summary may say what a note said, in other words, so they all go with it. See also forgotten_until.
create function public.studymate_forget(p_user_id text, p_note_id text) returns json
language plpgsql set search_path = '' as $$
declare
  forgotten_kind text;
begin
  perform studymate_private.lock_notes(p_user_id);
  update public.studymate_notes set text = null, sources = '{}', created_at = clock_timestamp()
  where user_id = p_user_id and id::text = lower(p_note_id) and text is not null returning kind into forgotten_kind;
  if forgotten_kind <> 'summary' then
    delete from public.studymate_notes where user_id = p_user_id and kind = 'summary' and text is not null;
  end if;
  return json_build_object('forgotten', forgotten_kind is not null);
end $$;

-- The learner's notes, and the oldest of their own messages that no model has read for notes as they now stand.
create function public.studymate_unreflected(p_user_id text, p_limit bigint) returns json
language plpgsql stable set search_path = '' set jit = off set enable_seqscan = off set enable_bitmapscan = off as $$
declare
  most_bytes constant integer := 2097152;
begin
  return json_build_object('notes', public.studymate_list_notes(p_user_id), 'messages', array(
    with behind as (
      select s.id, coalesce(r.position, 0) as read_up_to, r.reworded
      from public.chat_sessions s left join public.studymate_reflections r on r.session_id = s.id, lateral (
        select position, created_at from public.chat_history
        where session_id = s.id and position = any (r.reworded) and role = 'user'
        union all
        (select position, created_at from public.chat_history
         where session_id = s.id and position > coalesce(r.position, 0) and role = 'user' order by position limit 1)
        order by position limit 1
      ) oldest
      where s.user_id = p_user_id order by oldest.created_at limit p_limit
    ), unread as (
      -- By time across conversations, so that a fact comes before its change; but never out of order within one.
      select h.*, read_up_to, max(h.created_at) over (partition by h.session_id order by h.position) as turn,
             (select content from public.chat_history
              where session_id = h.session_id and position = h.position - 1 and role = 'assistant') as prompt
      from behind, lateral (
        select id, session_id, position, content, created_at, studymate_private.stamp(id, xmin) as stamp
        from public.chat_history
        where session_id = behind.id and position = any (behind.reworded) and role = 'user'
        union all
        (select id, session_id, position, content, created_at, studymate_private.stamp(id, xmin)
         from public.chat_history
         where session_id = behind.id and position > read_up_to and role = 'user' order by position limit p_limit)
      ) h
    ), batch as (
      select *, sum(octet_length(content) + coalesce(octet_length(prompt), 0)) over (
        order by turn, session_id, position rows between unbounded preceding and 1 preceding) as bytes_before
      from unread
    )
    select json_build_object(
      'id', id, 'session_id', session_id, 'position', position, 'stamp', stamp, 'read_up_to', read_up_to,
      'created_at', created_at, 'content', content, 'prompt', prompt)
    from batch where coalesce(bytes_before, 0) < most_bytes order by turn, session_id, position limit p_limit));
end $$;

-- Marks p_read as read, and stores the notes drawn from it: [{kind, text, digest, sources, replaces}].
-- p_read is as for is_unchanged, each with the read_up_to that came with it. Returns the notes that are new; or null
-- for `notes`, having stored nothing, if a message has changed or another caller has read it since.
create function public.studymate_save_reflection(p_user_id text, p_read jsonb, p_notes jsonb) returns json
language plpgsql set search_path = '' set jit = off as $$
declare
  most_notes constant integer := 50;
  most_sources constant integer := 20;
  given record;
  same public.studymate_notes;
  added uuid[] := '{}';
begin
  perform studymate_private.take_guards(array(select jsonb_array_elements(p_read) ->> 'session_id'));
  perform studymate_private.lock_notes(p_user_id);
  if not studymate_private.is_unchanged(p_user_id, p_read) or exists (
    select from jsonb_to_recordset(p_read) as r (session_id text, last bigint, read_up_to bigint)
    join public.studymate_reflections done using (session_id)
    where done.position <> r.read_up_to or r.last <= done.position and array_position(done.reworded, r.last) is null
  ) then
    raise sqlstate 'PT412';
  end if;
  insert into public.studymate_reflections as done (session_id, position)
  select session_id, max(last) from jsonb_to_recordset(p_read) as r (session_id text, last bigint) group by 1
  on conflict (session_id) do update
  set position = greatest(done.position, excluded.position),
      reworded = array(
        select unnest(done.reworded)
        except select last from jsonb_to_recordset(p_read) as r (session_id text, last bigint)
        where r.session_id = done.session_id);

  for given in
    select * from jsonb_to_recordset(p_notes) as n (kind text, text text, digest text, sources uuid[], replaces uuid)
  loop
    -- The model was rewording a note that has been forgotten meanwhile.
    continue when exists (select from public.studymate_notes where id = given.replaces and text is null);
    delete from public.studymate_notes
    where user_id = p_user_id and id = given.replaces and sources <> '{}' and digest <> given.digest;
    select * into same from public.studymate_notes where user_id = p_user_id and digest = given.digest;
    if not found then
      insert into public.studymate_notes (user_id, kind, text, digest, sources)
      values (p_user_id, given.kind, given.text, given.digest, given.sources) returning * into same;
      added := added || same.id;
    elsif same.sources <> '{}' then
      update public.studymate_notes
      set sources = (sources || array(select unnest(given.sources) except select unnest(sources)))[:most_sources]
      where id = same.id;
    end if;
  end loop;

  delete from public.studymate_notes where id in (
    select id from public.studymate_notes where user_id = p_user_id and sources <> '{}' and kind <> 'summary'
    order by created_at desc offset most_notes);
  return json_build_object('notes', array(
    select note from json_array_elements(public.studymate_list_notes(p_user_id)) as note
    where (note ->> 'id')::uuid = any (added)));
exception
  when sqlstate 'PT412' or foreign_key_violation then
    return json_build_object('notes', null);
end $$;

alter table public.studymate_notes enable row level security;
alter table public.studymate_reflections enable row level security;
create policy own on public.studymate_notes for select
  using (user_id = (select studymate_private.signed_in_user()) and text is not null);
call studymate_private.set_access('select', 'table', 'public.studymate_notes');
call studymate_private.set_access(null, 'table', 'public.studymate_reflections');
call studymate_private.set_access('execute', 'function',
  'public.studymate_list_notes', 'studymate_private.check_not_blind');
call studymate_private.set_access(null, 'function',
  'public.studymate_remember', 'public.studymate_forget', 'public.studymate_unreflected',
  'public.studymate_save_reflection', 'studymate_private.lock_notes');
