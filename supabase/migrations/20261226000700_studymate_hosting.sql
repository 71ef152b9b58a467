-- Restoring from a dump, publications, an app's own columns, and Supabase's settings.

-- Appending and restoring number a whole batch at once, and say so with a setting. A dump's rows are numbered
-- too, and come before their conversations. Its script is known by switching row security off, with which
-- nobody whom that security binds can insert at all.
create or replace trigger studymate_number before insert on public.chat_history for each row
  when (current_setting('studymate.numbered', true) is distinct from 'on'
          and (new.position is null or current_setting('row_security') = 'on')
        or row_security_active('public.chat_history'::regclass))
  execute function studymate_private.number_message();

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

create or replace function public.studymate_restore(p_user_id text, p_tables jsonb, p_key text) returns json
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

-- A migration that adds a table, or creates or replaces a public function, ends by calling this.
create procedure studymate_private.suit_any_host()
language plpgsql set search_path = '' as $$
declare
  name text;
begin
  -- Supabase's server sets this to 0, which rounds floats on their way into JSON.
  for name in
    select oid::regprocedure from pg_proc
    where pronamespace = 'public'::regnamespace and starts_with(proname, 'studymate_') and pg_has_role(proowner, 'usage')
      and 'search_path=""' = any (proconfig) and 'extra_float_digits=1' <> all (proconfig)
  loop
    execute format('alter function %s set extra_float_digits = 1', name);
  end loop;
  -- Under a publication, a table whose rows cannot be told apart refuses updates and deletes.
  for name in
    select oid::regclass from pg_class c
    where relkind = 'r' and relreplident = 'd' and pg_has_role(relowner, 'usage')
      and (relnamespace = 'studymate_private'::regnamespace
           or relnamespace = 'public'::regnamespace and (starts_with(relname, 'studymate_') or relname = 'chat_history'))
      and not exists (select from pg_index where indrelid = c.oid and indisprimary and indimmediate)
  loop
    execute format('alter table %s replica identity full', name);
  end loop;
end $$;

revoke all on procedure studymate_private.suit_any_host from public;
call studymate_private.suit_any_host();

notify pgrst, 'reload schema';
