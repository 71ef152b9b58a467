"""A loopback server that speaks OpenAI's and Gemini's wire formats. Only the replies are scripted."""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Fault:
    """`kind` is an HTTP status, or refusal, blocked, empty, cut_short, hang or drip."""

    kind: int | str
    text: str = ""


@dataclass
class Seen:
    vendor: str
    body: dict

    @property
    def text(self):
        """The last part of the last message."""
        if self.vendor == "openai":
            return self.body["messages"][-1]["content"]
        return self.body["contents"][-1]["parts"][-1]["text"]

    @property
    def data(self):
        return json.loads(self.text)

    @property
    def fields(self):
        """The top-level fields of the schema that was asked for."""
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
        finish = {"refusal": "stop", "blocked": "content_filter", "cut_short": "length"}[reply.kind]
    choices = [{"index": 0, "message": message, "finish_reason": finish}]
    return {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": choices}


def _gemini_reply(reply):
    text, finish = reply, "STOP"
    if isinstance(reply, Fault):
        if reply.kind in ("empty", "blocked"):
            return {"promptFeedback": {"blockReason": "SAFETY"}} if reply.kind == "blocked" else {"candidates": []}
        text, finish = reply.text, {"refusal": "SAFETY", "cut_short": "MAX_TOKENS"}[reply.kind]
    return {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": finish}]}


class ModelServer(ThreadingHTTPServer):
    """Set `script` to a reply, a list of them (the last repeats) or a function of the request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = Fault(500)
        self.seen = []
        self.closing = threading.Event()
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
        vendor = "gemini" if "generateContent" in self.path else "openai"
        reply = self.server.reply_to(Seen(vendor, body))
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
            else:
                self._send(200, json.dumps((_gemini_reply if vendor == "gemini" else _openai_reply)(reply)).encode())

    def _send(self, status, payload, length=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(length or len(payload)))
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


def sums_teacher(request):
    """Replies as a careful model would on the topic of addition, where questions look like "2 + 3"."""
    data = request.data
    if request.fields == {"verdicts"}:
        return json.dumps({"verdicts": list(_sums_verdicts(data))})
    if request.fields == {"next_topic", "opening"}:
        return json.dumps({"next_topic": "Subtraction", "opening": "Subtraction takes away. What is 5 - 2?"})
    if "misconceptions" in data:
        return json.dumps({"text": f"What is 6 + 7? (aimed at {data['misconceptions']})"})
    return json.dumps({"text": "Put three apples beside two apples, and count them all."})


def _sums_verdicts(data):
    asked_in, total = 0, None
    for message in data["messages"]:
        if message["from"] == "tutor" and (numbers := re.search(r"(\d+) \+ (\d+)", message["text"])):
            asked_in, total = message["number"], int(numbers[1]) + int(numbers[2])
        elif message["grade"]:
            given = re.search(r"\d+", message["text"])
            correct = bool(given) and int(given[0]) == total
            on_topic = bool(given) and data["topic"].lower() == "addition"
            yield verdict(message["number"], asked_in, correct, on_topic, "" if correct else "miscounts by one")


def verdict(message, asked_in, correct=True, answers_question=True, misconception="", helped=False):
    return {
        "message": message,
        "answers_question": answers_question,
        "asked_in": asked_in,
        "correct": correct,
        "helped": helped,
        "misconception": misconception,
    }


def proposal(text, *sources, kind="goal", replaces=0, sensitive=False, learning_need=False):
    """A note, as `reflect` asks a model for it."""
    flags = {"sensitive": sensitive, "learning_need": learning_need}
    return {"kind": kind, "text": text, "sources": list(sources), "replaces": replaces, **flags}


def noting(*proposals):
    return json.dumps({"notes": list(proposals)})
