-- A search takes linear time, even through a message that is one long run of combining marks.

create or replace function public.studymate_messages(
  p_session_id text, p_user_id text default null, p_limit bigint default null,
  p_before bigint default null, p_after bigint default null, p_before_id text default null,
  p_query text default null, p_cases text default '', p_folded text default '',
  p_items boolean default false, p_count boolean default false
) returns json language plpgsql stable
set search_path = '' set enable_seqscan = off set enable_bitmapscan = off set jit = off as $$
declare
  pattern text := studymate_private.search_pattern(p_query, coalesce(p_cases, ''), coalesce(p_folded, ''));
  -- normalize() is quadratic in a run of combining marks, so U+034F, the grapheme joiner, breaks a long run for it.
  -- Patterns have no class for marks. This takes all but Latin letters, spaces, kana and Han, where there are none.
  long_run constant text := '[^\u0001-\u02ff\u3041-\u3096\u30a0-\u9fff]{100}';
  page json;
begin
  if not studymate_private.may_read(p_session_id, p_user_id) then
    return json_build_object('messages', null, 'count', 0);
  end if;
  if p_before_id is not null then
    select position into p_before from public.chat_history where id = p_before_id::uuid and session_id = p_session_id;
    if not found then
      raise sqlstate 'PT404' using message = 'before names no message of this conversation';
    end if;
  end if;
  with matching as not materialized (
    select id, position, serial, role, content, metadata, created_at, case when p_items then item end as item
    from public.chat_history
    where session_id = p_session_id
      and position > coalesce(p_after, 0) and position < coalesce(p_before, 9223372036854775807)
      and (p_items or role <> 'tool' or item is null)
      and (p_query is null or content ~ pattern
           or content ^@ chr(1) and studymate_private.is_sealed(content)
           or case when octet_length(content) > length(content) and content is not nfc normalized then
             replace(normalize(regexp_replace(content, long_run, '\&' || chr(847), 'g'), nfc), chr(847), '')
             ~ pattern end)
  )
  select coalesce(json_agg(m order by m.position), '[]') into page from (
    (select * from matching where p_after is null order by position desc limit p_limit)
    union all
    (select * from matching where p_after is not null order by position limit p_limit)
  ) m;
  return json_build_object(
    'messages', page,
    'user_id', (select user_id from public.chat_sessions where id = p_session_id),
    'count', (select count(*) from public.chat_history
              where p_count and session_id = p_session_id and (role <> 'tool' or item is null)));
end $$;

call studymate_private.suit_any_host();
notify pgrst, 'reload schema';
