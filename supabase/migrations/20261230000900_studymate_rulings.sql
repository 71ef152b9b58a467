-- A teacher's word holds: a mark may be corrected to partly right, and a move may be undone.

alter table public.studymate_marks
  drop constraint studymate_marks_kind_check,
  drop constraint studymate_marks_check,
  add constraint studymate_marks_kind_check check (
    kind in ('right', 'partly', 'wrong', 'close', 'mastered', 'open', 'undo', 'read', 'hint', 'skip', 'dispute')),
  add constraint studymate_marks_check check ((answer is not null) = (kind in ('right', 'partly', 'wrong')));
comment on column public.studymate_marks.set_aside is 'Written up to 0.2.0. What is set aside now follows from the corrections.';

-- The retries that followed a mark which a teacher put right no longer count.
update public.studymate_enrolments set version = version + 1, stale = true
where (user_id, course_id) in (
  select user_id, course_id from public.studymate_marks where kind = 'right' and made_by is not null);

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
