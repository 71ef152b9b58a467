"""A real mail server and a webhook on loopback, for alerts to reach."""

import email
import email.policy
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from aiosmtpd.controller import Controller

from .servers import free_port

SECRET = "s3cret-t0ken"


class Webhook:
    """`received` are the alerts that it took. It answers 503 while `is_down`, and takes `seconds` to answer."""

    def __init__(self):
        self.received, self.refused, self.is_down, self.seconds = [], 0, False, 0
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                alert, is_down = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), hook.is_down
                if is_down:
                    hook.refused += 1
                else:
                    hook.received.append(f"{alert['title']}\n{alert['message']}")
                time.sleep(hook.seconds)
                self.send_response(503 if is_down else 200)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"json://127.0.0.1:{self._server.server_port}/{SECRET}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class MailServer:
    """`received` has each message's recipients, subject and body, as one text."""

    def __init__(self):
        self.received = []
        port = free_port()
        self._controller = Controller(self, hostname="127.0.0.1", port=port)
        self.url = f"mailto://127.0.0.1:{port}?from=tutor@school.example&to=lead@school.example"

    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        body = message.get_body(("plain", "html")).get_content()
        self.received.append(f"{envelope.rcpt_tos}\n{message['Subject']}\n{body}")
        return "250 OK"

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()
