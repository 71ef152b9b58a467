"""OpenAI chat messages, for tests to store."""

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo=", "detail": "low"}}


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def text_part(text):
    return {"type": "text", "text": text}


def calling(*call_ids, content=None):
    function = {"name": "look_up", "arguments": '{"word": "prime"}'}
    calls = [{"id": call_id, "type": "function", "function": function} for call_id in call_ids]
    return {"role": "assistant", "content": content, "tool_calls": calls}


def result(call_id, content="found"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


def contents(memory):
    return [message.content for message in memory.messages()]
