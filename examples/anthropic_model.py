"""Claude as the model. It needs `pip install anthropic` and ANTHROPIC_API_KEY.

Run it with a learner's message: python examples/anthropic_model.py "What is a denominator?"
"""

import sys
from typing import Any

from anthropic import AsyncAnthropic, omit, transform_schema

from studymate import Model, tool_selector

NAME = "claude-haiku-5-5"
client = AsyncAnthropic(max_retries=0)  # StudyMate keeps the deadline, and tries again itself.


async def claude(instructions: str, data: str, schema: dict[str, Any] | None) -> str:
    """`schema` is the JSON Schema of the reply, or None when plain text is wanted."""
    reply = await client.messages.create(
        model=NAME,
        max_tokens=4096,
        system=instructions,
        messages=[{"role": "user", "content": data}],
        output_config={"format": {"type": "json_schema", "schema": transform_schema(schema)}} if schema else omit,
    )
    if reply.stop_reason != "end_turn":
        return ""  # Refused or cut short. An empty reply is never used.
    return "".join(block.text for block in reply.content if block.type == "text")


llm = Model(claude, name=NAME)  # `llm=claude` works too; the name labels its spans.

if __name__ == "__main__":
    print(tool_selector(sys.argv[1], llm=llm))
