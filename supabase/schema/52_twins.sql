-- What is needed to count an answer once, where it is both in a conversation and recorded by the app.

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
