"""Every page, while the database is down."""

import socket
from collections import defaultdict
from uuid import uuid4

from fastapi.routing import iter_route_contexts

from backend import connect
from backend.school.cards import Code

NEED_NO_DATABASE = ("/v1/", "/static", "/health", "/ready", "/openapi.json", "/sign-in", "/sign-out")


def test_each_says_so_in_plain_words_and_the_log_has_the_cause(serve, configure, caplog):
    configure(STUDYMATE_DB_TIMEOUT="0.01")
    form = {"learner": "guest", "key": "k", "seen": 1, "text": "5", "code": str(Code.new())}
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with connect(f"postgresql://u@127.0.0.1:{deaf.getsockname()[1]}/db") as store:
            web = serve(store)
            # The link's key needs no database, so it gets past the gate to the page itself. A cookie does not.
            by_key, by_cookie = web.client(token=web.key), web.client()
            by_cookie.cookies.set(f"studymate-{web.port}", "secret")
            by_cookie.headers["Sec-Fetch-Site"] = "same-origin"
            replies = [by_cookie.get("/"), by_cookie.post("/sign-in/card", data=form)]
            for route in iter_route_contexts(web.app.routes):
                if not route.path.startswith(NEED_NO_DATABASE):
                    [method], path = route.methods, route.path.format_map(defaultdict(uuid4))
                    replies.append(by_key.request(method, path, params={"before": 1, "key": web.key}, data=form))
            signing_out = by_cookie.post("/sign-out")
    assert len(replies) > 30
    for reply in replies:
        assert (reply.status_code, "Nothing that was saved is lost" in reply.text) == (503, True), reply.url
        assert "127.0.0.1" not in reply.text
    assert "Traceback" not in caplog.text
    assert "A page could not use the database" in caplog.text
    # The next pupil at this computer must not find themselves signed in as the last.
    assert (signing_out.status_code, "Max-Age=0" in signing_out.headers["set-cookie"]) == (303, True)
