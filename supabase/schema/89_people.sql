-- One person, however they are known: their name, their addresses and their school's ids.
--
-- A teacher can type anyone's id or address, so listing someone proves nothing. It opens neither their name nor
-- anything else outside the course. The functions below say when a course really knows a person.
-- Wherever there is a p_teacher or a listed_by, null is the operator.

create table public.studymate_people (
  user_id text collate "C" primary key,
  name text,
  named_in text collate "C",
  is_generated boolean not null default false,
  has_signed_in boolean not null default false
);
comment on column public.studymate_people.named_in is 'The course that gave the name, and so may correct it.';
comment on column public.studymate_people.is_generated is 'The id was made here, so no app or account has it.';

-- A person's email addresses and school ids.
create table public.studymate_aliases (
  id uuid primary key default gen_random_uuid(),
  user_id text collate "C" not null,
  kind text not null check (kind in ('address', 'school_id', 'confirmed', 'invited')),
  value text not null,
  digest text collate "C" not null,
  course_id text collate "C",
  listed_by text
);
comment on column public.studymate_aliases.kind is
  'An address is from a roster, confirmed is an account''s own, and invited is that of a teacher who has yet to sign in.';
comment on column public.studymate_aliases.digest is 'To find it by. It is keyed where the store is encrypted.';
create index studymate_aliases_by_person on public.studymate_aliases (user_id);
create index studymate_aliases_by_digest on public.studymate_aliases (digest);

-- That a course has listed a person. It outlasts their place in a class.
create table public.studymate_listings (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  listed_as text,
  is_vouched boolean not null default false,
  carried_answers bigint,
  primary key (user_id, course_id)
);
comment on column public.studymate_listings.listed_as is 'What the list called them. It is shown until the course knows them.';
comment on column public.studymate_listings.is_vouched is
  'They were listed by the operator, or by a teacher who made their id or taught them already.';
comment on column public.studymate_listings.carried_answers is
  'The answers up to this number, and the work around them, came from another id on a teacher''s word.';
create index studymate_listings_by_course on public.studymate_listings (course_id);

alter table public.studymate_people enable row level security;
alter table public.studymate_aliases enable row level security;
alter table public.studymate_listings enable row level security;

-- Supabase's ids are UUIDs, so one is taken for an account's even before its owner has signed in here.
create function studymate_private.has_account(p_user_id text) returns boolean
language sql stable set search_path = '' as $$
  select p_user_id ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'
    or exists (select from public.studymate_people where user_id = p_user_id and has_signed_in)
$$;

-- Whether they have worked in a course themselves. Imported answers do not count, and nor does work that was carried over.
create function studymate_private.has_taken_part(p_user_id text, p_course_id text) returns boolean
language plpgsql stable set search_path = '' as $$
declare
  carried bigint := (
    select carried_answers from public.studymate_listings where user_id = p_user_id and course_id = p_course_id);
begin
  if carried is null and exists (
    select from public.studymate_enrolments where user_id = p_user_id and course_id = p_course_id and session_id is not null)
  then
    return true;
  end if;
  return exists (
    select from public.studymate_answers
    where user_id = p_user_id and course_id = p_course_id and number > coalesce(carried, 0) and graded_by <> 'import');
end $$;

-- Whether a course's teachers may know who this is.
create function studymate_private.is_known(p_user_id text, p_course_id text) returns boolean
language plpgsql stable set search_path = '' as $$
declare
  listing public.studymate_listings;
begin
  select * into listing from public.studymate_listings where user_id = p_user_id and course_id = p_course_id;
  if listing.is_vouched or studymate_private.has_taken_part(p_user_id, p_course_id) then
    return true;
  end if;
  return listing.carried_answers is null and (
    exists (select from public.studymate_concerns where user_id = p_user_id and course_id = p_course_id)
    or exists (select from public.studymate_decisions where user_id = p_user_id and course_id = p_course_id)
    or exists (select from public.chat_sessions where user_id = p_user_id and course_id = p_course_id));
end $$;

-- Whether a teacher has the whole of a course, or the class that this learner is in there.
create function studymate_private.covers(p_teacher text, p_user_id text, p_course_id text) returns boolean
language sql stable set search_path = '' as $$
  select exists (select from public.studymate_teachers where user_id = p_teacher and course_id = p_course_id)
    or exists (
      select from public.studymate_class_members m join public.studymate_class_teachers t using (course_id, class_name)
      where t.user_id = p_teacher and m.user_id = p_user_id and m.course_id = p_course_id)
$$;

create function studymate_private.courses_of(p_user_id text) returns setof text
language sql stable set search_path = '' as $$
  select course_id from public.studymate_listings where user_id = p_user_id
  union select course_id from public.studymate_enrolments where user_id = p_user_id
$$;

-- Whether a teacher has this learner in any course that knows them.
create function studymate_private.teaches(p_teacher text, p_user_id text) returns boolean
language sql stable set search_path = '' as $$
  select exists (
    select from studymate_private.courses_of(p_user_id) as course
    where studymate_private.covers(p_teacher, p_user_id, course) and studymate_private.is_known(p_user_id, course))
$$;

-- Whether someone may hand on everything of a learner's, with a card, an address or a match. The learner must have no
-- account, and nothing that the teacher cannot see already. What a generated id has besides came through their own card.
create function studymate_private.keeps(p_teacher text, p_user_id text) returns boolean
language plpgsql stable set search_path = '' as $$
declare
  is_generated boolean := exists (select from public.studymate_people p where user_id = p_user_id and p.is_generated);
  courses text[];
begin
  if studymate_private.has_account(p_user_id) then
    return false;
  elsif p_teacher is null then
    return true;
  elsif exists (select from public.studymate_teachers where user_id = p_user_id)
    or exists (select from public.studymate_class_teachers where user_id = p_user_id)
    or exists (select from public.studymate_authors where user_id = p_user_id)
    or exists (select from public.studymate_aliases where user_id = p_user_id and kind = 'invited')
  then
    return false;
  end if;
  if is_generated then
    courses := array(select course_id from public.studymate_listings where user_id = p_user_id and is_vouched);
  else
    courses := array(
      select studymate_private.courses_of(p_user_id)
      union select course_id from public.studymate_concerns where user_id = p_user_id
      union select coalesce(course_id, '') from public.chat_sessions where user_id = p_user_id
      union select '' from public.studymate_notes
      where user_id = p_user_id and not studymate_private.teaches(p_teacher, p_user_id));
  end if;
  return courses <> '{}' and not exists (
    select from unnest(courses) as course where not studymate_private.covers(p_teacher, p_user_id, course));
end $$;

-- What a course's pages call each learner: their name or else their address, or null. A signed-in caller must teach them.
-- A name from a course that does not know them gives way to this course's own word.
create function studymate_private.names_in(p_course_id text, p_user_ids text[]) returns table (learner text, called text)
language plpgsql stable security definer set search_path = '' set jit = off as $$
declare
  caller text := studymate_private.signed_in_user();
begin
  return query
    select asked, case
      when caller is not null and caller <> asked and not studymate_private.covers(caller, asked, p_course_id) then null
      when p.user_id is null then l.listed_as
      when l.is_vouched or studymate_private.is_known(asked, p_course_id) then coalesce(
        case when p.named_in = p_course_id or studymate_private.is_known(asked, p.named_in) then p.name end,
        l.listed_as, p.name, (
          select value from public.studymate_aliases where user_id = asked and kind in ('confirmed', 'address')
          order by kind <> 'confirmed', id limit 1))
      else l.listed_as end
    from unnest(p_user_ids) as asked
    left join public.studymate_people p on p.user_id = asked
    left join public.studymate_listings l on l.user_id = asked and l.course_id = p_course_id;
end $$;

-- {learner: what the course calls them, or null}
create function public.studymate_names(p_course_id text, p_user_ids jsonb) returns json
language sql stable set search_path = '' set statement_timeout = '60s' as $$
  select coalesce(json_object_agg(learner, called), '{}')
  from studymate_private.names_in(p_course_id, array(select jsonb_array_elements_text(p_user_ids)))
$$;

-- Everyone whom a course has listed, in a class or not.
create function public.studymate_listed(p_course_id text) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(select user_id from public.studymate_listings where course_id = p_course_id))
$$;

-- Those of them who have ever been listed, or have signed in.
create function public.studymate_known_people(p_user_ids jsonb) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(
    select user_id from public.studymate_people where user_id in (select jsonb_array_elements_text(p_user_ids))))
$$;

-- All that is known of who these people are. `is_kept` is by p_teacher.
create function public.studymate_identities(p_user_ids jsonb, p_teacher text default null) returns json
language sql stable set search_path = '' set jit = off as $$
  select array_to_json(array(
    select json_build_object(
      'user_id', learner, 'name', p.name, 'is_generated', p.is_generated is true,
      'has_account', studymate_private.has_account(learner), 'is_kept', studymate_private.keeps(p_teacher, learner),
      'aliases', array(select a from public.studymate_aliases a where a.user_id = learner order by a.id),
      'taken_part_in', array(
        select course from studymate_private.courses_of(learner) as course
        where studymate_private.has_taken_part(learner, course)),
      'worked_in', array(
        select coalesce(course_id, '') from public.chat_sessions where user_id = learner
        union select '' from public.studymate_notes where user_id = learner
        union select course_id from public.studymate_concerns where user_id = learner
        union select course_id from public.studymate_decisions where user_id = learner
        union select course_id from public.studymate_answers where user_id = learner and graded_by <> 'import'))
    from jsonb_array_elements_text(p_user_ids) as learner left join public.studymate_people p on p.user_id = learner))
$$;

-- Whom these addresses and ids may mean, to one who is listing people in a course. Another teacher's unconfirmed word
-- about a stranger is passed over. So two courses may each have a pupil for one address, until its owner signs in.
-- The course '' is for the operator's search, which passes over nobody.
create function public.studymate_find_aliases(p_digests jsonb, p_course_id text, p_teacher text default null)
returns json language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select array_to_json(array(
    select json_build_object(
      'digest', digest, 'user_id', user_id,
      'rank', case when kind = 'confirmed' then 0 when course_id = p_course_id then 1 else 2 end)
    from public.studymate_aliases
    where digest = any (array(select jsonb_array_elements_text(p_digests))) and kind <> 'invited' and (
      kind = 'confirmed' or p_course_id in (course_id, '') or listed_by is not distinct from p_teacher
      or studymate_private.is_known(user_id, p_course_id) or studymate_private.teaches(p_teacher, user_id))))
$$;

-- p_people: [{user_id, is_generated, name, listed_as, aliases: [{kind, value, digest}]}]. A null keeps what there is.
-- An address replaces the one that this course gave before. Only a course that knows someone may change another's name for them.
create function public.studymate_list_people(p_course_id text, p_people jsonb, p_teacher text default null) returns json
language plpgsql set search_path = '' set statement_timeout = '60s' set jit = off as $$
declare
  person record;
begin
  perform studymate_private.wait_for_erasure(each ->> 'user_id') from jsonb_array_elements(p_people) as each;
  perform pg_advisory_xact_lock(hashtextextended('rosters ' || p_course_id, 0));
  for person in
    select * from jsonb_to_recordset(p_people) as (user_id text, is_generated boolean, name text, listed_as text, aliases jsonb)
    order by user_id
  loop
    insert into public.studymate_listings as l (user_id, course_id, listed_as, is_vouched)
    values (studymate_private.check_id(person.user_id, 'learner'), p_course_id, coalesce(person.name, person.listed_as),
            p_teacher is null or person.is_generated or studymate_private.teaches(p_teacher, person.user_id))
    on conflict (user_id, course_id) do update
    set listed_as = coalesce(person.name, l.listed_as, person.listed_as), is_vouched = l.is_vouched or excluded.is_vouched;

    insert into public.studymate_people as p (user_id, name, named_in, is_generated)
    values (person.user_id, person.name, p_course_id, person.is_generated)
    on conflict (user_id) do update set name = excluded.name, named_in = p_course_id
    where excluded.name is not null
      and (p.name is null or p.named_in = p_course_id or studymate_private.is_known(p.user_id, p_course_id));

    delete from public.studymate_aliases a using jsonb_to_recordset(person.aliases) as given (kind text, digest text)
    where a.user_id = person.user_id and a.course_id = p_course_id and a.kind = given.kind
      and (a.kind = 'address' or a.digest = given.digest);
    insert into public.studymate_aliases (user_id, kind, value, digest, course_id, listed_by)
    select person.user_id, kind, value, digest, p_course_id, p_teacher
    from jsonb_to_recordset(person.aliases) as given (kind text, value text, digest text);
  end loop;
  return '{}';
end $$;

create function public.studymate_drop_address(p_user_id text, p_course_id text) returns json
language sql set search_path = '' as $$
  delete from public.studymate_aliases where user_id = p_user_id and course_id = p_course_id and kind = 'address';
  select '{}'::json
$$;

-- The id to give a teacher's rights to: that of the account with this address, or one that stands in until its owner
-- signs in. It is never a pupil whom a roster gave the address, since a teacher may hold that pupil's card.
-- With no p_alias ({user_id, value, digest}), nobody is made.
create function public.studymate_invite(p_digests jsonb, p_alias jsonb default null) returns json
language plpgsql set search_path = '' as $$
declare
  invited text;
begin
  perform pg_advisory_xact_lock(hashtextextended('studymate addresses', 0));
  select user_id into invited from public.studymate_aliases
  where digest = any (array(select jsonb_array_elements_text(p_digests))) and kind in ('confirmed', 'invited')
  order by kind limit 1;
  if invited is null and p_alias is not null then
    invited := p_alias ->> 'user_id';
    insert into public.studymate_people (user_id, is_generated) values (invited, true);
    insert into public.studymate_aliases (user_id, kind, value, digest)
    values (invited, 'invited', p_alias ->> 'value', p_alias ->> 'digest');
  end if;
  return json_build_object('user_id', invited);
end $$;

-- Records that an account has signed in, with the address in p_alias ({value, digest}) if that is confirmed.
-- Returns those who may be joined to it: [{user_id, teacher}]. That is the teacher on whose word it would rest, if any.
create function public.studymate_note_account(p_user_id text, p_alias jsonb default null, p_digests jsonb default '[]')
returns json language plpgsql set search_path = '' as $$
declare
  digests text[] := array(select jsonb_array_elements_text(p_digests));
begin
  perform studymate_private.wait_for_erasure(p_user_id);
  insert into public.studymate_people as p (user_id, has_signed_in) values (p_user_id, true)
  on conflict (user_id) do update set has_signed_in = true where not p.has_signed_in;
  if p_alias is not null and not exists (
    select from public.studymate_aliases where user_id = p_user_id and kind = 'confirmed' and digest = any (digests))
  then
    perform pg_advisory_xact_lock(hashtextextended('studymate addresses', 0));
    -- An account has one address, and an address one account.
    delete from public.studymate_aliases where kind = 'confirmed' and (user_id = p_user_id or digest = any (digests));
    insert into public.studymate_aliases (user_id, kind, value, digest)
    values (p_user_id, 'confirmed', p_alias ->> 'value', p_alias ->> 'digest');
  end if;
  return array_to_json(array(
    select json_build_object('user_id', user_id, 'teacher', case when every(listed_by is not null) then min(listed_by) end)
    from public.studymate_aliases
    where digest = any (digests) and kind in ('address', 'invited') and studymate_private.keeps(listed_by, user_id)
    group by user_id order by user_id));
end $$;

-- An export, and a stamp by which studymate_join can tell that it still holds.
create function public.studymate_stamped_export(p_user_id text) returns json
language sql stable set search_path = '' set statement_timeout = '10min' as $$
  with export as materialized (select public.studymate_export(p_user_id) as tables)
  select json_build_object('tables', tables, 'stamp', md5(tables::text)) from export
$$;

-- Makes one person of two. Stored words are bound to their owner, so the caller has made p_tables, which are the rows
-- of p_from as they are to be p_into's. With p_course_id, only that course's rows of those tables are taken.
-- Returns whether it was done. It is not if either has changed since p_stamps, which are [from's, into's].
create function public.studymate_join(
  p_from text, p_into text, p_stamps jsonb, p_tables jsonb, p_key text, p_course_id text default null
) returns json language plpgsql set search_path = '' set statement_timeout = '10min' as $$
declare
  result json := studymate_private.earlier_bulk_result(p_key);
  sessions text[];
  t record;
begin
  if result is not null then
    return result;
  end if;
  perform pg_advisory_xact_lock(lock) from (
    select studymate_private.learner_lock(unnest(array[p_from, p_into])) as lock order by 1) locks;
  perform from public.studymate_enrolments where user_id in (p_from, p_into) for update;
  sessions := array(select id from public.chat_sessions where user_id = p_from for update);
  if p_stamps <> jsonb_build_array(md5(public.studymate_export(p_from)::text), md5(public.studymate_export(p_into)::text)) then
    return json_build_object('is_done', false);
  end if;
  for t in
    select * from studymate_private.learner_tables() where p_course_id is null or p_tables ? name order by step desc
  loop
    execute format('delete from public.%I where %s %s', t.name, t.owned,
                   case when p_course_id is not null then 'and course_id = $3' end)
    using p_from, sessions, p_course_id;
  end loop;
  -- These rows come merged. Of any other that both have, p_into keeps its own.
  delete from public.studymate_people where user_id = p_into and p_tables ? 'studymate_people';
  delete from public.studymate_listings where user_id = p_into;
  perform set_config('studymate.numbered', 'on', true);
  for t in select * from studymate_private.learner_tables() where p_tables ? name order by step loop
    execute format(
      'insert into public.%1$I (%2$s) select %2$s from jsonb_populate_recordset(null::public.%1$I, $1) on conflict do nothing',
      t.name, studymate_private.columns_to_restore(t.name, p_tables -> t.name))
    using p_tables -> t.name;
  end loop;
  perform set_config('studymate.numbered', '', true);
  update public.studymate_enrolments e
  set version = e.version + 1, stale = true, session_id = coalesce(e.session_id, given.session_id),
      place = case when e.session_id is null and given.session_id is not null then given.place else e.place end
  from jsonb_populate_recordset(null::public.studymate_enrolments, p_tables -> 'studymate_enrolments') as given
  where e.user_id = p_into and e.course_id = given.course_id;
  return studymate_private.keep_bulk_result(p_key, json_build_object('is_done', true));
end $$;

create trigger studymate_sealed_name before insert or update of name on public.studymate_people for each row
  when (new.name is not null and current_setting('row_security') = 'on')
  execute function studymate_private.demand_key(name);
create trigger studymate_sealed_value before insert on public.studymate_aliases for each row
  when (current_setting('row_security') = 'on') execute function studymate_private.demand_key(value);
create trigger studymate_sealed_name before insert or update of listed_as on public.studymate_listings for each row
  when (new.listed_as is not null and current_setting('row_security') = 'on')
  execute function studymate_private.demand_key(listed_as);

call studymate_private.set_access(null, 'table',
  'public.studymate_people', 'public.studymate_aliases', 'public.studymate_listings');
call studymate_private.set_access('execute', 'function', 'public.studymate_names', 'studymate_private.names_in');
call studymate_private.set_access(null, 'function',
  'studymate_private.has_account', 'studymate_private.has_taken_part', 'studymate_private.is_known',
  'studymate_private.covers', 'studymate_private.courses_of', 'studymate_private.teaches', 'studymate_private.keeps',
  'public.studymate_listed', 'public.studymate_identities', 'public.studymate_find_aliases', 'public.studymate_list_people',
  'public.studymate_invite', 'public.studymate_note_account', 'public.studymate_stamped_export', 'public.studymate_join',
  'public.studymate_known_people', 'public.studymate_drop_address');
