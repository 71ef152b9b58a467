-- What is known about a learner in a course. course_id is '' where there is no course.
-- Answers and marks are the record. Progress, and an enrolment's `overall`, are worked out from them.
-- No table here copies a learner's words: they point at chat_history.

create table public.studymate_enrolments (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  version bigint not null default 0,
  stale boolean not null default false,
  overall jsonb not null default '{}',
  place jsonb not null default '{}',
  session_id text references public.chat_sessions on delete set null,
  created_at timestamptz not null default now(),
  is_trial boolean not null default false,
  primary key (user_id, course_id)
) with (fillfactor = 70);
comment on column public.studymate_enrolments.version is 'A change commits only if this is what it loaded.';
comment on column public.studymate_enrolments.stale is 'Progress must be rebuilt from answers and marks before use.';
comment on column public.studymate_enrolments.place is 'Where the tutor is: topic, open problem, hints given.';
comment on column public.studymate_enrolments.created_at is 'Tells it from one that was made after an erasure.';
comment on column public.studymate_enrolments.is_trial is 'They taught the course when they began it.';
create index studymate_enrolments_by_course on public.studymate_enrolments (course_id);
create index studymate_enrolments_by_session on public.studymate_enrolments (session_id);

-- Those who have only tried a course, and are in none of its figures: its teachers, past and present, unless they are
-- on a roster. It has its owner's rights, since a signed-in teacher cannot read who their colleagues are.
create function studymate_private.trying(p_course_id text) returns setof text
language plpgsql stable security definer set search_path = '' as $$
declare
  caller text := studymate_private.signed_in_user();
begin
  if caller is null or studymate_private.holds_post(caller, p_course_id) then
    return query
      select user_id from public.studymate_teachers where course_id = p_course_id
      union select user_id from public.studymate_class_teachers where course_id = p_course_id
      union select user_id collate "default" from public.studymate_enrolments where course_id = p_course_id and is_trial
      except select user_id from public.studymate_class_members where course_id = p_course_id;
  end if;
end $$;
call studymate_private.set_access('execute', 'function', 'studymate_private.trying');

create table public.studymate_progress (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  topic text collate "C" not null,
  status text not null check (status in ('new', 'learning', 'stuck', 'mastered', 'read')),
  understanding float8 not null,
  next_review timestamptz,
  state jsonb not null,
  primary key (user_id, course_id, topic),
  foreign key (user_id, course_id) references public.studymate_enrolments on delete cascade
) with (fillfactor = 70);

-- No foreign key to the enrolment: checking one row by row would dominate a bulk import.
create table public.studymate_answers (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  number bigint not null,
  topic text collate "C" not null,
  item text,
  correct boolean not null,
  helped boolean not null default false,
  multiple_choice boolean not null default false,
  topic_size integer,
  misconception text,
  graded_by text not null check (graded_by in ('key', 'model', 'app', 'import')),
  message_id uuid references public.chat_history on delete set null,
  key text collate "C",
  at timestamptz not null,
  course_wording boolean not null default false,
  mastery jsonb,
  asked text,
  misdated_as timestamptz,
  reworded boolean,
  first_topic text collate "C",
  partly boolean,
  gave_up boolean,
  retry boolean,
  import_id text collate "C",
  replaced jsonb,
  primary key (user_id, course_id, number)
);
comment on column public.studymate_answers.course_wording is 'The misconception is in the course author''s words.';
comment on column public.studymate_answers.topic_size is 'How many questions the topic had then, where known.';
comment on column public.studymate_answers.mastery is 'The mastery setting then in force; null for the default rule.';
comment on column public.studymate_answers.asked is 'A problem of the course, as it was worded then.';
comment on column public.studymate_answers.misdated_as is 'The time that it came with, if a later event showed that to be in the future.';
comment on column public.studymate_answers.reworded is 'Its message has been edited since it was marked.';
comment on column public.studymate_answers.first_topic is 'The topic that it was made under, if a saved course has moved it.';
comment on column public.studymate_answers.partly is 'It is not correct, and not wrong either.';
comment on column public.studymate_answers.gave_up is 'It is wrong because no answer came.';
comment on column public.studymate_answers.retry is 'Its problem had just given a piece of evidence, so this is no further one.';
comment on column public.studymate_answers.import_id is 'The import that added it.';
comment on column public.studymate_answers.replaced is 'For each later import that changed it, that import''s id and what it found.';
create unique index studymate_answers_by_key on public.studymate_answers (user_id, course_id, key) where key is not null;
create unique index studymate_answers_by_message on public.studymate_answers (message_id) where message_id is not null;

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

-- Corrections, a teacher's overrides, pleas for help, disputes and topics read. A correction leaves its answer as it was.
create table public.studymate_marks (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  number bigint not null,
  topic text collate "C" not null,
  kind text not null check (
    kind in ('right', 'partly', 'wrong', 'close', 'mastered', 'open', 'undo', 'read', 'hint', 'skip', 'dispute')),
  answer bigint check ((answer is not null) = (kind in ('right', 'partly', 'wrong'))),
  misconception text,
  made_by text,
  why text,
  key text,
  after_answer bigint not null,
  at timestamptz not null,
  created_at timestamptz not null,
  set_aside boolean,
  first_topic text collate "C",
  primary key (user_id, course_id, number),
  foreign key (user_id, course_id) references public.studymate_enrolments on delete cascade
);
comment on column public.studymate_marks.first_topic is 'As for an answer.';
comment on column public.studymate_marks.at is 'With after_answer, its place among the answers.';
comment on column public.studymate_marks.set_aside is 'Written up to 0.2.0. What is set aside now follows from the corrections.';

-- Each decision, with its reason, the last answer that it rested on, and the version of the predictor's weights.
create table public.studymate_decisions (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  topic text collate "C" not null,
  number bigint not null,
  action text not null check (action in ('ADVANCE', 'REINFORCE', 'SIMPLIFY')),
  next_topic text,
  content text,
  understanding float8 not null,
  evidence integer not null,
  last_answer bigint not null,
  reason text not null,
  would_change text not null,
  weights_version integer not null,
  fingerprint text,
  created_at timestamptz not null,
  problem text,
  primary key (user_id, course_id, topic, number),
  foreign key (user_id, course_id) references public.studymate_enrolments on delete cascade
);
comment on column public.studymate_decisions.problem is 'The id of the problem that it asked next.';
comment on column public.studymate_decisions.last_answer is 'It rests on the topic''s answers up to this number.';

-- How far a conversation has been read for a topic.
create table public.studymate_readings (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  topic text collate "C" not null,
  session_id text not null references public.chat_sessions on delete cascade,
  position bigint,
  failures integer not null,
  key_position bigint,
  open_work jsonb,
  work_until bigint,
  elsewhere bigint,
  primary key (user_id, course_id, topic, session_id),
  foreign key (user_id, course_id) references public.studymate_enrolments on delete cascade
);
comment on column public.studymate_readings.position is 'How far a model has read; null if none has.';
comment on column public.studymate_readings.key_position is 'How far the answer keys have read, with no model set.';
comment on column public.studymate_readings.open_work is 'The problem that the learner was on, as of the position work_until.';
comment on column public.studymate_readings.elsewhere is 'The first message that a model took to be about another topic.';
create index studymate_readings_by_session on public.studymate_readings (session_id);

-- Explanations and problems that a model wrote for a thin topic. It holds answer keys.
create table public.studymate_materials (
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  topic text collate "C" not null,
  material jsonb not null,
  primary key (user_id, course_id, topic),
  foreign key (user_id, course_id) references public.studymate_enrolments on delete cascade
);

-- One for each message sent to the tutor. It is pending until it has a result.
create table public.studymate_turns (
  message_id uuid primary key references public.chat_history on delete cascade,
  user_id text collate "C" not null,
  course_id text collate "C" not null,
  position bigint not null,
  posed bigint not null,
  at timestamptz not null,
  reply_id uuid,
  retold_in uuid,
  result jsonb,
  foreign key (user_id, course_id) references public.studymate_enrolments on delete cascade
);
comment on column public.studymate_turns.posed is 'How many problems had been posed when the message arrived.';
comment on column public.studymate_turns.retold_in is 'A later reply that repeats this one, which was not seen.';
create index studymate_turns_by_learner on public.studymate_turns (user_id, course_id, (result is null), position);

-- The predictor, fitted for a course. Version 0 is the built-in default and has no row.
create table public.studymate_weights (
  course_id text collate "C" not null,
  version integer not null,
  weights jsonb not null,
  created_at timestamptz not null default now(),
  primary key (course_id, version)
);
create table public.studymate_difficulties (
  course_id text collate "C" not null,
  version integer not null,
  topic text collate "C" not null,
  difficulty jsonb not null,
  primary key (course_id, version, topic),
  foreign key (course_id, version) references public.studymate_weights on delete cascade
);

-- A log on its way in. It arrives in pieces and is published in one transaction.
create table public.studymate_uploads (
  import_id text collate "C" not null,
  user_id text collate "C" not null,
  piece integer not null,
  answers jsonb not null,
  created_at timestamptz not null default now(),
  primary key (import_id, user_id, piece)
);

-- Signed-in users only ever read: a learner their own rows, a teacher their course's.
do $$
declare
  taught text := 'course_id = any (array(select course_id from public.studymate_teachers))';
  own text := 'user_id = (select studymate_private.signed_in_user())';
  t record;
begin
  for t in
    select 'public.studymate_' || unnest(names) as name, readers from (values
      (array['enrolments', 'progress', 'answers', 'marks', 'decisions'], own || ' or ' || taught),
      (array['weights', 'difficulties'], taught),
      (array['readings', 'materials', 'turns', 'uploads'], null)
    ) as kinds (names, readers)
  loop
    execute format('alter table %s enable row level security', t.name);
    if t.readers is not null then
      execute format('create policy readers on %s for select using (%s)', t.name, t.readers);
    end if;
    call studymate_private.set_access(case when t.readers is not null then 'select' end, 'table', t.name);
  end loop;
end $$;
