-- Pruning old transcripts, in short steps. Trusted callers only.

create function studymate_private.prune_cutoff(p_days float8) returns timestamptz
language plpgsql stable set search_path = '' as $$
begin
  if (p_days between 0 and 100000) is not true then
    raise sqlstate 'PT400' using message = 'older_than_days must be a number from 0 to 100,000';
  end if;
  return now() - p_days * interval '1 day';
end $$;

-- The one choice of messages to prune: the old ones among p_ids, or among all if that is null, with their late replies.
-- Such a reply can quote the message that it answers, and so can one that tells how that fared.
-- The message of an open concern stays.
create function studymate_private.prunable(p_before timestamptz, p_ids uuid[]) returns table (id uuid, session_id text)
language plpgsql stable set search_path = '' set plan_cache_mode = force_custom_plan set jit = off as $$
begin
  return query
    with old as (
      select h.id, h.session_id from public.chat_history h
      where h.created_at < p_before and (p_ids is null or h.id = any (p_ids))
        and not exists (select from public.studymate_concerns c where c.message_id = h.id and c.resolved_at is null)
    )
    select * from old
    union all
    select late.id, late.session_id from public.chat_history late
    where late.created_at >= p_before and late.id = any (array(
      select unnest(array[t.reply_id, t.retold_in]) from old, lateral (
        select reply_id, retold_in from public.studymate_turns where message_id = old.id limit 1) t));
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

-- Prunes among p_ids. Returns the conversation of each message that went.
create function studymate_private.prune_messages(p_before timestamptz, p_ids uuid[]) returns text[]
language plpgsql set search_path = '' set enable_seqscan = off set jit = off as $$
declare
  chosen uuid[] := array(select id from studymate_private.prunable(p_before, p_ids));
  sessions text[];
begin
  if chosen = '{}' then
    return '{}';
  end if;
  update public.chat_sessions set title = null where id = any (array(
    select h.session_id from public.chat_history h, lateral (
      select title from public.chat_sessions where id = h.session_id and title is not null limit 1) s
    where h.id = any (chosen) and studymate_private.quotes(s.title, h.content)));
  with deleted as (delete from public.chat_history where id = any (chosen) returning session_id)
  select coalesce(array_agg(session_id), '{}') into sessions from deleted;
  return sessions;
end $$;

-- A model's wording of a misconception may quote the learner. It gives way to a label, which keeps the
-- misconception open or closed as it was. Returns {wording: label}.
create function studymate_private.old_wordings(p_user_id text, p_course_id text, p_before timestamptz) returns jsonb
language plpgsql stable set search_path = '' set enable_seqscan = off set jit = off as $$
begin
  return (
    select coalesce(jsonb_object_agg(wording, label), '{}') from (
      select misconception as wording, format('wording removed (answer %s)', min(number)) as label
      from public.studymate_answers a
      where user_id = p_user_id and course_id = p_course_id
        and misconception is not null and misconception !~ '^wording removed \(answer \d+\)$'
      group by 1
      having not bool_or(course_wording) and min(least(
        at, (select created_at from public.chat_history h where h.id = a.message_id))) < p_before
    ) wordings);
end $$;

-- Returns how many there were.
create function studymate_private.remove_wordings(p_user_id text, p_course_id text, p_before timestamptz) returns bigint
language plpgsql set search_path = '' set enable_seqscan = off set jit = off as $$
declare
  labels jsonb := studymate_private.old_wordings(p_user_id, p_course_id, p_before);
begin
  -- What a model wrote for them may quote them too. A topic that was added stays, and is written again when it is reached.
  update public.studymate_materials set material = material - array['explanation', 'explained_again', 'problems', 'written_at']
  where user_id = p_user_id and course_id = p_course_id
    and (material ->> 'written_at')::float8 < case when labels = '{}' then extract(epoch from p_before) else 'infinity'::float8 end;
  if labels = '{}' and not found then
    return 0;
  end if;
  update public.studymate_enrolments set version = version + 1, stale = true
  where user_id = p_user_id and course_id = p_course_id;
  update public.studymate_progress set state = '{}' where user_id = p_user_id and course_id = p_course_id;
  update public.studymate_answers set misconception = labels ->> misconception
  where user_id = p_user_id and course_id = p_course_id and labels ? misconception;
  update public.studymate_marks set misconception = labels ->> misconception
  where user_id = p_user_id and course_id = p_course_id and labels ? misconception;
  update public.studymate_turns
  set result = jsonb_set(result, '{lesson,misconceptions}', to_jsonb(array(
    select coalesce(labels ->> wording, wording) from jsonb_array_elements_text(result #> '{lesson,misconceptions}') as wording)))
  where user_id = p_user_id and course_id = p_course_id
    and labels ?| array(select jsonb_array_elements_text(result #> '{lesson,misconceptions}'));
  -- Practice problems were written from them.
  update public.studymate_decisions set content = null, fingerprint = null
  where user_id = p_user_id and course_id = p_course_id and content is not null;
  return (select count(*) from jsonb_object_keys(labels));
end $$;

-- Prunes onward from p_place, which the step before returned. Returns {totals, place}, with no place after the last.
-- Wordings go first, since their age is that of their messages. The caller keeps the place, because it names a learner.
-- A step gives way to a lock that it meets, and is sent again, so that no lesson waits behind it or deadlocks with it.
create function public.studymate_prune_step(p_days float8, p_key text, p_place jsonb default null) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set lock_timeout = '200ms' set jit = off as $$
declare
  totals json := studymate_private.earlier_bulk_result(p_key);
  cutoff timestamptz := coalesce((totals ->> 'before')::timestamptz, studymate_private.prune_cutoff(p_days));
  messages bigint := coalesce((totals ->> 'messages')::bigint, 0);
  conversations bigint := coalesce((totals ->> 'conversations')::bigint, 0);
  wordings bigint := coalesce((totals ->> 'wordings')::bigint, 0);
  began timestamptz := clock_timestamp();
  stage text := coalesce(p_place ->> 'stage', 'wordings');
  -- The last enrolment and the last message that were looked at, and the last conversation that was counted.
  last_user text := coalesce(p_place ->> 'user_id', '');
  last_course text := coalesce(p_place ->> 'course_id', '');
  last_session text := coalesce(p_place ->> 'session_id', '');
  last_position bigint := coalesce((p_place ->> 'position')::bigint, 0);
  counted text := p_place ->> 'counted';
  ids uuid[];
  sessions text[];
begin
  if stage = 'receipts' then
    -- A digest can confirm a guess at the words. No lesson needs these rows, so they take one step by themselves.
    delete from public.studymate_receipts where created_at < cutoff;
    update public.studymate_concerns set words = null where resolved_at is not null and at < cutoff and words is not null;
    return json_build_object('totals', totals, 'place', null);
  end if;
  loop
    if stage = 'wordings' then
      select user_id, course_id into last_user, last_course from public.studymate_enrolments
      where (user_id, course_id) > (last_user, last_course) order by user_id, course_id limit 1;
      if found then
        wordings := wordings + studymate_private.remove_wordings(last_user, last_course, cutoff);
      else
        stage := 'messages';
      end if;
    else
      select array_agg(id), max(session_id), (array_agg(position order by session_id desc, position desc))[1]
      into ids, last_session, last_position from (
        select id, session_id, position from public.chat_history
        where (session_id, position) > (last_session, last_position) order by session_id, position limit 200) batch;
      if ids is null then
        stage := 'receipts';
        exit;
      end if;
      sessions := studymate_private.prune_messages(cutoff, ids);
      messages := messages + cardinality(sessions);
      conversations := conversations + (
        select count(distinct id) from unnest(sessions) as id where id is distinct from counted);
      if last_session = any (sessions) then
        counted := last_session;
      end if;
    end if;
    exit when studymate_private.step_is_over(began);
  end loop;
  return json_build_object(
    'totals', studymate_private.keep_bulk_result(p_key, json_build_object(
      'before', cutoff, 'messages', messages, 'conversations', conversations, 'wordings', wordings)),
    'place', json_build_object(
      'stage', stage, 'user_id', last_user, 'course_id', last_course,
      'session_id', last_session, 'position', last_position, 'counted', counted));
end $$;

-- Counts what would go.
create function public.studymate_count_prunable(p_days float8) returns json
language plpgsql set search_path = '' set statement_timeout = '10min' set jit = off as $$
declare
  cutoff timestamptz := studymate_private.prune_cutoff(p_days);
begin
  return (
    select json_build_object(
      'before', cutoff, 'messages', count(*), 'conversations', count(distinct session_id), 'wordings', (
        select count(*) from public.studymate_enrolments,
                             jsonb_object_keys(studymate_private.old_wordings(user_id, course_id, cutoff))))
    from studymate_private.prunable(cutoff, null));
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_count_prunable', 'public.studymate_prune_step', 'studymate_private.prune_cutoff',
  'studymate_private.prunable',
  'studymate_private.prune_messages', 'studymate_private.old_wordings', 'studymate_private.remove_wordings',
  'studymate_private.quotes');
