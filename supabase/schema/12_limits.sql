-- The library's limits, for callers who do not go through it.

-- jsonb spells a number out, so the eight bytes of 1e131071 become 128 KiB that few programs can read back.
-- The library sends integers of up to 4,096 bits, and floats.
create function studymate_private.check_numbers(p_json jsonb) returns jsonb
language plpgsql immutable set search_path = '' as $$
begin
  if p_json @? 'strict $.** ? (@.type() == "number")' then
    if exists (
      select from jsonb_path_query(p_json, 'strict $.** ? (@.type() == "number")') as item, cast(item as numeric) as n
      where abs(n) >= 2::numeric ^ 4096 or scale(n) > 400 or scale(n) > 0 and abs(n) > 1.7976931348623157e308
    ) then
      raise sqlstate 'PT400' using message = 'metadata holds a number that is too large, or has too many digits';
    end if;
  end if;
  return p_json;
end $$;

create function studymate_private.check_time(p_time timestamptz, p_field text) returns timestamptz
language plpgsql immutable set search_path = '' as $$
begin
  -- A day's margin, since the library counts years in the caller's own time zone.
  if p_time not between '1899-12-31 00:00Z' and '9000-01-02 00:00Z' then
    raise sqlstate 'PT400' using message = p_field || ' must be between the years 1900 and 9000';
  end if;
  return p_time;
end $$;

create function studymate_private.check_learners(p_user_ids jsonb) returns jsonb
language plpgsql immutable set search_path = '' as $$
begin
  if jsonb_array_length(p_user_ids) > 500 then
    raise sqlstate 'PT400' using message = 'At most 500 learners can be read in one call';
  end if;
  return p_user_ids;
end $$;

-- A regular expression that finds p_query, taking each letter of p_cases for its fellow in p_folded.
-- Running translate() on the messages would cost their length times that of p_cases, and cannot be cancelled.
create function studymate_private.search_pattern(p_query text, p_cases text, p_folded text) returns text
language plpgsql immutable strict set search_path = '' as $$
declare
  classes text[];
begin
  if length(p_query) not between 1 and 1000 then
    raise sqlstate 'PT400' using message = 'query must have 1 to 1,000 characters';
  elsif length(p_cases) > 3000 or length(p_folded) <> length(p_cases) then
    raise sqlstate 'PT400' using message = 'cases and folded must be of one length, of at most 3,000 characters';
  end if;
  classes := array(
    select class
    from string_to_table(translate(p_query, p_cases, p_folded), null) with ordinality as wanted (folded, place)
    join (
      select translate(letter, p_cases, p_folded) as folded,
             string_agg(E'\\U' || lpad(to_hex(ascii(letter)), 8, '0'), '') as class
      from (select distinct string_to_table(p_query || p_cases || p_folded, null) as letter) known group by 1
    ) alike using (folded) order by place);
  -- Each letter is written in ten characters.
  if exists (select from unnest(classes) as class where length(class) > 80) then
    raise sqlstate 'PT400' using message = 'cases may give a letter at most 8 forms';
  end if;
  return '[' || array_to_string(classes, '][') || ']';
end $$;

call studymate_private.set_access('execute', 'function',
  'studymate_private.check_numbers', 'studymate_private.search_pattern', 'studymate_private.check_learners');
call studymate_private.set_access(null, 'function', 'studymate_private.check_time');
