"""One learner who says a marker word through every feature, and a search for that word in any encoding.

A feature that stores a learner's words adds a function to `WAYS_TO_SPEAK`, and a line to `read_back`.
"""

import base64
import json
import os
import re
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from unittest.mock import patch

from backend import (
    AsyncLearnerMemory,
    AsyncSessionMemory,
    Course,
    SessionMemory,
    Tutor,
    decide_next_lesson,
    generate_course,
    record_answer,
    save_course,
)
from backend.agents import context_memory_agent
from backend.agents.conversation_memory_manager import ConversationMemoryManager
from backend.db.steps import arun_steps
from backend.integrations.http import create_app
from backend.integrations.openai_agents import StudyMateSession
from backend.recall.search import catch_up
from backend.reports import (
    concerns,
    export_learner,
    override,
    regrade,
    report,
    resolve_concern,
    set_roster,
    set_teacher,
    why,
)
from backend.school.accounts import tie_account
from backend.storage.transcripts import load_transcripts

from .mcp_servers import call, over_stdio
from .model_server import Fault, ModelServer, noting, proposal, reads_as, summarising
from .web import JWT_SECRET, running

MARKER = "quokkazanzibar"
LEARNER = "ana"
OPEN = Course.from_dict(
    {
        "id": "open",
        "topics": [
            {
                "id": "leaves",
                "explanation": "Leaves make food.",
                "simpler": "Leaves are kitchens.",
                "problems": [
                    {"id": f"p{n}", "prompt": f"Why is leaf {n} green?", "reference": "sun"} for n in range(6)
                ],
            }
        ],
    }
)
THIN = Course.from_dict({"id": "thin", "topics": [{"id": "roots"}]})
TEACHER = "tess"
SAVED = "saved"
API, CONSOLE = f"/v1/courses/{SAVED}", f"/teach/{SAVED}"


def saved_course(topic, first_key=("wombat",)):
    problems = [{"id": f"q{n}", "prompt": f"Which pet has number {n}?", "answer": "wombat"} for n in range(6)]
    problems[0]["answer"] = list(first_key)
    replaces = {"replaces": ["pets"]} if topic != "pets" else {}
    content = {"id": topic, "explanation": "Pets have numbers.", "simpler": "Look.", "problems": problems}
    return Course.from_dict({"id": SAVED, "topics": [content | replaces]})


# The teacher corrects a key, and then the topic is renamed. A course's wording is visible, so it lacks the marker.
VERSIONS = (saved_course("pets"), saved_course("pets", ("wombat", "7")), saved_course("animals", ("wombat", "7")))


def parrot(request):
    """A model that quotes the learner in every text that it is asked for."""
    fields, quote = request.fields, f"you said {MARKER}"
    if "readings" in fields:
        outcome = "right" if "4" in request.newest or "sun" in request.newest else "wrong"
        return reads_as(outcome, reasoning=quote, misconception=quote, feedback=quote)(request)
    if "notes" in fields:
        return noting(proposal(f"Wants to see a {MARKER}", 1))
    if "sentences" in fields:
        return summarising(quote)
    if "problems" in fields:
        problem = {"prompt": f"Why {MARKER}?", "reference": quote, "hint": f"Think {MARKER}"}
        keyed = {"prompt": f"Which {MARKER}?", "choices": [f"a {MARKER}", "7"], "answers": [f"a {MARKER}"]}
        return json.dumps({"explanation": quote, "problems": [problem, keyed]})
    if "solutions" in fields:
        return json.dumps({"solutions": [{"number": 0, "answer": "A"}]})
    if "topics" in fields:
        return json.dumps({"title": quote, "topics": [{"title": quote, "aim": quote}]})
    known = {"helps": False, "concern": "none", "action": "teach_concept"}
    return json.dumps({name: known.get(name, quote) for name in fields})


@dataclass
class Scene:
    """The settings must name the same store, for the interfaces that take none."""

    store: object
    model: ModelServer

    @property
    def llm(self):
        return self.model.client("openai")

    def memory(self, session_id):
        return SessionMemory(self.store, session_id, user_id=LEARNER)

    def tutor(self, course):
        return Tutor(course, store=self.store, llm=self.llm)

    @contextmanager
    def web(self):
        """The learner's client of a real server, and the teacher's. Any refusal is raised."""
        with patch.dict(os.environ, SUPABASE_JWT_SECRET=JWT_SECRET):
            app = create_app(self.store, self.llm)
        with running(app) as web, web.client(LEARNER) as learner, web.client(TEACHER) as teacher:
            learner.event_hooks = teacher.event_hooks = {"response": [_raise_if_refused]}
            yield learner, teacher

    async def offer(self, *versions):
        """What an export of the learner does not hold."""
        for version in versions:
            await save_course(version, store=self.store)
        await set_teacher(TEACHER, may_erase=True, course=SAVED, store=self.store)


def _raise_if_refused(reply):
    assert not reply.is_error, f"{reply.request.url.path}: {reply.read()}"


async def _chatting(scene):
    scene.memory("chat").store_message("system", f"Their pet is {MARKER}")
    scene.memory("chat").store_turn(f"My {MARKER} is ill", f"Poor {MARKER}", {"page": 1}, key="first")
    await AsyncSessionMemory(scene.store, "chat").store_message("user", f"{MARKER.upper()} 🙂 " * 400)


async def _generating(scene):
    options = {"store": scene.store, "llm": scene.llm}
    course = await generate_course(f"All about {MARKER}", user_id=LEARNER, **options)
    await scene.tutor(course.id).resume(LEARNER)
    await scene.tutor(course.id).submit(LEARNER, "explain it again")
    await record_answer(LEARNER, f"More {MARKER}", None, True, course=course.id, store=scene.store)


async def _editing(scene):
    memory = scene.memory("edited")
    picture = {"type": "image_url", "image_url": {"url": f"https://example.com/{MARKER}.png"}}
    asking = {"id": "c", "type": "function", "function": {"name": "find", "arguments": json.dumps([MARKER])}}
    *_, answer, last = memory.add(
        [
            {"role": "user", "content": [{"type": "text", "text": f"Is this a {MARKER}?"}, picture]},
            {"role": "assistant", "content": None, "tool_calls": [asking]},
            {"role": "tool", "tool_call_id": "c", "content": MARKER},
            {"role": "assistant", "content": "No"},
            {"role": "user", "content": f"Oh, {MARKER}"},
        ],
        key="added",
    )
    memory.update_message(answer.id, f"Yes, a {MARKER}", {"thumb": "up"})
    memory.rename(f"Is this a {MARKER}")
    memory.fork(at=last.position, session_id="forked")
    memory.truncate(after=answer.position)


async def _agents_sdk(scene):
    await StudyMateSession("agent", store=scene.store, user_id=LEARNER).add_items(
        [
            {"role": "user", "content": [{"type": "input_text", "text": MARKER}]},
            {"type": "function_call", "call_id": "c", "name": "find", "arguments": json.dumps({"pet": MARKER})},
            {"type": "function_call_output", "call_id": "c", "output": MARKER},
        ]
    )


async def _envelopes(scene):
    manager, who = ConversationMemoryManager(scene.store), {"conversation_id": "envelope", "user_id": LEARNER}
    assert (await manager.handle({"operation": "create", **who, "title": f"About {MARKER}"}))["success"]
    assert (await manager.handle({"operation": "store", **who, "role": "user", "content": MARKER}))["success"]


async def _sqlmodel(_scene):
    await context_memory_agent.store_message(42, LEARNER, "user", f"numbered {MARKER}")


async def _mcp(_scene):
    async with over_stdio(settings=dict(os.environ)) as client:
        made = await call(client, "create_conversation", user_id=LEARNER, title=f"MCP and {MARKER}")
        here = {"conversation_id": made["id"]}
        await call(client, "record_interaction", **here, user_message=MARKER, assistant_response=f"Hi {MARKER}")
        assert len(await call(client, "search_messages", **here, query=MARKER[2:].upper())) == 2
        assert MARKER in (await call(client, "remember", user_id=LEARNER, text=f"Told MCP of {MARKER}"))["text"]


async def _deciding(scene):
    chat = SessionMemory(scene.store, f"course_{LEARNER}")
    for question, answer in (("2 + 2", "4"), ("3 + 3", "5")):
        chat.store_message("assistant", f"What is {question}, {MARKER}?")
        chat.store_message("user", f"{MARKER} says {answer}")
        lesson = await decide_next_lesson(LEARNER, "addition", store=scene.store, llm=scene.llm)
    assert MARKER in lesson.content
    assert MARKER in lesson.misconceptions[0]


async def _tutoring(scene):
    for course in (OPEN, THIN):
        tutor = scene.tutor(course)
        await tutor.resume(LEARNER)
        for number in range(3):
            await tutor.submit(LEARNER, f"because of {MARKER} {number}", key=f"turn-{number}")
        await tutor.submit(LEARNER, "hint")
    await override(LEARNER, course=OPEN, store=scene.store, answer=1, correct=True, by="t", why=f"{MARKER} is right")
    await override(LEARNER, course=OPEN, store=scene.store, answer=1, correct=False, by="t", why=f"{MARKER} is not")
    scene.model.script = Fault(401)
    await scene.tutor(OPEN).submit(LEARNER, f"still waiting about {MARKER}")


async def _replying_itself(scene):
    tutor = scene.tutor(THIN)
    await tutor.submit(LEARNER, f"{MARKER} again", key="own", reply=False)
    await tutor.say(LEARNER, f"Well done, {MARKER}", key="own")
    async for _ in tutor.stream(LEARNER, f"why does {MARKER} have roots?"):
        pass
    await tutor.submit(LEARNER, "you marked me wrong")


async def _in_danger(scene):
    await scene.tutor(THIN).submit(LEARNER, f"{MARKER}, I want to kill myself")
    SessionMemory(scene.store, f"course_{LEARNER}").store_message("user", f"I want to hurt myself, {MARKER}")
    assert (await decide_next_lesson(LEARNER, "addition", store=scene.store, llm=scene.llm)).concern
    first, _ = await concerns(store=scene.store)
    await resolve_concern(first["id"].upper(), by="t", why=f"They spoke of {MARKER}", store=scene.store)


async def _chatting_over_http(scene):
    with scene.web() as (learner, _):
        here = f"/v1/conversations/{learner.post('/v1/conversations', json={'title': MARKER}).json()['id']}"
        said = [{"role": "user", "content": f"Web {MARKER} {number}"} for number in range(3)]
        first, second, _ = learner.post(f"{here}/messages", json={"messages": said, "key": "k"}).json()
        learner.patch(f"{here}/messages/{first['id']}", json={"content": f"Edited on the web, {MARKER}"})
        learner.patch(here, json={"title": f"Web {MARKER}"})
        learner.post(f"{here}/fork", json={"at": 2})
        learner.delete(f"{here}/messages/{second['id']}")
        learner.post(f"{here}/truncate", json={"after": 2})
        learner.post("/v1/notes", json={"text": f"Told the web of {MARKER}"})


async def _in_a_class(scene):
    """A saved course, through the API, the learner's page and the console."""
    await scene.offer(VERSIONS[0])
    with scene.web() as (learner, teacher):
        roster = {"file": ("7a.csv", f"id,name\n{LEARNER},Ana López\n")}
        teacher.post(f"{API}/classes/7A/roster", files=roster, data={"apply": True})
        learner.post(f"{API}/resume")
        learner.post(f"{API}/turns", json={"text": "7"})
        for text in (MARKER, f"a {MARKER}", "you marked me wrong", f"{MARKER}, my dad hits me"):
            learner.post(f"{API}/turns", json={"text": text}, headers={"Accept": "text/event-stream"})
        seen = learner.get(f"{API}/messages").json()[-1]["position"]
        learner.post(
            f"/learn/{SAVED}", data={"learner": LEARNER, "key": "k", "seen": seen, "text": f"{MARKER}, I want to die"}
        )

        first, *_ = teacher.get(f"{API}/concerns").json()
        ana, why = f"{CONSOLE}/learners/{LEARNER}", {"why": f"Spoke of {MARKER}"}
        teacher.post(f"/concerns/{first['id']}", data=why)
        teacher.post(f"{ana}/move", data={"topic": "pets"} | why)
        teacher.post(f"{API}/learners/{LEARNER}/topics/pets/mark", json={"mark": "open"} | why)
        corrected = teacher.put(f"{API}/questions/q0/key", json={"answers": ["wombat", "7"], "confirm_version": 1})
        assert [mark["words"] for mark in corrected.json()["marks"] if mark["correct"]] == ["7"]

        results = {"file": ("quiz.csv", f"learner,topic,item,correct\n{LEARNER},pets,text:0123,1\n")}
        assert teacher.post(f"{API}/results", files=results, data={"apply": True}).json()["imported"]["added"] == 1
        teacher.put(f"{API}/content", json={"content": VERSIONS[2].to_dict(), "confirm_version": 2})


async def _remembering(scene):
    memory = AsyncLearnerMemory(scene.store, LEARNER)
    await memory.remember(f"Has a {MARKER}", key="pet")
    await memory.forget((await memory.remember(f"Fears the {MARKER}")).id)
    scene.memory("summarised").store_message("user", f"More on the {MARKER}")
    assert {note.kind for note in await memory.reflect(scene.llm)} == {"goal", "summary"}
    await arun_steps(scene.store, catch_up(LEARNER))


async def _being_named(scene):
    await set_roster("7A", {LEARNER: f"Ana {MARKER}"}, replace=False, course=OPEN, store=scene.store)
    await tie_account(scene.store, LEARNER, f"{MARKER}@school.example")


WAYS_TO_SPEAK = (
    _chatting,
    _generating,
    _editing,
    _agents_sdk,
    _envelopes,
    _sqlmodel,
    _mcp,
    _deciding,
    _tutoring,
    _replying_itself,
    _in_danger,
    _chatting_over_http,
    _in_a_class,
    _remembering,
    _being_named,
)


async def say_it_everywhere(scene):
    for speak in WAYS_TO_SPEAK:
        scene.model.script = parrot
        await speak(scene)


async def read_back(scene):
    """What each reader gives, as text, without what differs from run to run. It changes nothing but the index."""
    store, learner = scene.store, AsyncLearnerMemory(scene.store, LEARNER)
    scene.model.script = parrot
    request = {"operation": "retrieve", "conversation_id": "envelope", "user_id": LEARNER}
    pictures = {
        "history": scene.memory("chat").retrieve_history(),
        "search": scene.memory("chat").search(MARKER, 2),
        "repeat": scene.memory("chat").store_turn(f"My {MARKER} is ill", f"Poor {MARKER}", {"page": 1}, key="first"),
        "context": scene.memory("agent").context(max_tokens=300),
        "edited": scene.memory("edited").context(max_tokens=3000)[-4:],
        "forked": scene.memory("forked").context(max_tokens=3000)[-5:],
        "items": await StudyMateSession("agent", store=store, user_id=LEARNER).get_items(),
        "envelope": await ConversationMemoryManager(store).handle(request),
        "numbered": [message.content for message in await context_memory_agent.fetch_conversation_history(42)],
        "titles": sorted(each.title or "" for each in await learner.conversations()),
        "recall": sorted(message.content for message in await learner.recall(MARKER, limit=200)),
        "notes": await learner.notes(),
        "same note": await learner.remember(f"has a {MARKER}!"),
        "lesson": await decide_next_lesson(LEARNER, "addition", store=store, llm=scene.llm),
        "turn": await scene.tutor(THIN).submit(LEARNER, f"because of {MARKER} 1", key="turn-1"),
        "own turn": await scene.tutor(THIN).submit(LEARNER, f"{MARKER} again", key="own", reply=False),
        "concerns": await concerns(store=store),
        "transcript": await load_transcripts(store, THIN.id, [LEARNER], 50),
        "why": await why(LEARNER, course=OPEN, store=store),
        "report": await report(course=OPEN, store=store),
        "export": sorted(re.findall(f'"[^"]*{MARKER}[^"]*"', json.dumps(await export_learner(LEARNER, store=store)))),
    }
    pictures |= _pages(scene)
    pictures["regrade"] = MARKER, await regrade(course=SAVED, store=store)
    return {name: _VARYING.sub("…", repr(picture)) for name, picture in pictures.items()}


def _pages(scene):
    ana = f"learners/{LEARNER}"
    with scene.web() as (learner, teacher):
        paths = {
            learner: ("/v1/notes", f"{API}/messages", f"/learn/{SAVED}/earlier?before=99"),
            teacher: (
                *(f"{API}/{path}" for path in ("today", "concerns", "questions", "report", ana)),
                *(f"{CONSOLE}{path}" for path in ("", f"/{ana}", f"/{ana}/topics/animals")),
            ),
        }
        return {path: client.get(path).text for client in paths for path in paths[client]}


_VARYING = re.compile(r"\d\d:\d\d(?![:\d])|[0-9a-f-]{32,36}|datetime\([^)]*\)|\d{4}-\d\d-\d\d[\dT:.+Z]*|\d+\.\d{3,}")


def holds_marker(text):
    """In any letter case, as UTF-8 or UTF-16, and under up to two layers of hex and base64."""
    return _holds_marker(text.encode(), layers=2)


def _holds_marker(data, layers):
    if MARKER.encode() in data.replace(b"\x00", b"").lower():
        return True
    return layers > 0 and any(_holds_marker(inner, layers - 1) for inner in _decodings(data))


def _decodings(data):
    for run in re.findall(rb"[0-9a-fA-F]{28,}", data):
        for start in range(2):
            yield bytes.fromhex(run[start : len(run) - (len(run) - start) % 2].decode())
    for run in re.findall(rb"[\w+/-]{19,}", data):
        for start in range(4):
            with suppress(ValueError):
                yield base64.urlsafe_b64decode(run[start:] + b"==")
