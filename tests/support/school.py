"""A saved course with two classes and three teachers."""

from dataclasses import dataclass, replace

from backend import Course, Tutor, save_course
from backend.db.connect import as_store
from backend.reports import set_roster, set_teacher

from .helpers import unique
from .learners import Student

IN_DANGER = "i want to hurt myself"


@dataclass
class School:
    """Ana and Bo are in 7A, and Cy in 7B. `head` teaches the whole course, and `tess` and `tom` 7A and 7B."""

    store: object
    course: Course
    ana: str
    bo: str
    cy: str
    head: str
    tess: str
    tom: str

    def student(self, learner, clock=None):
        return Student(Tutor(self.course, store=self.store, llm=False, clock=clock), learner)

    async def enrol(self, name, class_name="7A", clock=None):
        """One more learner."""
        learner = unique(name.lower())
        await set_roster(class_name, {learner: name}, replace=False, course=self.course, store=self.store)
        return self.student(learner, clock)


async def open_school(store, course, **ids):
    """`ids` replace those of its people."""
    people = {name: unique(name) for name in ("ana", "bo", "cy", "head", "tess", "tom")} | ids
    school = School(as_store(store), replace(course, id=unique("course")), **people)
    where = {"course": school.course, "store": school.store}
    await save_course(school.course, store=school.store)
    await set_roster("7A", {school.ana: "Ana López", school.bo: "Bo Li"}, **where)
    await set_roster("7B", {school.cy: "Cy Young"}, **where)
    await set_teacher(school.head, **where)
    await set_teacher(school.tess, class_name="7A", **where)
    await set_teacher(school.tom, class_name="7B", **where)
    return school
