-- Keeping an encrypted store encrypted, and bringing its rows to one key. Trusted callers only.

-- It is empty until the first encrypted write.
create table public.studymate_keys (
  id text primary key,
  state text not null check (state in ('current', 'leaving', 'retired')),
  covers_all boolean not null default false
);
comment on column public.studymate_keys.id is 'Names a key, and tells nothing of it.';
comment on column public.studymate_keys.covers_all is '`db encrypt` has brought every row to this key.';
create unique index studymate_one_current_key on public.studymate_keys (state) where state = 'current';
alter table public.studymate_keys enable row level security;

create function public.studymate_current_key() returns json
language sql stable set search_path = '' as $$
  select json_build_object('id', min(id), 'covers_all', coalesce(bool_and(covers_all), false))
  from public.studymate_keys where state = 'current'
$$;

-- Refuses a caller who lacks the key that the store is encrypted with.
create function studymate_private.check_holds_key(p_ids text[]) returns void
language plpgsql set search_path = '' as $$
declare
  needed text := public.studymate_current_key() ->> 'id';
begin
  -- Release 0.2.0 stored encrypted messages without recording their key, so those say which is the right one.
  if needed is null then
    select (studymate_private.key_ids(latest.content))[1] into needed
    from (select id from public.chat_sessions where is_encrypted order by updated_at desc limit 100) s, lateral (
      select content from public.chat_history where session_id = s.id order by position desc limit 1) latest
    where studymate_private.is_sealed(latest.content)
    order by (studymate_private.key_ids(latest.content))[1] = any (p_ids) desc limit 1;
  end if;
  if needed <> all (p_ids) then
    raise sqlstate 'PT409' using message = format(
      'This store is encrypted with the key %s, which STUDYMATE_ENCRYPTION_KEY does not hold. '
      'To change keys, set both: the new one, a comma, and the old one.', needed);
  end if;
end $$;

-- Lets a write go on if its writer has the store's key and does not seal with a retired one. p_ids are the writer's
-- keys, or null for plain text. The first writer that has any gives the store its key.
create function studymate_private.admit_writer(p_ids text[]) returns void
language plpgsql set search_path = '' as $$
declare
  -- Held to the commit, so that a key is not retired while a write under it is still unseen.
  ignored text := pg_advisory_xact_lock_shared(hashtextextended('studymate sealed writes', 0));
  current_id text := (select id from public.studymate_keys where state = 'current');
begin
  if current_id is null then
    if p_ids is null then
      return;
    end if;
    -- SQL cannot tell an envelope from an imitation, with which a learner could lock everyone out.
    if studymate_private.signed_in_user() is not null then
      raise sqlstate 'PT409' using message =
        'Only a trusted caller can turn encryption on, so nothing was stored. Run `studymate db encrypt` first.';
    end if;
    perform studymate_private.check_holds_key(p_ids);
    insert into public.studymate_keys values (p_ids[1], 'current') on conflict do nothing;
    current_id := (select id from public.studymate_keys where state = 'current');
  end if;
  if current_id = p_ids[1] then
    return;
  end if;
  if (current_id = any (p_ids)) is not true
    or exists (select from public.studymate_keys where state = 'retired' and id = p_ids[1])
  then
    raise sqlstate 'PT409' using message = format(
      'This store is encrypted, so nothing was stored. Write through the library, where '
      'STUDYMATE_ENCRYPTION_KEY must begin with the key %s.', current_id);
  end if;
end $$;

-- Holds each write to admit_writer. Its arguments are the path to the value.
-- With none, it looks through the whole row, only for a retired key.
-- Its callers switch sequential scans off, which would make the planner compile its query of a few rows every time.
create function studymate_private.demand_key() returns trigger
language plpgsql security definer set search_path = '' set jit = off as $$
declare
  stored text;
  ignored text;
begin
  if tg_table_name = 'chat_history' and tg_op = 'INSERT' then
    stored := new.content;
  elsif tg_nargs > 0 then
    stored := to_jsonb(new) #>> tg_argv;
    if stored is null or stored = to_jsonb(old) #>> tg_argv then
      return new;
    end if;
  end if;
  if stored is not null then
    -- This is is_sealed and key_ids, whose calls would add a fifth to an append's work.
    ignored := studymate_private.admit_writer(
      string_to_array(substring(left(stored, 100) from '^\x01sm\d:([0-9a-f]{8}[0-9a-f,]*):'), ','));
    return new;
  end if;
  ignored := pg_advisory_xact_lock_shared(hashtextextended('studymate sealed writes', 0));
  perform studymate_private.admit_writer(array[id]) from public.studymate_keys
  where state = 'retired' and strpos(to_jsonb(new)::text, '\u0001sm1:' || id) > 0;
  if tg_table_name in ('studymate_answers', 'studymate_marks') then
    if studymate_private.is_sealed(new.misconception) and not exists (select from public.studymate_keys) then
      perform studymate_private.admit_writer(studymate_private.key_ids(new.misconception));
    end if;
  end if;
  return new;
end $$;

-- An app's own SQL writes text, never an envelope. Our functions, which write either, say so with a setting.
create function studymate_private.escape_direct_write() returns trigger
language plpgsql security definer set search_path = '' as $$
begin
  if 'on' in (current_setting('studymate.encoded', true), current_setting('studymate.numbered', true),
              current_setting('studymate.renewing', true))
  then
    return new;
  end if;
  if tg_table_name = 'chat_history' then
    if new.content is distinct from old.content then
      new.content := studymate_private.escaped(new.content);
    end if;
  elsif new.title is distinct from old.title then
    new.title := studymate_private.escaped(new.title);
  end if;
  return new;
end $$;
create trigger studymate_escape before insert or update of content on public.chat_history for each row
  when (new.content ^@ chr(1) and current_setting('row_security') = 'on')
  execute function studymate_private.escape_direct_write();
create trigger studymate_escape before insert or update of title on public.chat_sessions for each row
  when (new.title ^@ chr(1) and current_setting('row_security') = 'on')
  execute function studymate_private.escape_direct_write();

-- A dump's rows pass as they are.
do $$
declare
  t record;
  -- A misconception's envelope names one key alone, so it cannot show whether its writer held the store's key too.
  plain_wording constant text :=
    $when$new.misconception !~ '^(\x01sm|wording removed \(answer \d+\)$)'$when$;
begin
  for t in
    select * from (values
      ('chat_history', 'added', 'insert', 'content', 'true'),
      ('chat_history', 'content', 'update of content', 'content', 'true'),
      ('chat_sessions', 'title', 'insert or update of title', 'title', 'new.title is not null'),
      ('studymate_answers', 'wording', 'insert', 'misconception', plain_wording),
      ('studymate_answers', 'key', 'insert', '', 'new.misconception ^@ chr(1) or new.item ^@ chr(1)'),
      ('studymate_grounds', 'model', 'insert', 'model', 'new.model is not null'),
      ('studymate_progress', 'key', 'insert or update of state', '', $when$strpos(new.state::text, '\u0001') > 0$when$),
      ('studymate_enrolments', 'key', 'update of place', '', 'new.place <> old.place'),
      ('studymate_turns', 'key', 'update of result', '', 'true'),
      ('studymate_concerns', 'why', 'insert or update of why', 'why', 'new.why is not null'),
      ('studymate_concerns', 'words', 'insert or update of words', 'words', 'new.words is not null'),
      ('studymate_concerns', 'notes', 'insert or update of later_notes', 'later_notes, ''-1'', why', 'new.later_notes is not null'),
      ('studymate_marks', 'wording', 'insert', 'misconception', plain_wording),
      ('studymate_marks', 'key', 'insert', '', 'new.misconception ^@ chr(1)'),
      ('studymate_marks', 'why', 'insert', 'why', 'new.why is not null'),
      ('studymate_decisions', 'content', 'insert', 'content', 'new.content is not null'),
      ('studymate_materials', 'material', 'insert or update', 'material, explanation', 'true'),
      ('studymate_own_courses', 'content', 'insert', 'content', 'true'),
      ('studymate_notes', 'text', 'insert or update of text', 'text', 'true'),
      ('studymate_blocks', 'words', 'insert', 'words', 'true')
    ) as guarded (name, label, events, path, condition)
  loop
    execute format(
      'create trigger studymate_sealed_%2$s before %3$s on public.%1$I for each row
       when ((%5$s) and current_setting(''row_security'') = ''on'') execute function studymate_private.demand_key(%4$s)',
      t.name, t.label, t.events, t.path, t.condition);
  end loop;
end $$;

-- Makes the first of p_ids the store's key.
create function public.studymate_adopt_key(p_ids jsonb) returns json
language plpgsql set search_path = '' as $$
begin
  perform studymate_private.check_not_blind(), pg_advisory_xact_lock(hashtextextended('studymate keys', 0));
  perform studymate_private.check_holds_key(array(select jsonb_array_elements_text(p_ids)));
  update public.studymate_keys set state = 'leaving', covers_all = false where state = 'current' and id <> p_ids ->> 0;
  insert into public.studymate_keys values (p_ids ->> 0, 'current') on conflict (id) do update set state = 'current';
  return '{}'::json;
end $$;

-- After this, nothing more is written under any key but the first of p_ids. It waits only briefly for writes under way.
-- p_covers_all records that no row is under another key either.
create function public.studymate_retire_keys(p_ids jsonb, p_covers_all boolean default false) returns json
language plpgsql set search_path = '' set lock_timeout = '200ms' as $$
begin
  perform pg_advisory_xact_lock(hashtextextended('studymate keys', 0));
  perform pg_advisory_xact_lock(hashtextextended('studymate sealed writes', 0));
  if public.studymate_current_key() ->> 'id' is distinct from p_ids ->> 0 then
    raise sqlstate 'PT409' using message = 'Another run of `studymate db encrypt` has brought in another key';
  end if;
  update public.studymate_keys set state = 'retired' where state = 'leaving';
  update public.studymate_keys set covers_all = true where state = 'current' and p_covers_all;
  insert into public.studymate_keys select jsonb_array_elements_text(p_ids - 0), 'retired' on conflict do nothing;
  return '{}'::json;
end $$;

-- Each of p_names, put through the format p_pattern.
create function studymate_private.listed(p_names jsonb, p_pattern text, p_between text default ', ') returns text
language sql stable set search_path = ''
return (select string_agg(format(p_pattern, name), p_between order by n)
        from jsonb_array_elements_text(p_names) with ordinality as names (name, n));

create function studymate_private.own_table(p_table text) returns text
language plpgsql stable set search_path = '' as $$
begin
  perform studymate_private.check_not_blind();
  if p_table <> 'studymate_blocks' and p_table not in (select name from studymate_private.learner_tables()) then
    raise sqlstate 'PT400' using message = 'That table holds nothing about a learner';
  end if;
  return format('public.%I', p_table);
end $$;

-- A page of a table, in the order of the columns p_key, without the rows whose p_columns all begin with p_done.
-- `last` is the next page's p_after, or null at the end.
create function public.studymate_stored_text(
  p_table text, p_key jsonb, p_columns jsonb, p_done text, p_after jsonb default null, p_user_id text default null
) returns json language plpgsql stable set search_path = '' set jit = off as $$
declare
  most_rows constant integer := 500;
  most_bytes constant integer := 2097152;
  source text := studymate_private.own_table(p_table);
  key text := studymate_private.listed(p_key, '%I');
  result json;
begin
  execute format(
    $query$
    with page as (
      select %2$s, t as whole, xmin::text as version, %4$s as is_done, %5$s as bytes from %1$s t
      where %6$s and %7$s order by %2$s limit $4
    ), weighed as (
      select *, row_number() over (order by %2$s) as n,
             coalesce(sum(bytes) filter (where not is_done) over (
               order by %2$s rows between unbounded preceding and 1 preceding), 0) < $5 as fits
      from page
    )
    select json_build_object(
      'rows', array(select to_jsonb(whole) - 'metadata' || jsonb_build_object('xmin', version)
                    from weighed where fits and not is_done),
      'last', (select json_build_object(%3$s) from weighed
               where fits and exists (select from weighed where n = $4 or not fits) order by n desc limit 1))
    $query$,
    source, key, studymate_private.listed(p_key, '%1$L, %1$I'),
    studymate_private.listed(p_columns, 'coalesce(%I::text ^@ $1, true)', ' and '),
    studymate_private.listed(p_columns, 'coalesce(octet_length(%I::text), 0)', ' + '),
    case when p_after is null then 'true' else format('(%s) > (%s)', key,
      studymate_private.listed(p_key, '(jsonb_populate_record(null::' || source || ', $2)).%I')) end,
    case when p_user_id is null then 'true' else 'user_id = $3' end)
  into result using p_done, p_after, p_user_id, most_rows, most_bytes;
  return result;
end $$;

-- p_rows each have the columns p_key, the `xmin` that came with them, and new values for some of p_columns.
-- A row that has changed since, or is locked, is left. `replaced` is null if a new value is not unique.
-- p_ids are the caller's keys. They are checked here, since demand_key's triggers do not watch every column.
create function public.studymate_replace_text(p_table text, p_key jsonb, p_columns jsonb, p_rows jsonb, p_ids jsonb)
returns json language plpgsql set search_path = '' set jit = off set enable_seqscan = off as $$
declare
  replaced bigint;
begin
  perform studymate_private.admit_writer(array(select jsonb_array_elements_text(p_ids)));
  -- The words stay the same, so the triggers that follow an edit must not fire.
  perform set_config('studymate.renewing', 'on', true);
  execute format(
    'with free as (
       select t.ctid as place, change from jsonb_array_elements($1) as change,
              jsonb_populate_record(null::%1$s, change) as given, %1$s t
       where %2$s and t.xmin::text = change ->> ''xmin'' for no key update of t skip locked)
     update %1$s t set (%3$s) = (select %3$s from jsonb_populate_record(t, free.change))
     from free where t.ctid = free.place',
    studymate_private.own_table(p_table), studymate_private.listed(p_key, 't.%1$I = given.%1$I', ' and '),
    studymate_private.listed(p_columns, '%I'))
  using p_rows;
  get diagnostics replaced = row_count;
  perform set_config('studymate.renewing', '', true);
  return json_build_object('replaced', replaced);
exception when unique_violation then
  return json_build_object('replaced', null);
end $$;

-- The tutor's conversation, made if need be. A message to it cannot be sealed until its id is known.
create function public.studymate_tutor_conversation(p_user_id text, p_course_id text, p_enrolled text default null)
returns json language sql set search_path = '' as $$
  select studymate_private.check_not_erased(p_user_id, p_course_id, p_enrolled);
  select json_build_object('id', coalesce(
    (select session_id from public.studymate_enrolments where user_id = p_user_id and course_id = p_course_id),
    (studymate_private.lock_enrolment(p_user_id, p_course_id, true)).session_id))
$$;

call studymate_private.set_access(null, 'table', 'public.studymate_keys');
call studymate_private.set_access(null, 'function',
  'public.studymate_current_key', 'public.studymate_adopt_key', 'public.studymate_retire_keys',
  'public.studymate_stored_text', 'public.studymate_replace_text', 'public.studymate_tutor_conversation',
  'studymate_private.demand_key', 'studymate_private.listed', 'studymate_private.own_table',
  'studymate_private.check_holds_key', 'studymate_private.admit_writer', 'studymate_private.escape_direct_write');
