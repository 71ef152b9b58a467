-- The tokens that models have cost, and each learner's daily budget. Trusted callers only.

-- A row for each step that asked a model. It holds no words.
create table public.studymate_usage (
  id uuid primary key,
  user_id text collate "C",
  course_id text collate "C",
  step text not null,
  at timestamptz not null,
  input_tokens bigint not null check (input_tokens >= 0),
  output_tokens bigint not null default 0 check (output_tokens >= 0),
  is_estimate boolean not null default true,
  key text,
  busy_until timestamptz
);
comment on column public.studymate_usage.key is 'The idempotency key of the turn that it was for.';
comment on column public.studymate_usage.busy_until is 'Until then, a repeat of that turn waits for its result.';
create index studymate_usage_by_learner on public.studymate_usage (user_id, at);
alter table public.studymate_usage enable row level security;

-- Days are UTC's. p_at is by default now.
create function public.studymate_tokens_today(p_user_id text, p_at float8 default null) returns json
language sql stable set search_path = '' as $$
  select json_build_object('tokens', coalesce(sum(input_tokens + output_tokens), 0))
  from public.studymate_usage, date_trunc('day', coalesce(to_timestamp(p_at), now()), 'UTC') as midnight
  where user_id = p_user_id and at >= midnight and at < midnight + interval '24 hours'
$$;

-- Counts a prompt before it is sent, so that requests which are made at once cannot all slip under the budget.
-- The answer is granted, over_budget, or busy if p_may_wait and another call is asking a model for the same key.
-- p_age is how long the caller's work has been under way, in seconds.
create function public.studymate_reserve_tokens(
  p_id text, p_step text, p_tokens bigint, p_seconds float8, p_age float8, p_may_wait boolean,
  p_user_id text default null, p_course_id text default null, p_key text default null,
  p_budget bigint default null, p_at float8 default null
) returns json language plpgsql set search_path = '' as $$
declare
  erasure json;
begin
  if p_user_id is not null then
    erasure := studymate_private.recent_erasure(p_user_id, null);
    perform pg_advisory_xact_lock(hashtextextended('studymate usage ' || p_user_id, 0));
  end if;
  if exists (select from public.studymate_usage where id = p_id::uuid) then
    return '{"answer": "granted"}';
  elsif p_may_wait and p_key is not null and exists (
    select from public.studymate_usage
    where user_id = p_user_id and at > coalesce(to_timestamp(p_at), now()) - interval '1 hour'
      and course_id = p_course_id and key = p_key and busy_until > clock_timestamp()
  ) then
    return '{"answer": "busy"}';
  elsif p_user_id is not null and (public.studymate_tokens_today(p_user_id, p_at) ->> 'tokens')::bigint >= p_budget then
    return '{"answer": "over_budget"}';
  elsif (erasure ->> 'erased_ago')::float8 < p_age and erasure ->> 'held_for' is null then
    return '{"answer": "granted"}';  -- They may have been erased during this work, and a row would bring their id back.
  end if;
  insert into public.studymate_usage (id, user_id, course_id, step, at, input_tokens, key, busy_until)
  values (p_id::uuid, p_user_id, p_course_id, p_step, coalesce(to_timestamp(p_at), now()), p_tokens, p_key,
          clock_timestamp() + make_interval(secs => p_seconds))
  on conflict do nothing;
  return '{"answer": "granted"}';
end $$;

-- Puts what a step cost in the place of what was reserved. It adds no row, so an erasure meanwhile stands.
create function public.studymate_settle_tokens(
  p_id text, p_input bigint, p_output bigint, p_is_estimate boolean, p_seconds float8
) returns json language plpgsql set search_path = '' as $$
begin
  if p_input + p_output = 0 then
    delete from public.studymate_usage where id = p_id::uuid;
  else
    update public.studymate_usage
    set input_tokens = p_input, output_tokens = p_output, is_estimate = p_is_estimate,
        busy_until = clock_timestamp() + make_interval(secs => p_seconds)
    where id = p_id::uuid;
  end if;
  return '{}';
end $$;

-- Totals for the last p_days days, today included. p_by lists which of day, course, learner and step tell rows apart.
create function public.studymate_usage_totals(
  p_days bigint, p_by jsonb, p_user_id text default null, p_course_id text default null
) returns json language sql stable set search_path = '' set timezone = 'UTC' set statement_timeout = '10min' as $$
  select coalesce(json_agg(totals order by day desc, input_tokens + output_tokens desc, course, learner, step), '[]')
  from (
    select case when p_by ? 'day' then at::date end as day,
           case when p_by ? 'course' then course_id end as course,
           case when p_by ? 'learner' then user_id end as learner,
           case when p_by ? 'step' then step end as step,
           count(*) as calls, sum(input_tokens) as input_tokens, sum(output_tokens) as output_tokens,
           bool_or(is_estimate) as is_estimate
    from public.studymate_usage
    where current_date - at::date < p_days
      and (p_user_id is null or user_id = p_user_id) and (p_course_id is null or course_id = p_course_id)
    group by 1, 2, 3, 4) totals
$$;

call studymate_private.set_access(null, 'table', 'public.studymate_usage');
call studymate_private.set_access(null, 'function',
  'public.studymate_tokens_today', 'public.studymate_reserve_tokens', 'public.studymate_settle_tokens',
  'public.studymate_usage_totals');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
