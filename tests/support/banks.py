"""Reading a question bank in a test, and looking at what came of it."""

from backend import check_answer

EMBEDDED_PICTURE = {
    "url": "data:image/gif;base64,R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
    "alt": "A dot",
}


def problems(bank):
    return [problem for topic in bank.course.topics for problem in topic.problems] if bank.course else []


def only_problem(bank):
    """As a course file has it, without its id."""
    assert bank.left_out == ()
    [topic] = bank.course.to_dict()["topics"]
    [problem] = topic["problems"]
    return {key: value for key, value in problem.items() if key != "id"}


def reasons(remarks):
    return " / ".join(remark.why for remark in remarks)


def assert_accepts_its_own_answers(bank):
    for problem in problems(bank):
        letters = [chr(ord("A") + place) for place, text in enumerate(problem.choices) if text in problem.answers]
        for answer in [", ".join(letters)] if problem.select else problem.answers:
            assert check_answer(problem, answer, language=bank.course.language).correct, problem
