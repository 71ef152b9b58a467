-- Exporting, restoring and erasing one learner, and pruning old transcripts. Trusted callers only.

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
    (16, 'studymate_concerns', 'user_id = $1', true)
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
  perform from public.studymate_enrolments where user_id = p_user_id for update;
  sessions := array(select id from public.chat_sessions where user_id = p_user_id for update);
  for t in select * from studymate_private.learner_tables() order by step desc loop
    execute format('delete from public.%I where %s', t.name, t.owned) using p_user_id, sessions;
    get diagnostics deleted = row_count;
    counts := counts || jsonb_build_object(t.name, deleted);
  end loop;
  return studymate_private.keep_bulk_result(p_key, counts::json);
end $$;

-- A model's wording of a misconception may quote the learner. It gives way to a label, which keeps the
-- misconception open or closed as it was. Returns how many wordings there were.
create function studymate_private.remove_wordings(p_before timestamptz, p_apply boolean) returns bigint
language plpgsql set search_path = '' as $$
declare
  w record;
  total bigint := 0;
begin
  for w in
    select user_id, course_id, misconception as wording, format('wording removed (answer %s)', min(number)) as label
    from public.studymate_answers a
    where misconception is not null and misconception !~ '^wording removed \(answer \d+\)$'
    group by 1, 2, 3
    having not bool_or(course_wording) and min(least(
      at, (select created_at from public.chat_history h where h.id = a.message_id))) < p_before
    order by 1, 2
  loop
    total := total + 1;
    continue when not p_apply;
    update public.studymate_enrolments set version = version + 1, stale = true
    where user_id = w.user_id and course_id = w.course_id;
    update public.studymate_progress set state = '{}' where user_id = w.user_id and course_id = w.course_id;
    update public.studymate_answers set misconception = w.label
    where user_id = w.user_id and course_id = w.course_id and misconception = w.wording;
    update public.studymate_marks set misconception = w.label
    where user_id = w.user_id and course_id = w.course_id and misconception = w.wording;
    update public.studymate_turns
    set result = jsonb_set(result, '{lesson,misconceptions}', ((result #> '{lesson,misconceptions}') - w.wording) || to_jsonb(w.label))
    where user_id = w.user_id and course_id = w.course_id and result #> '{lesson,misconceptions}' ? w.wording;
    -- Practice problems were written from it.
    update public.studymate_decisions set content = null, fingerprint = null
    where user_id = w.user_id and course_id = w.course_id and content is not null;
  end loop;
  return total;
end $$;

-- Whether a title shares three words in a row with a message, or either holds the whole of the other.
create function studymate_private.quotes(p_title text, p_content text) returns boolean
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

create function public.studymate_prune(p_days float8, p_apply boolean, p_key text) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set plan_cache_mode = force_custom_plan as $$
declare
  result json := studymate_private.earlier_bulk_result(p_key);
  cutoff timestamptz := now() - p_days * interval '1 day';
  wordings bigint;
begin
  if result is not null then
    return result;
  end if;
  wordings := studymate_private.remove_wordings(cutoff, p_apply);
  with old as (
    select id, session_id, content from public.chat_history h where created_at < cutoff
      and not exists (select from public.studymate_concerns c where c.message_id = h.id and c.resolved_at is null)
    union all  -- A late reply can quote the message that it answers, and so can one that tells how that fared.
    select id, session_id, content from public.chat_history where created_at >= cutoff and id in (
      select unnest(array[t.reply_id, t.retold_in]) from public.chat_history m
      join public.studymate_turns t on t.message_id = m.id where m.created_at < cutoff)
  ), deleted as (
    delete from public.chat_history where p_apply and id in (select id from old)
  ), untitled as (
    update public.chat_sessions s set title = null
    where p_apply and title is not null and exists (
      select from old where session_id = s.id and studymate_private.quotes(title, content))
  )
  select json_build_object(
    'before', cutoff, 'messages', count(*), 'conversations', count(distinct session_id), 'wordings', wordings)
  into result from old;
  if not p_apply then
    return result;
  end if;
  delete from public.studymate_receipts where created_at < cutoff;  -- A digest can confirm a guess at the words.
  return studymate_private.keep_bulk_result(p_key, result);
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_export', 'public.studymate_restore', 'public.studymate_erase', 'public.studymate_prune',
  'studymate_private.learner_tables', 'studymate_private.remove_wordings', 'studymate_private.quotes');
