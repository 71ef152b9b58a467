"""A course agent. One call makes a course from a goal, and one call each turn tells the agent's own model what to do.

    python examples/course_agent.py "Python decorators, for an interview" ana

It needs OPENAI_API_KEY, and a store such as DATABASE_URL. Type the learner's messages, one to a line.
"""

import asyncio
import json
import os
import sys
from typing import Any

from openai import AsyncOpenAI

from studymate import AsyncSessionMemory, Lesson, StudyMateError, decide_next_lesson, generate_course

INSTRUCTIONS = """You are a patient tutor. Reply to the learner's last message, and follow this plan, which is JSON.
Give the feedback in `marks`. Then teach `content` in your own words, or do as it says if `is_instruction`. End by
asking `problem` word for word, if there is one, and never give its answer."""


async def my_agent(client: AsyncOpenAI, context: list[Any], lesson: Lesson) -> str:
    plan = {
        "marks": [mark.feedback for mark in lesson.marks],
        "next_action": lesson.next_action,
        "content": lesson.content,
        "is_instruction": lesson.is_instruction,
        "problem": lesson.problem and lesson.problem.prompt,
    }
    completion = await client.chat.completions.create(
        model=os.environ.get("OPENAI_MODEL", "gpt-5.4-mini"),
        messages=[*context, {"role": "system", "content": f"{INSTRUCTIONS}\n{json.dumps(plan)}"}],
    )
    return completion.choices[0].message.content or lesson.content


async def main(goal: str, learner: str) -> None:
    course = await generate_course(goal, user_id=learner)
    chat = AsyncSessionMemory(None, f"course_{learner}")
    async with AsyncOpenAI() as client:
        for line in sys.stdin:
            await chat.store_message("user", line.strip())
            lesson = await decide_next_lesson(learner, course=course.id)
            # Where someone may be in danger, the fixed text is shown as it is.
            reply = lesson.content if lesson.concern else await my_agent(client, await chat.context(), lesson)
            await chat.store_message("assistant", reply, {"problem_id": lesson.problem.id} if lesson.problem else None)
            print(reply)


if __name__ == "__main__":
    try:
        asyncio.run(main(*sys.argv[1:]))
    except StudyMateError as error:  # If the goal suggests that someone is in danger, this is the reply to show.
        sys.exit(str(error))
