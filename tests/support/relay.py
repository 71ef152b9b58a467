"""A TCP relay on loopback that delays, counts and breaks what passes through it."""

import select
import socket
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url, delay=0.0):
        """Stands in front of the loopback server that `url` names; `self.url` reaches it through the relay."""
        self._target = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{self._target}", f":{self._listener.getsockname()[1]}")
        self.delay = delay
        self.round_trips = self.bytes_replied = 0
        self.silent = self.trickling = False
        self.swallowed = threading.Event()
        # Called as each request arrives, and as its reply does. Returning True cuts the connection there.
        self.on_request = self.on_reply = lambda request: False
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._sockets.append(self._listener)
        self.drop_connections()
        self._listener.close()

    def drop_connections(self):
        sockets, self._sockets = self._sockets, []
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def cut_next_reply_to(self, function):
        """The database commits, and the caller never hears. Returns a list that fills once it has happened."""
        cuts = []

        def cut(request):
            if function.encode() in request and not cuts:
                cuts.append(function)
                return True

        self.on_reply = cut
        return cuts

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self._target)) as server:
            self._sockets += [client, server]
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request, answered = b"", True
            while True:
                source = select.select([client, server], [], [])[0][0]
                data = source.recv(1024 if self.trickling else 1 << 16)
                if not data:
                    return
                if self.silent:
                    self.swallowed.set()
                    continue
                if self.trickling:
                    time.sleep(0.2)
                if source is client:
                    if answered:
                        self.round_trips += 1
                        request, answered = b"", False
                        time.sleep(self.delay)
                        if self.on_request(data):
                            return
                    request += data
                elif not answered:
                    answered = True
                    if self.on_reply(request):
                        time.sleep(0.05)  # The commit may follow the first bytes of the reply.
                        return
                if source is server:
                    self.bytes_replied += len(data)
                (server if source is client else client).sendall(data)
