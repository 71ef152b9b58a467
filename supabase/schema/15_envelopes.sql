-- What SQL can tell of encrypted text, which is chr(1) || 'sm1:<key ids>:<base64>'. No key ever comes here.
-- Where every plain message passes, `^@ chr(1)` is tried first, to save a call.

create function studymate_private.is_sealed(p_stored text) returns boolean
language sql immutable set search_path = ''
return left(p_stored, 100) ~ '^\x01sm\d:[0-9a-f]{8}[0-9a-f,]*:';

-- The key that sealed it, then the other keys that its writer held.
create function studymate_private.key_ids(p_stored text) returns text[]
language sql immutable set search_path = ''
return string_to_array(split_part(left(p_stored, 100), ':', 2), ',');

-- The size of the text that was stored. An envelope adds its header, and 28 bytes before base64.
create function studymate_private.plain_bytes(p_stored text) returns integer
language sql immutable set search_path = ''
return case when not studymate_private.is_sealed(p_stored) then octet_length(p_stored) else
  (octet_length(p_stored) - 6 - length(split_part(left(p_stored, 100), ':', 2))) / 4 * 3 - 28
  - (2 - length(rtrim(right(p_stored, 2), '='))) end;

-- Plain text from a writer that knows nothing of envelopes, marked so that it is not taken for one.
create function studymate_private.escaped(p_text text) returns text
language sql immutable set search_path = ''
return case when studymate_private.is_sealed(p_text) then chr(1) || p_text else p_text end;

-- An envelope opens only with its conversation's id. This is for readers who would not know that otherwise.
-- They get p_if_plain for plain text, which SQL can cut short.
create function studymate_private.placed(p_stored text, p_session_id text, p_if_plain text) returns text
language sql immutable set search_path = ''
return case when studymate_private.is_sealed(p_stored) then p_stored || ' ' || p_session_id else p_if_plain end;

call studymate_private.set_access('execute', 'function',
  'studymate_private.is_sealed', 'studymate_private.plain_bytes', 'studymate_private.placed');
call studymate_private.set_access(null, 'function', 'studymate_private.key_ids', 'studymate_private.escaped');
