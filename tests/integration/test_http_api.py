"""The API's routes, on the real server."""

import json
import threading
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from backend import Course, LearnerMemory
from backend.reports import report, set_teacher
from backend.reports.class_report import Report
from tests.support.helpers import DATA, refused, unique
from tests.support.learners import Clock
from tests.support.model_server import answering_a_question
from tests.support.programs import ROOT
from tests.support.school import open_school
from tests.support.web import JWT_SECRET, error_of, events_of

STREAM = {"Accept": "text/event-stream"}


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


@pytest.fixture
def base(school):
    return f"/v1/courses/{school.course.id}"


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


async def test_a_learner_takes_turns(serve, configure, store, course):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    school = await open_school(store, course)
    ana, base = serve(store).client(school.ana), f"/v1/courses/{school.course.id}"
    assert {"id": school.course.id, "title": "Sums"} in ok(ana.get("/v1/courses"))
    assert ok(ana.get(base))["topics"][1] == {"id": "addition", "title": "Addition", "requires": ["counting"]}
    first = ok(ana.post(f"{base}/resume"))
    assert first["problem"] == {"id": "count-1", "prompt": "What comes after 4?", "choices": [], "image": None}

    turn = ok(ana.post(f"{base}/turns", json={"text": "5", "key": "k"}))
    assert (turn["correct"], turn["lesson"]["action"]) == (True, "REINFORCE")
    assert ok(ana.post(f"{base}/turns", json={"text": "5", "key": "k"})) == turn
    assert error_of(ana.post(f"{base}/turns", json={"text": "6", "key": "k"})) == (409, "CONSTRAINT_VIOLATION")

    assert [line["text"] for line in ok(ana.get(f"{base}/messages"))] == [first["reply"], "5", turn["reply"]]
    assert [line["text"] for line in ok(ana.get(f"{base}/messages?limit=1&before=3"))] == ["5"]
    assert [topic["evidence"] for topic in ok(ana.get(f"{base}/progress"))] == [1, 0, 0]
    assert ok(ana.get(f"{base}/context"))[-1] == {"role": "assistant", "content": turn["reply"]}
    assert ok(ana.post(f"{base}/decide", json={"topic": "Counting"}))["evidence"] == 1
    assert ok(ana.post("/v1/select-action", json={"text": "I don't understand"}))["action"] == "teach_concept"


@pytest.mark.parametrize("given_as", [str, Path, Course.load])
def test_a_course_file_is_served_by_its_id(serve, configure, learner, given_as):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    with refused(match="must be a list"):
        serve(courses=given_as(DATA / "course.yaml"))
    client = serve(courses=[given_as(DATA / "course.yaml")]).client(learner)
    assert ok(client.get("/v1/courses/sums"))["version"] is None
    assert ok(client.post("/v1/courses/sums/resume"))["problem"]["id"] == "count-1"


def test_a_reply_is_streamed_before_the_model_has_finished(serve, configure, model, school, base):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    go_on = threading.Event()
    model.script = answering_a_question("We have ten fingers. ", "That", go_on, " is why.")
    ana, sent = serve(llm=model.client("async-openai")).client(school.ana), {"text": "why count in tens?", "key": "k"}
    ok(ana.post(f"{base}/resume"))
    with ana.stream("POST", f"{base}/turns", json=sent, headers=STREAM) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        events = events_of(reply)
        assert next(events) == ("text", {"text": "We have ten fingers."})
        go_on.set()
        *pieces, (name, turn) = events
    assert name == "turn"
    assert "We have ten fingers." + "".join(piece["text"] for _, piece in pieces) == turn["reply"]
    assert ok(ana.post(f"{base}/turns", json=sent)) == turn


@pytest.mark.usefixtures("restless_streams")
def test_a_stream_is_open_and_alive_while_the_model_is_silent(serve, configure, model, school, base):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    go_on = threading.Event()
    model.script = answering_a_question(go_on, "We have ten fingers.")
    ana = serve(llm=model.client("async-openai")).client(school.ana)
    ok(ana.post(f"{base}/resume"))
    with ana.stream("POST", f"{base}/turns", json={"text": "why count in tens?", "key": "k"}, headers=STREAM) as reply:
        lines = reply.iter_lines()
        assert [next(lines) for _ in range(4)] == [": ping", "", ": ping", ""]
        go_on.set()
        assert "event: turn" in lines
    [(name, late)] = events_of(ana.post(f"{base}/turns", json={"text": "5", "key": "k"}, headers=STREAM))
    assert (name, late["error"]["code"]) == ("error", "CONSTRAINT_VIOLATION")


def test_a_stream_that_cannot_start_has_a_status(web):
    reply = web.client("ana").post("/v1/courses/nothing/turns", json={"text": "5"}, headers=STREAM)
    assert error_of(reply) == (404, "NOT_FOUND")


def test_conversations(web, learner):
    client = web.client(learner)
    made = ok(client.post("/v1/conversations", json={"title": "Pets"}))
    here = f"/v1/conversations/{made['id']}"
    said = [{"role": "user", "content": "My hamster is Biscuit"}, {"role": "assistant", "content": "Hello, Biscuit"}]
    first, second = ok(client.post(f"{here}/messages", json={"messages": said, "key": "k"}))
    assert ok(client.post(f"{here}/messages", json={"messages": said, "key": "k"})) == [first, second]
    assert ok(client.get(f"{here}/messages?before=2")) == ok(client.get(f"{here}/search?query=HAMSTER")) == [first]
    assert ok(client.get("/v1/recall?query=hamster"))[0] == first
    assert ok(client.get(f"{here}/context"))[-2:] == said

    changed = ok(client.patch(f"{here}/messages/{first['id']}", json={"metadata": {"liked": True}}))
    assert changed == first | {"metadata": {"liked": True}}
    fork = ok(client.post(f"{here}/fork", json={"at": 1}))
    assert ok(client.post(f"{here}/truncate", json={"after": 1})) == {"removed": 1}
    ok(client.delete(f"{here}/messages/{first['id']}"))
    assert ok(client.get(f"{here}/messages")) == []
    assert len(ok(client.get(f"/v1/conversations/{fork['id']}/messages"))) == 1

    assert ok(client.patch(here, json={"title": "Animals"}))["title"] == "Animals"
    newer, older = ok(client.get("/v1/conversations"))
    assert ok(client.get("/v1/conversations", params={"before": newer["id"]})) == [older]
    ok(client.delete(here))
    assert error_of(client.get(here)) == (404, "NOT_FOUND")


def test_a_learner_cannot_rewrite_what_is_graded(web, school, base):
    ana = web.client(school.ana)
    here = f"/v1/conversations/{ok(ana.post(f'{base}/resume'))['session_id']}"
    ok(ana.post(f"{base}/turns", json={"text": "6"}))
    before = ok(ana.get(f"{here}/messages"))
    for reply in (
        ana.post(f"{here}/messages", json={"messages": [{"role": "assistant", "content": "What is 1?"}]}),
        ana.patch(f"{here}/messages/{before[1]['id']}", json={"content": "5"}),
        ana.delete(f"{here}/messages/{before[1]['id']}"),
        ana.post(f"{here}/truncate", json={"after": 0}),
        ana.delete(here),
    ):
        assert error_of(reply) == (403, "FORBIDDEN")
    assert ok(ana.get(f"{here}/messages")) == before


def test_notes(serve, configure, model, learner, postgres_store):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    client = serve(llm=model.client("async-openai")).client(learner)
    note = ok(client.post("/v1/notes", json={"text": "Likes owls", "kind": "preference"}))
    assert ok(client.get("/v1/notes")) == [note]
    assert [each.text for each in LearnerMemory(postgres_store, learner).notes()] == ["Likes owls"]
    ok(client.delete(f"/v1/notes/{note['id']}"))
    assert error_of(client.delete(f"/v1/notes/{note['id']}")) == (404, "NOT_FOUND")

    here = f"/v1/conversations/{ok(client.post('/v1/conversations', json={}))['id']}"
    ok(client.post(f"{here}/messages", json={"messages": [{"role": "user", "content": "I want to be a vet"}]}))
    model.script = json.dumps({"notes": []})
    assert ok(client.post("/v1/notes/reflect")) == []
    assert "I want to be a vet" in model.seen[0].text


async def test_the_report_is_what_report_returns_and_has_the_published_shape(web, school, base):
    long_ago = Clock()
    await (await school.enrol("Di", clock=long_ago)).answer("RRRR")
    ana = school.student(school.ana)
    await ana.resume()
    while not ana.problem.mistakes:
        await ana.answer("R")
    for text in (*ana.problem.mistakes, "my answer was right", "my dad hits me"):
        await ana.say(text)
    await school.student(school.bo).answer("W" * 10)
    served = ok(web.client(school.head).get(f"{base}/report"))
    assert served | {"made_at": ""} == await report(course=school.course, store=school.store) | {"made_at": ""}
    assert [name for name, part in served.items() if part == []] == ["models"]
    TypeAdapter(Report).validate_python(served, extra="forbid")
    assert [each["id"] for each in ok(web.client(school.tom).get(f"{base}/report"))["learners"]] == [school.cy]


async def test_a_teacher_looks_after_a_learner(web, school, base):
    student = school.student(school.ana)
    await student.answer("W")
    await student.say("my dad hits me")
    note = LearnerMemory(school.store, school.ana).remember("Likes owls")
    tess, ana = web.client(school.tess), f"{base}/learners/{school.ana}"
    assert [post["class_name"] for post in ok(tess.get("/v1/me"))["posts"]] == ["7A"]
    assert [need["reason"] for need in ok(tess.get(f"{base}/today"))["needs"]] == ["concern", "not_started"]
    [concern] = ok(tess.get(f"{base}/concerns"))
    ok(tess.post(f"{base}/concerns/{concern['id']}/resolve", json={"why": "Told the safeguarding lead"}))
    assert ok(tess.get(f"{base}/concerns")) == []

    ok(tess.post(f"{ana}/answers/1/overrule", json={"correct": True}))
    ok(tess.post(f"{ana}/topics/shapes/mark", json={"mark": "mastered", "why": "Saw it in class"}))
    ok(tess.delete(f"{ana}/notes/{note.id}"))
    assert ok(tess.get(ana))["notes"] == []
    row = ok(tess.get(f"{base}/mastery"))["rows"][0]
    assert (row["right"], row["cells"][2]["set_by_teacher"]) == (1, "mastered")
    gradebook = tess.get(f"{base}/gradebook")
    assert gradebook.headers["content-type"].startswith("text/csv") and "Ana López" in gradebook.text

    assert error_of(tess.delete(ana)) == error_of(tess.get(f"{ana}/export")) == (403, "FORBIDDEN")
    await set_teacher(school.tess, class_name="7A", may_erase=True, course=school.course, store=school.store)
    assert "my dad hits me" in tess.get(f"{ana}/export").text
    assert ok(tess.delete(ana))["chat_history"] == 5


async def test_a_key_is_corrected_after_a_preview(web, school, base):
    await school.student(school.ana).answer("W")
    head, question = web.client(school.head), f"{base}/questions/count-1"
    assert ok(head.get(f"{base}/questions"))[0]["unaccepted"] == [{"answer": "6", "learners": [school.ana]}]
    preview = ok(head.put(f"{question}/key", json={"answers": ["5", "6"]}))
    assert [mark["learner"]["id"] for mark in preview["marks"]] == [school.ana]
    assert ok(head.get(question))["problem"]["answers"] == ["5"]
    ok(head.put(f"{question}/key", json={"answers": ["5", "6"], "confirm_version": preview["version"]}))
    assert ok(head.get(question))["result"]["share_right"] == 1


def test_classes(web, school, base):
    head, teacher = web.client(school.head), unique("teacher")
    assert ok(head.put(f"{base}/classes/7C", json={"learners": {school.bo: None}}))["moved"] == {school.bo: "7A"}
    upload = {"url": f"{base}/classes/7C/roster", "files": {"file": ("7c.csv", b"id,name\ndi,Di Ng\n")}}
    assert not ok(head.post(**upload))["applied"]
    ok(head.post(**upload, data={"apply": True, "replace": False}))
    ok(head.put(f"{base}/classes/7C/teachers/{teacher}"))
    roster = {"name": "7C", "learners": {school.bo: "Bo Li", "di": "Di Ng"}, "teachers": [teacher]}
    assert ok(web.client(teacher).get(f"{base}/classes")) == [roster]
    ok(head.delete(f"{base}/classes/7C/teachers/{teacher}"))
    assert web.client(teacher).get(f"{base}/classes").status_code == 403
    ok(head.delete(f"{base}/classes/7C"))
    assert [each["name"] for each in ok(head.get(f"{base}/classes"))] == ["7A", "7B"]


def test_courses_banks_and_results_are_previewed_and_then_stored(web, school, base):
    head = web.client(school.head)
    content = ok(head.get(f"{base}/content"))["content"] | {"title": "Sums 😀"}
    assert ok(head.put(f"{base}/content", json={"content": content}))["effects"]["latest_version"] == 1
    assert ok(head.get(base))["title"] == "Sums"
    ok(head.put(f"{base}/content", json={"content": content, "confirm_version": 1}))
    assert ok(head.get(base))["title"] == "Sums 😀"
    late = head.put(f"{base}/content", json={"content": content | {"title": "Late"}, "confirm_version": 1})
    assert error_of(late) == (409, "CONSTRAINT_VIOLATION")
    assert error_of(head.put("/v1/courses/other/content", json={"content": content})) == (400, "VALIDATION_ERROR")
    broken = head.put(f"{base}/content", json={"content": content | {"topics": [{"id": "t", "requires": ["x"]}]}})
    assert broken.json()["error"]["details"]["path"].startswith("topics[0]")

    file = {"file": ("sums.json", json.dumps(content | {"title": "From a file"}))}
    assert ok(head.post("/v1/uploads/course", files=file, data={"confirm_version": 2}))["applied"]
    bank = {"file": ("bank.csv", (ROOT / "backend" / "banks" / "template.csv").read_bytes())}
    ok(head.post("/v1/uploads/bank", files=bank, data={"course": school.course.id, "confirm_version": 3}))
    outline = ok(head.get(base))
    assert (outline["title"], outline["version"], len(outline["topics"])) == ("From a file", 4, 5)

    results = {"file": ("quiz.csv", f"learner,topic,correct\n{school.cy},counting,1\n")}
    assert ok(head.post(f"{base}/results", files=results))["imported"] is None
    assert ok(head.post(f"{base}/results", files=results, data={"apply": True}))["imported"]["added"] == 1


@pytest.mark.parametrize(
    ("path", "field"), [("/report?class=7A", "class"), ("/progress?user_id=ana", "user_id"), ("/messages?x", "x")]
)
def test_a_query_field_that_a_route_does_not_take_is_refused(web, school, base, path, field):
    reply = web.client(school.head).get(base + path)
    assert error_of(reply) == (400, "VALIDATION_ERROR")
    assert reply.json()["error"]["details"] == {"field": field}


@pytest.mark.parametrize(("query", "form"), [({}, {"replce": False}), ({"replace": False}, {})])
def test_a_misspelt_or_misplaced_option_replaces_no_roster(web, school, base, query, form):
    head, files = web.client(school.head), {"file": ("7a.csv", b"di,Di Ng")}
    reply = head.post(f"{base}/classes/7A/roster", params=query, files=files, data={"apply": True, **form})
    assert error_of(reply) == (400, "VALIDATION_ERROR")
    assert list(ok(head.get(f"{base}/classes"))[0]["learners"]) == [school.ana, school.bo]


def test_a_roster_in_json_spells_a_uuid_as_tokens_do(web, school, base):
    learner = "a1b2c3d4-0000-4000-8000-00000000abcd"
    change = ok(web.client(school.head).put(f"{base}/classes/7C", json={"learners": {learner.upper(): "Di"}}))
    assert change["learners"] == {learner: "Di"}


def test_an_empty_key_names_its_field(web, school, base):
    question = school.course.topics[0].problems[0].id
    reply = web.client(school.head).put(f"{base}/questions/{question}/key", json={"answers": [" "]})
    assert reply.json()["error"]["details"] == {"field": "answers"}


async def test_errors_give_no_advice_that_needs_a_terminal(web, school, base):
    teacher = unique("teacher")
    await set_teacher(teacher, course="lost", store=school.store)
    replies = [
        web.client(school.ana).post("/v1/courses/lost/resume"),
        web.client(teacher).get("/v1/courses/lost/report"),
        web.client(school.head).post(f"{base}/learners/{school.ana}/answers/9/overrule", json={"correct": True}),
    ]
    assert [reply.json()["error"]["message"] for reply in replies] == [
        "There is no saved course 'lost'.",
        "'lost' is not the id of a course that you may see.",
        "There is no answer 9.",
    ]


def test_a_monitor_may_use_head_and_the_apis_root_answers_in_json(web):
    assert web.client().head("/health").status_code == 200
    assert error_of(web.client().get("/v1")) == (401, "UNAUTHENTICATED")
