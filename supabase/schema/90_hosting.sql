-- What every table and function needs, so that it works wherever the database is hosted.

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
