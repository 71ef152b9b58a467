-- Exporting, restoring and erasing one learner. Trusted callers only.

-- Every table that holds something about a learner, parents first. In `owned`, $1 is the learner and $2
-- their conversations. A new table goes here, in a new migration: a test walks the catalogue to make sure.
-- The recall index is not here: it is derived, and triggers remove it with its messages.
create function studymate_private.learner_tables() returns table (step integer, name text, owned text, restored boolean)
language sql immutable set search_path = '' as $$
  values
    (1, 'chat_sessions', 'user_id = $1', true),
    (2, 'chat_history', 'session_id = any ($2)', true),
    (3, 'studymate_receipts', 'session_id = any ($2)', true),
    (4, 'studymate_enrolments', 'user_id = $1', true),
    (5, 'studymate_progress', 'user_id = $1', true),
    (6, 'studymate_answers', 'user_id = $1', true),
    (7, 'studymate_marks', 'user_id = $1', true),
    (8, 'studymate_decisions', 'user_id = $1', true),
    (9, 'studymate_readings', 'user_id = $1', true),
    (10, 'studymate_materials', 'user_id = $1', true),
    (11, 'studymate_turns', 'user_id = $1', true),
    (12, 'studymate_uploads', 'user_id = $1', false),
    (13, 'studymate_teachers', 'user_id = $1', false),  -- A file must not be able to grant rights.
    (14, 'studymate_notes', 'user_id = $1', true),
    (15, 'studymate_reflections', 'session_id = any ($2)', true),
    (16, 'studymate_concerns', 'user_id = $1', true),
    (17, 'studymate_grounds', 'user_id = $1', true),
    (18, 'studymate_own_courses', 'user_id = $1', true),
    (19, 'studymate_authors', 'user_id = $1', false),
    (20, 'studymate_class_members', 'user_id = $1', true),
    (21, 'studymate_class_teachers', 'user_id = $1', false),
    (22, 'studymate_people', 'user_id = $1', true),
    (23, 'studymate_aliases', 'user_id = $1', true),
    (24, 'studymate_listings', 'user_id = $1', true),
    (40, 'studymate_imports', 'user_id = $1', true),
    (41, 'studymate_usage', 'user_id = $1', true)
$$;

-- {table: [rows]}, from one snapshot.
create function public.studymate_export(p_user_id text) returns json
language plpgsql stable set search_path = '' set statement_timeout = '10min' set timezone = 'UTC'
set extra_float_digits = 1 as $$
declare
  sessions text[] := array(select id from public.chat_sessions where user_id = p_user_id);
  t record;
  names text[];
  contents json[];
  found_rows json;
begin
  for t in select * from studymate_private.learner_tables() order by step loop
    execute format('select coalesce(json_agg(r order by %s), ''[]'') from public.%I r where %s',
                   case t.name when 'chat_history' then 'session_id, position' else 'r::text' end, t.name, t.owned)
      into found_rows using p_user_id, sessions;
    names := names || t.name;
    contents := contents || found_rows;
  end loop;
  return (select json_object_agg(name, content) from unnest(names, contents) as tables (name, content));
end $$;

-- The columns to fill from exported rows. An app may have added its own to a table: the store works out
-- generated ones and identities, and one that the rows lack takes its default.
create function studymate_private.columns_to_restore(p_table text, p_rows jsonb) returns text
language sql stable set search_path = '' as $$
  select string_agg(quote_ident(attname), ', ' order by attnum) from pg_attribute
  where attrelid = format('public.%I', p_table)::regclass and attnum > 0 and not attisdropped
    and attgenerated = '' and attidentity = ''
    and (not atthasdef or exists (select from jsonb_array_elements(p_rows) as r where r ? attname))
$$;
call studymate_private.set_access(null, 'function', 'studymate_private.columns_to_restore');

create function public.studymate_restore(p_user_id text, p_tables jsonb, p_key text) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' as $$
declare
  result json := studymate_private.earlier_bulk_result(p_key);
  sessions text[] := array(select jsonb_array_elements(p_tables -> 'chat_sessions') ->> 'id');
  counts jsonb := jsonb_build_object();
  t record;
  given bigint;
  theirs bigint;
begin
  if result is not null then
    return result;
  elsif exists (select from public.chat_sessions where user_id = p_user_id)
    or exists (select from public.studymate_enrolments where user_id = p_user_id)
  then
    raise sqlstate 'PT409' using message = 'This store already holds that learner. Erase them first, to replace them.';
  elsif exists (select from public.chat_sessions where id = any (sessions)) then
    raise sqlstate 'PT409' using message = format(
      'Conversation "%s" in the file has the id of another in this store. Give it a free id throughout the file.',
      (select min(id) from public.chat_sessions where id = any (sessions)));
  elsif exists (select jsonb_object_keys(p_tables) except select name from studymate_private.learner_tables()) then
    raise sqlstate 'PT400' using message = 'The file holds records that this version does not know';
  elsif not p_tables ?& array(select name from studymate_private.learner_tables() where step <= 11) then
    -- Every export has those. A table added later may be missing.
    raise sqlstate 'PT400' using message = 'This export is damaged: a table is missing';
  end if;
  -- Integer message ids belong to the store that gave them.
  p_tables := jsonb_set(p_tables, '{chat_history}', to_jsonb(array(
    select m || jsonb_build_object('serial',
      case when studymate_private.is_integer(m ->> 'session_id') then nextval('public.studymate_message_serial') end)
    from jsonb_array_elements(p_tables -> 'chat_history') as m)));
  perform set_config('studymate.numbered', 'on', true);
  for t in select * from studymate_private.learner_tables() where restored order by step loop
    execute format(
      'with added as (
         insert into public.%1$I (%3$s) select %3$s from jsonb_populate_recordset(null::public.%1$I, $3) returning *)
       select count(*), count(*) filter (where %2$s) from added',
      t.name, t.owned, studymate_private.columns_to_restore(t.name, p_tables -> t.name))
      into given, theirs using p_user_id, sessions, p_tables -> t.name;
    if theirs <> given then
      raise sqlstate 'PT400' using message = format('The file''s %s holds rows of another learner', t.name);
    end if;
    counts := counts || jsonb_build_object(t.name, given);
  end loop;
  perform set_config('studymate.numbered', '', true);
  if exists (
    select from (
      select message_id as id from public.studymate_answers where user_id = p_user_id
      union all select message_id from public.studymate_concerns where user_id = p_user_id
      union all select unnest(array[message_id, reply_id, retold_in]) from public.studymate_turns where user_id = p_user_id
    ) pointers join public.chat_history h using (id) where h.session_id <> all (sessions)
  ) or exists (select from public.studymate_enrolments where user_id = p_user_id and not session_id = any (sessions)
                                                         and session_id is not null)
  then
    raise sqlstate 'PT400' using message = 'The file points at another learner''s messages';
  end if;
  if exists (
    select from public.chat_sessions s join public.chat_history h on h.session_id = s.id
    where s.user_id = p_user_id and h.position not between 1 and s.last_position
  ) then
    raise sqlstate 'PT400' using message = 'The file holds a message with an impossible position';
  end if;
  return studymate_private.keep_bulk_result(p_key, counts::json);
end $$;

create function public.studymate_erase(p_user_id text, p_key text) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' as $$
declare
  result json := studymate_private.earlier_bulk_result(p_key);
  sessions text[];
  counts jsonb := jsonb_build_object();
  t record;
  deleted bigint;
begin
  if result is not null then
    return result;
  end if;
  perform pg_advisory_xact_lock(studymate_private.learner_lock(p_user_id));
  perform from public.studymate_enrolments where user_id = p_user_id for update;
  sessions := array(select id from public.chat_sessions where user_id = p_user_id for update);
  for t in select * from studymate_private.learner_tables() order by step desc loop
    execute format('delete from public.%I where %s', t.name, t.owned) using p_user_id, sessions;
    get diagnostics deleted = row_count;
    counts := counts || jsonb_build_object(t.name, deleted);
  end loop;
  -- The receipt says when, for studymate_recent_erasure, and never who.
  insert into public.studymate_receipts (key, digest, result, created_at)
  values (p_key, 'erasure', counts::json, clock_timestamp());
  return counts::json;
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_export', 'public.studymate_restore', 'public.studymate_erase', 'studymate_private.learner_tables');
