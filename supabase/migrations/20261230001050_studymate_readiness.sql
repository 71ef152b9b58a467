-- Whether a server can do its work with this database. Trusted callers only.

-- Only whoever migrates may read the ledger, so this runs with their rights.
create function studymate_private.applied_migrations() returns text[]
language plpgsql stable security definer set search_path = '' as $$
begin
  if to_regclass('supabase_migrations.schema_migrations') is null then
    return '{}';
  end if;
  return array(select version::text from supabase_migrations.schema_migrations);
end $$;

-- Refuses a caller that needs a migration which is not applied, or whose keys could not both read and write here.
create function public.studymate_check_ready(p_versions jsonb, p_key_ids jsonb) returns json
language plpgsql set search_path = '' as $$
begin
  perform studymate_private.check_not_blind();
  if not to_jsonb(studymate_private.applied_migrations()) @> p_versions then
    raise sqlstate 'PT409' using message = 'Migrations are missing. Run `studymate db migrate`.';
  end if;
  -- The empty id names no key. An empty list would be refused even by a plain store.
  perform studymate_private.check_holds_key(array(select jsonb_array_elements_text(p_key_ids)) || ''::text);
  if exists (select from public.studymate_keys where state = 'retired' and id = p_key_ids ->> 0) then
    raise sqlstate 'PT409' using message = 'STUDYMATE_ENCRYPTION_KEY begins with a key that has been retired.';
  end if;
  return '{}'::json;
end $$;

call studymate_private.set_access(null, 'function',
  'studymate_private.applied_migrations', 'public.studymate_check_ready');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
