-- A problem gives one piece of evidence. An answer counts once, is marked against the question that was shown, and follows its topic between versions.

alter table public.studymate_answers add column first_topic text collate "C";
alter table public.studymate_marks add column first_topic text collate "C";
comment on column public.studymate_answers.first_topic is 'The topic that it was made under, if a saved course has moved it.';
comment on column public.studymate_marks.first_topic is 'As for an answer.';

alter table public.studymate_answers add column partly boolean, add column gave_up boolean, add column retry boolean;
comment on column public.studymate_answers.partly is 'It is not correct, and not wrong either.';
comment on column public.studymate_answers.gave_up is 'It is wrong because no answer came.';
comment on column public.studymate_answers.retry is 'Its problem had just given a piece of evidence, so this is no further one.';
alter table public.studymate_decisions add column problem text;
comment on column public.studymate_decisions.problem is 'The id of the problem that it asked next.';
alter table public.studymate_readings add column open_work jsonb, add column work_until bigint, add column elsewhere bigint;
comment on column public.studymate_readings.open_work is 'The problem that the learner was on, as of the position work_until.';
comment on column public.studymate_readings.elsewhere is 'The first message that a model took to be about another topic.';
-- Earlier releases did not note which messages were about other topics, so any of them may have been.
update public.studymate_readings set elsewhere = 1 where topic <> '' and position is not null;

-- What a mark rests on, where that is more than one message and a key. Reasoning may give the answer away, so learners
-- cannot read this. It may also quote them, so it goes when any of the turns is edited or deleted.
create table public.studymate_grounds (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  number bigint not null,
  turns uuid[] not null,
  model text,
  reasoning text,
  primary key (user_id, course_id, number),
  foreign key (user_id, course_id, number) references public.studymate_answers on delete cascade
);
create index studymate_grounds_by_turn on public.studymate_grounds using gin (turns) with (fastupdate = off);
alter table public.studymate_grounds enable row level security;
call studymate_private.set_access('select', 'table', 'public.studymate_grounds');
create policy readers on public.studymate_grounds for select using (
  course_id = any (array(select course_id from public.studymate_teachers))
  or user_id = any (array(
    select m.user_id
    from public.studymate_class_members m join public.studymate_class_teachers t using (course_id, class_name)))
  and (user_id, course_id) in (
    select m.user_id, m.course_id
    from public.studymate_class_members m join public.studymate_class_teachers t using (course_id, class_name)));
create trigger studymate_sealed_model before insert on public.studymate_grounds for each row
  when ((new.model is not null) and current_setting('row_security') = 'on')
  execute function studymate_private.demand_key(model);

drop function studymate_private.next_batch;

-- The problems of each version of a course that has been taught, saved or not. With them, any worker can mark an answer
-- against the question that the learner was shown. It holds answer keys.
create table public.studymate_problems (
  course_id text collate "C" not null,
  digest text collate "C" not null,
  topic text collate "C" not null,
  problems json not null,
  kept_at timestamptz not null default now(),
  primary key (course_id, digest, topic)
);
alter table public.studymate_problems enable row level security;

-- p_course is the course as JSON text, since jsonb would reorder a problem's mistakes.
create function public.studymate_keep_problems(p_course_id text, p_digest text, p_course text) returns json
language sql set search_path = '' as $$
  insert into public.studymate_problems (course_id, digest, topic, problems)
  select p_course_id, p_digest, topic ->> 'id', coalesce(topic -> 'problems', '[]')
  from json_array_elements(p_course::json -> 'topics') as topic
  on conflict do nothing;
  select '{}'::json
$$;

-- Newest first, as JSON text: the problems that other versions have on these topics, and version p_digest lacks.
create function public.studymate_other_problems(p_course_id text, p_digest text, p_topics jsonb) returns json
language sql stable set search_path = '' as $$
  select array_to_json(array(
    select problem::text from public.studymate_problems, json_array_elements(problems) as problem
    where course_id = p_course_id and p_topics ? topic
    group by 1 having not bool_or(digest = p_digest) order by max(kept_at) desc))
$$;

call studymate_private.set_access(null, 'table', 'public.studymate_problems');
call studymate_private.set_access(null, 'function', 'public.studymate_keep_problems', 'public.studymate_other_problems');

-- `said_at` is the time of p_message_id, if that is one of this learner's own messages. `answers` has the one that it
-- gave, in any course, and those to p_items since p_since. Each has the times of the messages on either side of its own.
create function public.studymate_possible_twins(
  p_user_id text, p_course_id text, p_items jsonb, p_since float8, p_message_id text default null
) returns json language sql stable set search_path = '' as $$
  select json_build_object(
    'said_at', (
      select extract(epoch from h.created_at) from public.chat_history h join public.chat_sessions s on s.id = h.session_id
      where h.id = p_message_id::uuid and h.role = 'user' and s.user_id = p_user_id),
    'answers', array(
      select to_jsonb(a) || jsonb_build_object(
        'at', extract(epoch from a.at),
        'asked_at', (
          select extract(epoch from created_at) from public.chat_history
          where session_id = h.session_id and position < h.position and role = 'assistant' order by position desc limit 1),
        'followed_at', (
          select extract(epoch from created_at) from public.chat_history
          where session_id = h.session_id and position > h.position and role = 'user' order by position limit 1))
      from public.studymate_answers a left join public.chat_history h on h.id = a.message_id
      where a.user_id = p_user_id
        and (a.message_id = p_message_id::uuid
             or a.course_id = p_course_id and p_items ? a.item and a.at >= to_timestamp(p_since))
      order by a.number))
$$;

call studymate_private.set_access(null, 'function', 'public.studymate_possible_twins');

create function studymate_private.course_lock(p_course_id text) returns bigint
language sql immutable set search_path = '' as $$
  select hashtextextended('course ' || p_course_id, 0)
$$;

-- For each version in turn, its topics' ids, each with those that it replaces.
create function public.studymate_course_lineage(p_course_id text) returns json
language sql stable set search_path = '' set statement_timeout = '60s' as $$
  select array_to_json(array(
    select (select json_object_agg(topic ->> 'id', coalesce(topic -> 'replaces', '[]'))
            from json_array_elements(content -> 'topics') as topic)
    from public.studymate_courses where course_id = p_course_id order by version))
$$;

-- Files all that one learner did on a topic under another. Their progress is rebuilt when they are next served.
create or replace function studymate_private.move_topic(p_user_id text, p_course_id text, p_old text, p_new text) returns void
language plpgsql set search_path = '' as $$
declare
  moved boolean;
  decisions bigint := (select coalesce(max(number), 0) from public.studymate_decisions
                       where user_id = p_user_id and course_id = p_course_id and topic = p_new);
begin
  update public.studymate_answers set topic = p_new, first_topic = coalesce(first_topic, topic)
  where user_id = p_user_id and course_id = p_course_id and topic = p_old;
  moved := found;
  update public.studymate_marks set topic = p_new, first_topic = coalesce(first_topic, topic)
  where user_id = p_user_id and course_id = p_course_id and topic = p_old;
  moved := moved or found;
  update public.studymate_decisions set topic = p_new, number = number + decisions, fingerprint = null
  where user_id = p_user_id and course_id = p_course_id and topic = p_old;

  -- Of these there is one for a topic, so where the new topic has its own, that stays.
  update public.studymate_progress set topic = p_new
  where user_id = p_user_id and course_id = p_course_id and topic = p_old and not exists (
    select from public.studymate_progress where user_id = p_user_id and course_id = p_course_id and topic = p_new);
  delete from public.studymate_progress where user_id = p_user_id and course_id = p_course_id and topic = p_old;
  update public.studymate_materials set topic = p_new
  where user_id = p_user_id and course_id = p_course_id and topic = p_old and not exists (
    select from public.studymate_materials where user_id = p_user_id and course_id = p_course_id and topic = p_new);
  update public.studymate_readings r set topic = p_new
  where user_id = p_user_id and course_id = p_course_id and topic = p_old and not exists (
    select from public.studymate_readings
    where user_id = p_user_id and course_id = p_course_id and topic = p_new and session_id = r.session_id);

  update public.studymate_enrolments
  set stale = stale or moved, place = place || (
    select coalesce(jsonb_object_agg(key, p_new), '{}') from jsonb_each_text(place)
    where key in ('topic', 'back_to') and value = p_old)
  where user_id = p_user_id and course_id = p_course_id
    and (moved or p_old in (place ->> 'topic', place ->> 'back_to'));
end $$;

-- Gives topics that have come back what one learner did on them. p_returns has `holders`, the topics that took it over;
-- and where it belongs, `by_first_topic` and else `by_problem`.
create function studymate_private.give_back(p_user_id text, p_course_id text, p_returns jsonb) returns void
language plpgsql set search_path = '' as $$
declare
  by_first_topic jsonb := p_returns -> 'by_first_topic';
  by_problem jsonb := p_returns -> 'by_problem';
begin
  update public.studymate_answers
  set topic = coalesce(by_first_topic ->> first_topic, by_problem ->> item), first_topic = coalesce(first_topic, topic)
  where user_id = p_user_id and course_id = p_course_id and p_returns -> 'holders' ? topic
    and (by_first_topic ? first_topic or by_problem ? item);
  update public.studymate_marks set topic = by_first_topic ->> first_topic
  where user_id = p_user_id and course_id = p_course_id and p_returns -> 'holders' ? topic and by_first_topic ? first_topic;
  -- A correction goes with its answer.
  update public.studymate_marks m set topic = a.topic, first_topic = a.first_topic from public.studymate_answers a
  where m.user_id = p_user_id and m.course_id = p_course_id
    and (a.user_id, a.course_id, a.number) = (m.user_id, m.course_id, m.answer) and a.topic <> m.topic;
  update public.studymate_enrolments
  set stale = version > 0 or stale,
      place = place || jsonb_strip_nulls(jsonb_build_object('topic', by_problem -> (place ->> 'problem')))
  where user_id = p_user_id and course_id = p_course_id;
end $$;

drop function public.studymate_save_course;
-- p_heirs: {former topic: the topic that replaces it}. Content that is the latest already keeps its version,
-- whatever was expected, so that a call whose reply was lost can be repeated.
create function public.studymate_save_course(
  p_course_id text, p_content text, p_outline jsonb, p_heirs jsonb, p_returns jsonb default null,
  p_expect_version bigint default null
) returns json language plpgsql set search_path = '' set statement_timeout = '10min' set jit = off as $$
declare
  content_digest text := encode(sha256(convert_to(p_content, 'UTF8')), 'hex');
  latest integer;
  latest_digest text;
  learner text;
begin
  perform pg_advisory_xact_lock(studymate_private.course_lock(studymate_private.check_id(p_course_id, 'course')));
  select version, digest into latest, latest_digest from public.studymate_courses
  where course_id = p_course_id order by version desc limit 1;
  latest := coalesce(latest, 0);
  if content_digest is distinct from latest_digest then
    if p_expect_version <> latest then
      raise sqlstate 'PT409' using message =
        'Someone has changed the course since you opened it, so nothing was saved. Open it, and make your change again.';
    end if;
    latest := latest + 1;
    insert into public.studymate_courses (course_id, version, title, digest, content)
    values (p_course_id, latest, p_content::json ->> 'title', content_digest, p_content::json);
  end if;

  if p_heirs <> '{}' or p_returns is not null then
    for learner in select user_id from public.studymate_enrolments where course_id = p_course_id order by 1 loop
      -- A turn that is under way on a former topic must not commit.
      update public.studymate_enrolments set version = version + 1
      where user_id = learner and course_id = p_course_id and (version > 0 or session_id is not null);
      if p_returns is not null then
        perform studymate_private.give_back(learner, p_course_id, p_returns);
      end if;
      perform studymate_private.move_topic(learner, p_course_id, key, value) from jsonb_each_text(p_heirs);
    end loop;
    insert into public.studymate_difficulties
    select course_id, version, p_heirs ->> topic, difficulty from public.studymate_difficulties
    where course_id = p_course_id and p_heirs ? topic order by topic on conflict do nothing;
  end if;

  insert into public.studymate_outlines
  values (p_course_id, studymate_private.edition(latest, content_digest), p_outline -> 'titles', p_outline -> 'mastery')
  on conflict (course_id) do update set digest = excluded.digest, titles = excluded.titles, mastery = excluded.mastery;
  return json_build_object('version', latest);
end $$;

call studymate_private.set_access(null, 'function',
  'public.studymate_course_lineage', 'studymate_private.course_lock', 'studymate_private.give_back',
  'public.studymate_save_course');

-- What is left to read for a topic. p_read_by is 'key', 'model', or 'nobody' only to count.
create or replace function studymate_private.unread(
  p_user_id text, p_course_id text, p_topic text, p_session_id text, p_read_by text
) returns json language plpgsql stable set search_path = '' as $$
declare
  reading public.studymate_readings;
  model_position bigint;
  own_position bigint;
  for_model bigint[];
  for_reader bigint[];
  open_work jsonb;
begin
  if not studymate_private.may_read(p_session_id, p_user_id) then
    return null;
  end if;
  select * into reading from public.studymate_readings
  where user_id = p_user_id and course_id = p_course_id and topic = p_topic and session_id = p_session_id;
  -- A first reading goes back 40 messages, but not over those that a model has found to be about other topics.
  model_position := coalesce(reading.position, greatest(
    (select position from public.chat_history where session_id = p_session_id and role <> 'tool'
     order by position desc offset 40 limit 1),
    (select max(least(position, elsewhere - 1)) from public.studymate_readings
     where session_id = p_session_id and user_id = p_user_id and course_id = p_course_id and topic <> ''
       and position is not null),
    0));
  for_model := studymate_private.unread_positions(p_session_id, model_position);
  if p_read_by = 'key' then
    own_position := coalesce(greatest(reading.key_position, reading.position), model_position);
    for_reader := studymate_private.unread_positions(p_session_id, own_position);
  else
    own_position := model_position;
    for_reader := for_model;
  end if;
  open_work := case when reading.work_until = own_position then reading.open_work end;
  return json_build_object(
    'open_work', open_work, 'seen_until', greatest(reading.key_position, reading.position, 0),
    'position', own_position, 'left', cardinality(for_reader),
    'model_position', model_position, 'pending', cardinality(for_model),
    'failures', coalesce(reading.failures, 0),
    'screening', studymate_private.screening(p_user_id, p_course_id, p_session_id),
    'last_position', (select last_position from public.chat_sessions where id = p_session_id),
    'messages', case when p_read_by = 'nobody' or cardinality(for_reader) = 0 then array[]::json[]
      else studymate_private.next_batch(
        p_session_id, for_reader, own_position, case p_read_by when 'key' then 1000 else 40 end, open_work) end);
end $$;

-- Applies p_changes if the record is still at p_version. Otherwise the caller loads and computes again,
-- and finds its own change there if only the reply was lost.
create or replace function public.studymate_commit(p_user_id text, p_course_id text, p_version bigint, p_changes jsonb)
returns json language plpgsql set search_path = '' set plan_cache_mode = force_generic_plan
set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  enrolment public.studymate_enrolments;
  latest bigint;
  place_in_record bigint;
  reply uuid;
  change jsonb;
begin
  -- Saving a course takes this lock too. So a mark by an old key is either refused, or there for the regrade to find.
  if p_changes ? 'edition' then
    perform pg_advisory_xact_lock_shared(studymate_private.course_lock(p_course_id));
    if p_changes ->> 'edition' <> (select digest from public.studymate_outlines where course_id = p_course_id) then
      raise sqlstate 'PT412';
    end if;
  end if;
  perform studymate_private.check_not_erased(p_user_id, p_course_id, p_changes ->> 'enrolled');
  enrolment := studymate_private.lock_enrolment(p_user_id, p_course_id, p_changes ? 'reply');
  if enrolment.version <> p_version then
    raise sqlstate 'PT412';
  end if;
  update public.studymate_enrolments
  set version = version + 1, stale = false, overall = p_changes -> 'overall', place = coalesce(p_changes -> 'place', place)
  where user_id = p_user_id and course_id = p_course_id;

  if p_changes ? 'redating' then
    perform studymate_private.redate(p_user_id, p_course_id, p_changes -> 'redating');
  end if;

  latest := studymate_private.last_answer(p_user_id, p_course_id);
  for change in select jsonb_array_elements(p_changes -> 'answers') loop
    -- One that has a number takes the place of its twin.
    place_in_record := coalesce(nullif((change ->> 'number')::bigint, 0), latest + 1);
    if place_in_record <= latest then
      delete from public.studymate_answers where user_id = p_user_id and course_id = p_course_id and number = place_in_record;
    end if;
    latest := greatest(latest, place_in_record);
    insert into public.studymate_answers
    select * from jsonb_populate_record(null::public.studymate_answers, change || jsonb_build_object(
      'user_id', p_user_id, 'course_id', p_course_id, 'number', place_in_record,
      'at', to_timestamp((change ->> 'at')::float8)));
    if change ->> 'grounds' is not null then
      insert into public.studymate_grounds
      select * from jsonb_populate_record(null::public.studymate_grounds, (change -> 'grounds') || jsonb_build_object(
        'user_id', p_user_id, 'course_id', p_course_id, 'number', place_in_record));
    end if;
  end loop;

  for change in select jsonb_array_elements(p_changes -> 'marks') loop
    insert into public.studymate_marks
    select * from jsonb_populate_record(null::public.studymate_marks, change || jsonb_build_object(
      'user_id', p_user_id, 'course_id', p_course_id, 'after_answer', latest,
      'number', (select coalesce(max(number), 0) + 1 from public.studymate_marks
                 where user_id = p_user_id and course_id = p_course_id),
      'at', to_timestamp((change ->> 'at')::float8), 'created_at', to_timestamp((change ->> 'created_at')::float8)));
  end loop;

  insert into public.studymate_progress
  select p_user_id, p_course_id, topic, status, understanding, to_timestamp(next_review), state
  from jsonb_to_recordset(p_changes -> 'topics')
    as t (topic text, status text, understanding float8, next_review float8, state jsonb)
  on conflict (user_id, course_id, topic) do update
  set status = excluded.status, understanding = excluded.understanding, next_review = excluded.next_review,
      state = excluded.state;

  if p_changes ? 'materials' then
    insert into public.studymate_materials select p_user_id, p_course_id, key, value from jsonb_each(p_changes -> 'materials')
    on conflict (user_id, course_id, topic) do update set material = excluded.material;
  end if;

  change := p_changes -> 'reading';
  if change is not null then
    insert into public.studymate_readings as old
      (user_id, course_id, topic, session_id, failures, position, key_position, open_work, work_until, elsewhere)
    select p_user_id, p_course_id, r.topic, r.session_id, r.failures,
           case when r.read_by = 'model' then r.position end, case when r.read_by = 'key' then r.position end,
           r.open_work, r.position, case when r.read_by = 'model' then r.elsewhere end
    from jsonb_to_record(change) as r (
      topic text, session_id text, read_by text, position bigint, failures integer, open_work jsonb, elsewhere bigint)
    on conflict (user_id, course_id, topic, session_id) do update
    set position = coalesce(excluded.position, old.position), failures = excluded.failures,
        key_position = coalesce(excluded.key_position, old.key_position), open_work = excluded.open_work,
        work_until = excluded.work_until, elsewhere = least(old.elsewhere, excluded.elsewhere);
  end if;

  change := p_changes -> 'decision';
  if change is not null then
    insert into public.studymate_decisions
    select * from jsonb_populate_record(null::public.studymate_decisions, change || jsonb_build_object(
      'user_id', p_user_id, 'course_id', p_course_id, 'last_answer', latest,
      'number', coalesce((select number from public.studymate_decisions
                          where user_id = p_user_id and course_id = p_course_id and topic = change ->> 'topic'
                          order by number desc limit 1), 0) + 1,
      'created_at', to_timestamp((change ->> 'created_at')::float8)));
  end if;

  if p_changes ? 'reply' then
    reply := (studymate_private.append(
      enrolment.session_id, jsonb_build_array(p_changes -> 'reply'), gen_random_uuid()::text, p_user_id, false, false
    ) -> 0 ->> 0)::uuid;
    for change in select jsonb_array_elements(p_changes -> 'retold') loop
      update public.studymate_turns set retold_in = reply where message_id = (change #>> '{}')::uuid;
    end loop;
  end if;

  if p_changes ? 'turn' then
    update public.studymate_turns set reply_id = reply, result = p_changes #> '{turn,result}'
    where message_id = (p_changes #>> '{turn,message_id}')::uuid;
  end if;

  if p_changes ?| array['concerns', 'screened'] then
    perform studymate_private.keep_concerns(p_user_id, p_course_id, p_changes);
  end if;

  if p_changes ? 'outline' then
    perform public.studymate_keep_outline(p_course_id, p_changes -> 'outline');
  end if;
  return json_build_object(
    'committed', true, 'session_id', enrolment.session_id,
    'has_problems', exists (
      select from public.studymate_problems where course_id = p_course_id and digest = p_changes ->> 'course_digest'));
exception
  when sqlstate 'PT412' then
    return json_build_object('committed', false);
  -- A message has been deleted, or is evidence already.
  when foreign_key_violation or unique_violation then
    return json_build_object('committed', false, 'refused', true);
end $$;

-- The first few of p_unread, each after some messages for context. A message and its question cost two.
-- The open problem and the turns on it come too. A learner's message is cut just beyond the most that is marked.
create function studymate_private.next_batch(
  p_session_id text, p_unread bigint[], p_after bigint, p_budget integer, p_open_work jsonb
) returns json[] language plpgsql stable set search_path = '' as $$
declare
  batch bigint[] := array(
    select position from (
      select position, sum(cost) over (order by position) as spent from (
        select position, least(position - lag(position, 1, p_after) over (order by position), 2) as cost
        from unnest(p_unread[:p_budget]) as unread (position)) costs) totals
    where spent <= p_budget order by position);
begin
  return array(
    select json_build_object(
      'id', h.id, 'position', h.position, 'role', h.role, 'at', extract(epoch from h.created_at),
      'to_read', h.position = any (batch),
      'content', case when length(h.content) <= 3000 or studymate_private.is_sealed(h.content) then h.content
                      when h.role = 'user' then left(h.content, 20002)
                      else left(h.content, 1500) || ' … ' || right(h.content, 1500) end,
      'problem_id', h.metadata ->> 'problem_id',
      'item', (select a.item from public.studymate_answers a where a.message_id = h.id),
      'correct', (select a.correct from public.studymate_answers a where a.message_id = h.id))
    from public.chat_history h
    where h.session_id = p_session_id and h.position = any (array(
      select shown.position from unnest(batch) as unread (position), lateral (
        select e.position from public.chat_history e
        where e.session_id = p_session_id and e.role <> 'tool' and e.position <= unread.position
        order by e.position desc limit case unread.position when batch[1] then 12 else 6 end) shown
      union select (p_open_work ->> 'asked_in')::bigint
      union select (select position from public.chat_history where id = turn::uuid and session_id = p_session_id)
      from jsonb_array_elements_text(p_open_work -> 'shown') as turn))
    order by h.position);
end $$;

-- Drops what was made from messages that are changing: blocks and summaries by span, and other notes by message.
create or replace function studymate_private.forget_messages(p_session_ids text[], p_spans int8range[], p_message_ids uuid[])
returns void language plpgsql set search_path = '' set jit = off set plan_cache_mode = force_custom_plan as $$
declare
  learners text[];
begin
  if p_session_ids is null then
    return;
  end if;
  perform studymate_private.take_guards(p_session_ids);
  learners := array(select distinct user_id from public.chat_sessions where id = any (p_session_ids));
  delete from public.studymate_blocks where id = any (array(
    select b.id from public.studymate_blocks b, jsonb_each_text(b.spans) as held,
                     unnest(p_session_ids, p_spans) as changed (session_id, span)
    where b.user_id = any (learners) and held.key = changed.session_id and held.value::int8multirange && changed.span));
  delete from public.studymate_notes where id = any (array(
    select n.id from public.studymate_notes n, unnest(n.sources) as source
    where n.user_id = any (learners) and source in (select unnest(p_message_ids))));
  with spoilt as (
    update public.studymate_reflections r set summarised = null
    from unnest(p_session_ids, p_spans) as changed (session_id, span)
    where r.session_id = changed.session_id and r.summarised && changed.span returning r.session_id
  )
  delete from public.studymate_notes
  where user_id = any (learners) and session_id in (select session_id from spoilt) and text is not null;
  update public.studymate_grounds set reasoning = null where turns && p_message_ids and reasoning is not null;
end $$;

-- The topic that the latest decision left the learner on, or else that of their latest answer.
create function public.studymate_latest_topic(p_user_id text, p_course_id text) returns json
language sql stable set search_path = '' as $$
  select json_build_object('topic', coalesce(
    (select place ->> 'decided_topic' from public.studymate_enrolments
     where user_id = p_user_id and course_id = p_course_id),
    (select coalesce(next_topic, topic) from public.studymate_decisions
     where user_id = p_user_id and course_id = p_course_id order by created_at desc limit 1),
    (select topic from public.studymate_answers
     where user_id = p_user_id and course_id = p_course_id order by number desc limit 1)))
$$;

-- Some learners' answers and marks. p_detail adds their decisions, the words that they typed and what they were asked.
-- p_wrong_words adds only the words of answers that were marked wrong, at first or since.
create or replace function public.studymate_events(
  p_course_id text, p_user_ids jsonb, p_detail boolean default false, p_wrong_words boolean default false
) returns json language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select array_to_json(array(
    select json_build_object(
      'user_id', learner,
      'answers', array(
        select json_build_array(
          topic, item, correct, date_part('epoch', at), helped, multiple_choice, topic_size, misconception, graded_by, number,
          mastery, partly, gave_up, retry)
        from public.studymate_answers where user_id = learner and course_id = p_course_id order by number),
      'marks', array(
        select json_build_array(
          topic, kind, date_part('epoch', at), date_part('epoch', created_at), answer, misconception, made_by, why, key,
          after_answer, number, set_aside)
        from public.studymate_marks where user_id = learner and course_id = p_course_id order by number),
      'words', array(
        select json_build_array(a.number, case when h.content ^@ chr(1)
          then studymate_private.placed(h.content, h.session_id, left(h.content, 2000)) else left(h.content, 2000) end)
        from public.studymate_answers a join public.chat_history h on h.id = a.message_id
        where (p_detail or p_wrong_words) and a.user_id = learner and a.course_id = p_course_id
          and (p_detail or not a.correct or a.number = any (array(
            select answer from public.studymate_marks
            where user_id = learner and course_id = p_course_id and kind = 'wrong')))),
      -- Answers whose message has been edited or deleted. Only a key and a model mark messages.
      'changed', array(
        select number from public.studymate_answers
        where (p_detail or p_wrong_words) and user_id = learner and course_id = p_course_id
          and (reworded or message_id is null and graded_by in ('key', 'model'))),
      'askings', array(
        select json_build_array(a.number, a.asked, question.content, coalesce(question.metadata ? 'posed', false))
        from public.studymate_answers a left join lateral (
          -- The message that asked it: of the few before the answer, the latest that names it, or else the latest.
          select studymate_private.placed(q.content, q.session_id, q.content) as content, q.metadata
          from public.chat_history h, lateral (
            select * from public.chat_history e
            where e.session_id = h.session_id and e.position < h.position and e.role = 'assistant'
            order by e.position desc limit 5) q
          where a.asked is null and h.id = a.message_id
          order by (q.metadata ->> 'problem_id' = a.item) is true desc, q.position desc limit 1) question on true
        where p_detail and a.user_id = learner and a.course_id = p_course_id),
      'grounds', array(
        select json_build_array(g.number, g.model, case when p_detail then g.reasoning end, array(
          select studymate_private.placed(h.content, h.session_id, left(h.content, 2000))
          from public.chat_history h join public.chat_sessions s on s.id = h.session_id
          where p_detail and h.id = any (g.turns) and s.user_id = learner order by h.position))
        from public.studymate_grounds g
        where (p_detail or p_wrong_words) and g.user_id = learner and g.course_id = p_course_id),
      'decisions', array(
        select d from (
          select topic, action, next_topic, understanding, evidence, last_answer, reason, would_change, weights_version,
                 date_part('epoch', created_at) as at
          from public.studymate_decisions where p_detail and user_id = learner and course_id = p_course_id
          order by topic, number) d))
    from jsonb_array_elements_text(studymate_private.check_learners(p_user_ids)) as learner))
$$;

call studymate_private.set_access(null, 'function', 'studymate_private.next_batch', 'public.studymate_latest_topic');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
