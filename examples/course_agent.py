"""A model writes a course, it is saved, and a learner takes it.

    python examples/course_agent.py "Telling the time, for seven-year-olds" ana

It needs OPENAI_API_KEY, and a store such as DATABASE_URL. Type the learner's answers, one to a line.
"""

import asyncio
import json
import os
import sys

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletionMessageParam

from studymate import Course, StudyMateError, Tutor, save_course

INSTRUCTIONS = "Write a short course on the user's subject: three topics, with four problems each."
ATTEMPTS = 3


async def write_course(subject: str) -> Course:
    messages: list[ChatCompletionMessageParam] = [
        {"role": "system", "content": INSTRUCTIONS},
        {"role": "user", "content": subject},
    ]
    async with AsyncOpenAI() as client:
        for _ in range(ATTEMPTS):
            completion = await client.chat.completions.create(
                model=os.environ.get("OPENAI_MODEL", "gpt-5.4-mini"),
                messages=messages,
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "course", "strict": True, "schema": Course.json_schema()},
                },
            )
            written = completion.choices[0].message.content or "{}"
            try:
                return Course.from_dict(json.loads(written))
            except (StudyMateError, json.JSONDecodeError) as fault:
                # The error names the place, such as topics[2].problems[0].answer, so the model can repair it.
                messages.append({"role": "assistant", "content": written})
                messages.append({"role": "user", "content": f"Repair this, and send the whole course again: {fault}"})
    raise SystemExit(f"The model wrote no valid course in {ATTEMPTS} attempts.")


async def main(subject: str, learner: str) -> None:
    course = await write_course(subject)
    # The model chose the id, so make sure that it takes the place of no other course.
    version = await save_course(course, expect_version=0)
    print(f"Saved {course.id} as version {version}.")

    tutor = Tutor(course.id)  # From here on, any process needs only the id.
    print((await tutor.resume(learner)).reply)
    for line in sys.stdin:
        print((await tutor.submit(learner, line.strip())).reply)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
