"""A course agent: its own model talks to the learner, and one call each turn tells it what to do.

    python examples/course_agent.py examples/fractions.yaml ana

It needs OPENAI_API_KEY, and a store such as DATABASE_URL. Type the learner's messages, one to a line.
"""

import asyncio
import json
import os
import sys
from typing import Any

from openai import AsyncOpenAI

from studymate import AsyncSessionMemory, Lesson, decide_next_lesson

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


async def main(course: str, learner: str) -> None:
    chat = AsyncSessionMemory(None, f"course_{learner}")
    async with AsyncOpenAI() as client:
        for line in sys.stdin:
            await chat.store_message("user", line.strip())
            lesson = await decide_next_lesson(learner, course=course)
            # Where someone may be in danger, the fixed text is shown as it is.
            reply = lesson.content if lesson.concern else await my_agent(client, await chat.context(), lesson)
            await chat.store_message("assistant", reply, {"problem_id": lesson.problem.id} if lesson.problem else None)
            print(reply)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
