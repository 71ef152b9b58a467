"""A learner with every kind of record, written through every interface."""

import json

from backend import AsyncLearnerMemory, SessionMemory, Tutor, decide_next_lesson, generate_course
from backend.analytics.importing import import_answers, plan_import
from backend.courses.course import Course
from backend.courses.topics import Topic
from backend.db.steps import arun_steps
from backend.db.store import Call, arun
from backend.files.reading import InputFile
from backend.integrations.openai_agents import StudyMateSession
from backend.recall.search import catch_up
from backend.reports import override, set_roster, set_teacher
from backend.school.accounts import tie_account
from backend.storage.admissions import set_course_access
from backend.storage.conversations import Conversation

from .learners import Student
from .model_server import Fault, noting, proposal, sums_teacher

THIN = Course("thin", "Thin", topics=(Topic("why", "Why"),))
_WRITTEN = {
    "explanation": "Because.",
    "simpler": "Just because.",
    "problems": [{"prompt": "Why?", "reference": "Because", "hint": "Think.", "number": ""}],
}


async def fill_record(store, name, number, course, model):
    """`number` is the id for their SQLModel conversation."""
    llm = model.client("openai")
    SessionMemory(store, f"notes-{name}", user_id=name).store_turn("Zoë 🙂", "Hello", {"n": [1.5, None]}, key="first")
    await arun(store, Conversation(f"titled-{name}", name).create("My title"))
    SessionMemory(store, str(number), user_id=name).store_message("user", "numbered")
    call = {"type": "function_call", "call_id": "c", "name": "add", "arguments": "{}"}
    await StudyMateSession(f"agent-{name}", store=store, user_id=name).add_items([call])

    chat = SessionMemory(store, f"course_{name}")
    chat.store_message("assistant", "What is 2 + 2?")
    chat.store_message("user", "5")
    model.script = sums_teacher
    await decide_next_lesson(name, "addition", store=store, llm=llm)

    student = Student(Tutor(course, store=store, llm=False), name)
    await student.answer("RWR")
    await override(name, course=course, store=store, answer=2, correct=True, by="teacher", why="a slip")
    await student.resume()
    await student.say("32", key="slip")
    await student.say("hint")
    await student.say("my answer was right")
    await student.say("someone is hurting me")

    thin = Tutor(THIN, store=store, llm=llm)
    model.script = json.dumps(_WRITTEN)
    await thin.resume(name)
    model.script = Fault(401)
    await thin.submit(name, "a message that is still waiting")

    model.script = json.dumps({"title": "Chess", "topics": [{"title": "Openings"}]})
    await generate_course("Chess", user_id=name, store=store, llm=llm)

    memory = AsyncLearnerMemory(store, name)
    await memory.remember("Likes chess", key="chess")
    await memory.forget((await memory.remember("Likes golf")).id)
    model.script = noting(proposal("Wants to learn to add", 1))
    await memory.reflect(llm)
    await arun_steps(store, catch_up(name))

    quiz = InputFile("quiz.csv", f"learner,topic,correct\n{name},shapes,1".encode())
    await import_answers(await plan_import(quiz, course, store), store)

    await set_course_access(store, course.id, is_open_to_all=False)
    await set_teacher(name, store=store)
    await set_teacher(name, course="a course that they teach", store=store)
    await set_roster("7B", {name: name.title()}, replace=False, course=course, store=store)
    await set_teacher(name, class_name="7B", course=course, store=store)
    await tie_account(store, name, f"{name}@school.example")
    half_done = {
        "import_id": f"import-{name}",
        "piece": 0,
        "learners": {name: [["t", None, True, None, "k", False, None]]},
    }
    await arun(store, Call("upload", half_done))
