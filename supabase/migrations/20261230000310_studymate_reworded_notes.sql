-- An edit drops the notes that cite a message, so a model reads the message again.

alter table public.studymate_reflections add column reworded bigint[];
comment on column public.studymate_reflections.reworded is 'Positions that were read and then edited.';

create or replace function public.studymate_unreflected(p_user_id text, p_limit bigint) returns json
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

create or replace function public.studymate_save_reflection(p_user_id text, p_read jsonb, p_notes jsonb) returns json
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

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
