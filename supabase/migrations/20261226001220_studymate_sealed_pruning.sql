-- What prune needs where SQL cannot read a title, or the messages that it may quote. Trusted callers only.

-- A page of [conversation, position, title, content], for the messages that are about to be pruned.
create function public.studymate_sealed_titles(p_days float8, p_session_id text default '', p_position bigint default 0)
returns json language plpgsql stable set search_path = '' set plan_cache_mode = force_custom_plan as $$
declare
  cutoff timestamptz := studymate_private.prune_cutoff(p_days);
begin
  return array_to_json(array(
    select json_build_array(s.id, h.position, s.title, h.content)
    from public.chat_sessions s, lateral (
      select position, content from public.chat_history h
      where session_id = s.id and position > case s.id when p_session_id then p_position else 0 end
        and not exists (select from public.studymate_concerns c where c.message_id = h.id and c.resolved_at is null)
        and (created_at < cutoff or s.course_id is not null and id in (
          select unnest(array[t.reply_id, t.retold_in]) from public.chat_history m
          join public.studymate_turns t on t.message_id = m.id where m.session_id = s.id and m.created_at < cutoff))
      order by position limit 200) h
    where s.id >= p_session_id and s.title is not null and (s.is_encrypted or studymate_private.is_sealed(s.title))
    order by s.id, h.position limit 200));
end $$;

create function public.studymate_drop_titles(p_session_ids jsonb) returns json
language sql set search_path = '' as $$
  update public.chat_sessions set title = null where id in (select jsonb_array_elements_text(p_session_ids));
  select '{}'::json
$$;

call studymate_private.set_access(null, 'function', 'public.studymate_sealed_titles', 'public.studymate_drop_titles');

call studymate_private.suit_any_host();
