"""A loopback server that speaks OpenAI's, Gemini's and Anthropic's wire formats. Only the replies are scripted."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_COMPLETION = {"id": "chatcmpl-1", "created": 1, "model": "scripted"}
_OPENAI_USAGE = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
_GEMINI_USAGE = {"promptTokenCount": 11, "candidatesTokenCount": 4, "thoughtsTokenCount": 3, "totalTokenCount": 18}


@dataclass
class Fault:
    """`kind` is an HTTP status, or refusal, blocked, empty, cut_short, hang or drip."""

    kind: int | str
    text: str = ""


@dataclass
class Raw:
    """A response exactly as given."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Pieces:
    """A streamed reply. A piece is text, seconds to pause, an event to wait for, or a `Fault` that ends it."""

    pieces: object


@dataclass
class Seen:
    vendor: str
    body: dict
    path: str = ""

    @property
    def is_streamed(self):
        return bool(self.body.get("stream")) or "streamGenerateContent" in self.path

    @property
    def text(self):
        """The last part of the last message."""
        if self.vendor != "gemini":
            return self.body["messages"][-1]["content"]
        return self.body["contents"][-1]["parts"][-1]["text"]

    @property
    def data(self):
        return json.loads(self.text)

    @property
    def newest(self):
        """The last message that a reading is asked for."""
        return self.data["messages"][-1]["text"]

    @property
    def fields(self):
        """The top-level fields of the schema that was asked for."""
        if self.is_streamed:
            return set()
        if self.vendor == "anthropic":
            return set(self.body["output_config"]["format"]["schema"]["properties"])
        if self.vendor == "openai":
            return set(self.body["response_format"]["json_schema"]["schema"]["properties"])
        config = self.body["generationConfig"]
        return set((config.get("responseJsonSchema") or config["responseSchema"])["properties"])


def _openai_reply(reply):
    message, finish = {"role": "assistant", "content": reply}, "stop"
    if isinstance(reply, dict):
        message, finish = {"role": "assistant", **reply}, "tool_calls"
    elif isinstance(reply, Fault):
        if reply.kind == "empty":
            return {"error": {"message": "upstream failed"}}
        message = {"role": "assistant", "content": reply.text or None}
        message["refusal"] = "I can't help with that." if reply.kind == "refusal" else None
        finish = {"refusal": "stop", "blocked": "content_filter", "cut_short": "length", "unnamed": None}[reply.kind]
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    return {**_COMPLETION, "object": "chat.completion", "choices": choices, "usage": _OPENAI_USAGE}


def _gemini_reply(reply):
    text, finish = reply, "STOP"
    if isinstance(reply, Fault):
        if reply.kind in ("empty", "blocked"):
            return {"promptFeedback": {"blockReason": "SAFETY"}} if reply.kind == "blocked" else {"candidates": []}
        text, finish = reply.text, {"refusal": "SAFETY", "cut_short": "MAX_TOKENS"}[reply.kind]
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}
    return {"candidates": [candidate], "usageMetadata": _GEMINI_USAGE}


def _anthropic_reply(reply):
    text, stop = reply, "end_turn"
    if isinstance(reply, Fault):
        text, stop = reply.text, {"refusal": "refusal", "cut_short": "max_tokens"}[reply.kind]
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted", "stop_reason": stop}
    return {**message, "content": [{"type": "text", "text": text}], "usage": {"input_tokens": 11, "output_tokens": 7}}


def _chunk(vendor, text):
    if vendor == "gemini":
        return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}}]}
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": None}
    return {**_COMPLETION, "object": "chat.completion.chunk", "choices": [choice]}


def _last_chunks(request, ending):
    """`ending` is a `Fault`, or empty text for a reply that is whole."""
    if request.vendor == "gemini":
        return [_gemini_reply(ending)]
    whole = _openai_reply(ending)
    if "error" in whole:
        return [whole]
    [choice] = whole["choices"]
    choice["delta"] = choice.pop("message")
    chunk = {**_COMPLETION, "object": "chat.completion.chunk"}
    counts = [{**chunk, "choices": [], "usage": _OPENAI_USAGE}] if "stream_options" in request.body else []
    return [{**chunk, "choices": [choice]}, *counts]


_REPLIES = {"openai": _openai_reply, "gemini": _gemini_reply, "anthropic": _anthropic_reply}


class ModelServer(ThreadingHTTPServer):
    """Set `script` to a reply, a list of them (the last repeats) or a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = Fault(500)
        self.seen = []
        self.closing = threading.Event()
        self.hung_up = threading.Event()  # A client left in the middle of a stream.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        self.seen.append(request)
        reply = self.script
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        return reply(request) if callable(reply) else reply

    def settings(self, *vendors):
        known = {
            "openai": {"OPENAI_API_KEY": "sk-test-secret", "OPENAI_BASE_URL": f"{self.url}/v1"},
            "gemini": {"GEMINI_API_KEY": "gemini-test-secret", "GOOGLE_GEMINI_BASE_URL": self.url},
            "anthropic": {"ANTHROPIC_API_KEY": "anthropic-test-secret", "ANTHROPIC_BASE_URL": self.url},
        }
        return {name: value for vendor in vendors for name, value in known[vendor].items()}

    def client(self, kind):
        if "openai" in kind:
            import openai

            sdk = openai.AsyncOpenAI if kind == "async-openai" else openai.OpenAI
            return sdk(api_key="sk-test-secret", base_url=f"{self.url}/v1")
        if kind == "generativeai":
            import google.generativeai as legacy

            legacy.configure(api_key="test", transport="rest", client_options={"api_endpoint": self.url})
            return legacy.GenerativeModel("gemini-flash-latest")
        from google import genai

        self._gemini = genai.Client(api_key="gemini-test-secret", http_options={"base_url": self.url})
        return self._gemini.aio if kind == "async-gemini" else self._gemini


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Seen(self._vendor(), body, self.path)
        reply = self.server.reply_to(request)
        kind = reply.kind if isinstance(reply, Fault) else None
        with suppress(OSError):  # The client may have given up.
            if kind == "hang":
                self.server.closing.wait(120)
            elif kind == "drip":
                self._send(200, b"", length=100_000)
                while not self.server.closing.wait(0.05):
                    self.wfile.write(b" ")
            elif isinstance(kind, int):
                echo = {"code": kind, "message": f"{self.headers} {body}", "status": "UNAVAILABLE"}
                self._send(kind, json.dumps({"error": echo}).encode())
            elif self.path.endswith("/embeddings"):  # The script gives a vector for each input.
                data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(reply)]
                self._send(200, json.dumps({"object": "list", "model": "scripted", "data": data}).encode())
            elif isinstance(reply, Raw):
                self._send(reply.status, json.dumps(reply.body).encode(), headers=reply.headers)
            elif request.is_streamed:
                self._stream(request, reply)
            else:
                self._send(200, json.dumps(_REPLIES[request.vendor](reply)).encode())

    def _vendor(self):
        if "generatecontent" in self.path.lower():
            return "gemini"
        return "anthropic" if self.path.endswith("/messages") else "openai"

    def _stream(self, request, reply):
        """Text is sent a word at a time.

        The fault "drop" closes the connection, "stop" ends the response in good order with no last chunk, and
        "unnamed" ends a whole reply with no finish reason.
        """
        if isinstance(reply, str):
            reply = Pieces(re.findall(r"\s*\S+", reply))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        ending = ""
        for piece in reply.pieces if isinstance(reply, Pieces) else [reply]:
            if isinstance(piece, str):
                self._event(json.dumps(_chunk(request.vendor, piece)))
            elif isinstance(piece, threading.Event):
                piece.wait(120)
            elif isinstance(piece, Fault):
                ending = piece
            elif self.server.closing.wait(piece):
                return
        if ending == Fault("drop"):
            self.close_connection = True
            return
        if ending != Fault("stop"):
            for chunk in _last_chunks(request, ending):
                self._event(json.dumps(chunk))
            if request.vendor == "openai":
                self._event("[DONE]")
        self.wfile.write(b"0\r\n\r\n")

    def _event(self, data):
        payload = f"data: {data}\n\n".encode()
        try:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(payload), payload))
        except OSError:
            self.server.hung_up.set()
            raise

    def _send(self, status, payload, length=None, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(length or len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


def sums_teacher(request):
    """Replies as a careful model would on the topic of addition, where questions look like "2 + 3"."""
    data = request.data
    if request.fields == {"readings"}:
        return json.dumps({"readings": list(_sums_readings(data))})
    if "is_goal_met" in request.fields:
        return json.dumps({"is_goal_met": False, "title": "Subtraction"})
    if "problems" in request.fields:
        aim = f" (aimed at {data['misconceptions']})" if "misconceptions" in data else ""
        problems = [{"prompt": f"What is 6 + {n}?{aim}", "reference": f"It is {6 + n}."} for n in (7, 8)]
        return json.dumps({"explanation": f"{data['topic']} takes away or adds.", "problems": problems})
    return json.dumps({"text": "Put three apples beside two apples, and count them all."})


def _sums_readings(data):
    asked_in, total = 0, None
    for message in data["messages"]:
        if message["from"] == "tutor" and (numbers := re.search(r"(\d+) \+ (\d+)", message["text"])):
            asked_in, total = message["number"], int(numbers[1]) + int(numbers[2])
        elif message.get("read") and (given := re.search(r"\d+", message["text"])):
            outcome = "right" if int(given[0]) == total else "wrong"
            on_topic = data["topic"].lower() == "addition"
            yield reading(message["number"], asked_in, outcome, on_topic=on_topic, misconception="miscounts by one")
        elif message.get("read"):
            yield reading(message["number"], 0, "none", kind="chat")


def reading(message, asked_in, outcome="right", **fields):
    """What a model makes of one message. By default it is a final answer."""
    return {"message": message, "kind": "answer", "asked_in": asked_in, "outcome": outcome, **fields}


def readings(*each):
    return json.dumps({"readings": each})


def reads_as(outcome="right", **fields):
    """A script that reads every message alike, as a turn on the tutor's last question."""

    def reply(request):
        asked_in, found = 0, []
        for message in request.data["messages"]:
            if message["from"] == "tutor" and (not asked_in or "?" in message["text"]):
                asked_in = message["number"]
            elif message.get("read"):
                found.append(reading(message["number"], asked_in, outcome) | fields)
        return readings(*found)

    return reply


def proposal(text, *sources, kind="goal", replaces=0, sensitive=False, learning_need=False):
    """A note, as `reflect` asks a model for it."""
    flags = {"sensitive": sensitive, "learning_need": learning_need}
    return {"kind": kind, "text": text, "sources": list(sources), "replaces": replaces, **flags}


def noting(*proposals):
    return json.dumps({"notes": list(proposals)})


def summarising(*sentences):
    """A summary, as `reflect` asks a model for it. A sentence is its text, or a dict that also has flags."""
    plain = {"sensitive": False, "learning_need": False}
    return json.dumps(
        {"sentences": [plain | ({"text": each} if isinstance(each, str) else each) for each in sentences]}
    )


def answering_a_question(*pieces):
    """A script for a learner's question to the tutor: the model hears it as one, and streams these pieces."""
    heard = reads_as("none", kind="question")
    return lambda request: Pieces(pieces) if request.is_streamed else heard(request)
