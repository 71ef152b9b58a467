-- A teacher's word holds: a mark may be corrected to partly right, a move may be undone, and unmarked answers are found.

alter table public.studymate_marks
  drop constraint studymate_marks_kind_check,
  drop constraint studymate_marks_check,
  add constraint studymate_marks_kind_check check (
    kind in ('right', 'partly', 'wrong', 'close', 'mastered', 'open', 'undo', 'read', 'hint', 'skip', 'dispute')),
  add constraint studymate_marks_check check ((answer is not null) = (kind in ('right', 'partly', 'wrong')));
comment on column public.studymate_marks.set_aside is 'Written up to 0.2.0. What is set aside now follows from the corrections.';

-- [[learner, problem's id, its prompt, their words]] for the answers that the tutor could not mark, oldest first.
create function public.studymate_unmarked(p_course_id text, p_user_ids jsonb) returns json
language sql stable set search_path = '' set statement_timeout = '60s' set jit = off as $$
  select array_to_json(array(
    select json_build_array(t.user_id, t.result #> '{problem,id}', t.result #> '{problem,prompt}',
                            studymate_private.placed(h.content, h.session_id, h.content))
    from jsonb_array_elements_text(p_user_ids) as learner
    join public.studymate_turns t on t.user_id = learner and t.course_id = p_course_id
    join public.chat_history h on h.id = t.message_id
    where t.result @> '{"unmarked": true, "problem": {}}' order by t.at))
$$;
call studymate_private.set_access(null, 'function', 'public.studymate_unmarked');

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
