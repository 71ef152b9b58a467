-- Who is signed in to the servers, and pupils' cards. Trusted callers only.
-- Cookies, tokens, codes and Supabase's session ids are held as digests.
-- These are credentials, so they are erased with a learner, and never exported.

create table public.studymate_cards (
  user_id text collate "C" primary key,
  digest text not null unique
);

create table public.studymate_sign_ins (
  id text primary key,
  -- Null for the printed link's holder, and for someone who has a step of signing in still to take.
  user_id text collate "C",
  card text references public.studymate_cards (digest) on delete cascade,
  -- Supabase's own sign-in, where there is one.
  session text,
  -- Encrypted with the cookie, which only the browser has.
  sealed text,
  has_second_factor boolean not null default false,
  checked_at timestamptz not null default now(),
  expires_at timestamptz not null
);
create index studymate_sign_ins_by_user on public.studymate_sign_ins (user_id);
create index studymate_sign_ins_by_card on public.studymate_sign_ins (card);
create index studymate_sign_ins_by_expiry on public.studymate_sign_ins (expires_at);

-- A Supabase token stays valid whatever happens here, so its session is remembered as ended. Not whose it was.
create table public.studymate_ended_sessions (
  session text primary key,
  expires_at timestamptz not null
);
create index studymate_ended_sessions_by_expiry on public.studymate_ended_sessions (expires_at);

alter table public.studymate_cards enable row level security;
alter table public.studymate_sign_ins enable row level security;
alter table public.studymate_ended_sessions enable row level security;

-- {} if there is none, or it has ended.
create function public.studymate_sign_in(p_id text) returns json
language sql stable set search_path = '' as $$
  select coalesce((
    select json_build_object(
      'id', id, 'user_id', user_id, 'sealed', sealed, 'is_by_card', card is not null, 'has_second_factor', has_second_factor,
      'seconds_unchecked', extract(epoch from now() - checked_at))
    from public.studymate_sign_ins s
    where id = p_id and expires_at > now()
      and not exists (select from public.studymate_ended_sessions e where e.session = s.session)), '{}')
$$;

-- Each new sign-in clears away a few that have lapsed, so there is no job to run.
create function studymate_private.sweep_sign_ins() returns void
language sql set search_path = '' as $$
  delete from public.studymate_sign_ins where id = any (array(
    select id from public.studymate_sign_ins where expires_at < now() limit 20 for update skip locked));
  delete from public.studymate_ended_sessions where session = any (array(
    select session from public.studymate_ended_sessions where expires_at < now() limit 20 for update skip locked));
$$;

create function public.studymate_begin_sign_in(
  p_id text, p_seconds float8, p_has_second_factor boolean, p_user_id text default null, p_session text default null,
  p_card text default null, p_sealed text default null
) returns json language plpgsql set search_path = '' as $$
begin
  perform studymate_private.wait_for_erasure(p_user_id);
  perform from public.studymate_cards where digest = p_card for key share;
  if (p_card is not null and not found) or exists (select from public.studymate_ended_sessions where session = p_session) then
    return '{}';
  end if;
  insert into public.studymate_people (user_id) select p_user_id where p_user_id is not null on conflict do nothing;
  insert into public.studymate_sign_ins (id, user_id, card, session, sealed, has_second_factor, expires_at)
  values (p_id, p_user_id, p_card, p_session, p_sealed, p_has_second_factor,
          now() + make_interval(secs => least(p_seconds, 1e9)))
  on conflict (id) do update
  set user_id = excluded.user_id, has_second_factor = excluded.has_second_factor, checked_at = now(),
      expires_at = excluded.expires_at;
  perform studymate_private.sweep_sign_ins();
  return public.studymate_sign_in(p_id);
end $$;

-- A null leaves things as they are. With p_seconds it has been checked, and lasts that much longer.
create function public.studymate_renew_sign_in(p_id text, p_seconds float8 default null, p_sealed text default null)
returns json language sql set search_path = '' as $$
  update public.studymate_sign_ins
  set sealed = coalesce(p_sealed, sealed),
      checked_at = case when p_seconds is null then checked_at else now() end,
      expires_at = coalesce(now() + make_interval(secs => p_seconds), expires_at)
  where id = p_id;
  select '{}'::json
$$;

-- One sign-in, or all of one person's.
create function public.studymate_end_sign_ins(p_id text default null, p_user_id text default null) returns json
language sql set search_path = '' as $$
  with ended as (
    delete from public.studymate_sign_ins where id = p_id or user_id = p_user_id returning session, expires_at)
  insert into public.studymate_ended_sessions (session, expires_at)
  select session, greatest(max(expires_at), now() + interval '30 days') from ended where session is not null group by session
  on conflict do nothing;
  select '{}'::json
$$;

-- A card opens everything of a learner's. So a teacher, unlike the operator, must also teach them already: an id that
-- they have only listed may turn out to be somebody else's.
create function studymate_private.may_give_card(p_teacher text, p_user_id text) returns boolean
language sql stable set search_path = '' as $$
  select studymate_private.keeps(p_teacher, p_user_id)
    and (p_teacher is null or studymate_private.teaches(p_teacher, p_user_id))
$$;

create function public.studymate_card_standing(p_user_ids jsonb, p_teacher text default null) returns json
language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select coalesce(json_object_agg(learner, json_build_object(
    'has_account', studymate_private.has_account(learner),
    'has_card', exists (select from public.studymate_cards where user_id = learner),
    'may_be_given_one', studymate_private.may_give_card(p_teacher, learner))), '{}')
  from jsonb_array_elements_text(p_user_ids) as learner
$$;

-- p_cards: {learner: digest}. An old card goes, and its sign-ins with it.
create function public.studymate_set_cards(p_cards jsonb, p_teacher text default null) returns json
language plpgsql set search_path = '' set statement_timeout = '60s' set jit = off as $$
declare
  learners text[] := array(select jsonb_object_keys(p_cards) order by 1);
begin
  perform studymate_private.wait_for_erasure(learner) from unnest(learners) as learner;
  -- Waits for an account's first sign-in, or for another teacher's cards.
  perform from public.studymate_people where user_id = any (learners) order by user_id for no key update;
  if exists (
    select from unnest(learners) as learner left join public.studymate_people p on p.user_id = learner
    where p.user_id is null or not studymate_private.may_give_card(p_teacher, learner))
  then
    raise sqlstate 'PT409' using message = 'One of these learners can no longer be given a card, so none was made';
  end if;
  delete from public.studymate_cards where user_id = any (learners);
  insert into public.studymate_cards (user_id, digest) select key, value from jsonb_each_text(p_cards);
  return '{}';
end $$;

create function public.studymate_card_holder(p_digest text) returns json
language sql stable set search_path = '' as $$
  select json_build_object('user_id', (select user_id from public.studymate_cards where digest = p_digest))
$$;

-- A card ends when its holder turns out to have an account. It and every sign-in end when they are erased, or joined
-- to someone else. This waits for the commit, since a join also deletes and puts back the person who stays.
create function studymate_private.end_credentials() returns trigger
language plpgsql set search_path = '' as $$
declare
  has_signed_in boolean := (select p.has_signed_in from public.studymate_people p where user_id = old.user_id);
begin
  if has_signed_in is not false then
    delete from public.studymate_cards where user_id = old.user_id;
  end if;
  if has_signed_in is null then
    perform public.studymate_end_sign_ins(p_user_id => old.user_id);
  end if;
  return null;
end $$;

create constraint trigger studymate_end_credentials after delete or update of has_signed_in on public.studymate_people
  deferrable initially deferred for each row execute function studymate_private.end_credentials();

call studymate_private.set_access(null, 'table',
  'public.studymate_cards', 'public.studymate_sign_ins', 'public.studymate_ended_sessions');
call studymate_private.set_access(null, 'function',
  'public.studymate_sign_in', 'studymate_private.sweep_sign_ins', 'public.studymate_begin_sign_in',
  'public.studymate_renew_sign_in', 'public.studymate_end_sign_ins', 'studymate_private.may_give_card',
  'public.studymate_card_standing', 'public.studymate_set_cards', 'public.studymate_card_holder',
  'studymate_private.end_credentials');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
