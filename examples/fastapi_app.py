"""A stateless tutoring endpoint: run as many workers as you like. It teaches STUDYMATE_COURSE."""

from typing import Annotated

from fastapi import FastAPI, Header, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from studymate import StudyMateError, Tutor

STATUS = {"VALIDATION_ERROR": 422, "NOT_FOUND": 404, "CONSTRAINT_VIOLATION": 409, "DATABASE_ERROR": 503}
app = FastAPI()
tutor = Tutor(None)


class Said(BaseModel):
    text: str | None = None  # None asks where the learner is.
    key: str | None = None  # Send the same key again to retry safely.


@app.post("/tutor")
async def chat(said: Said, x_user_id: Annotated[str, Header()]) -> dict[str, object]:
    # X-User-Id must be set by your gateway after sign-in, never by the browser.
    turn = await (tutor.resume(x_user_id) if said.text is None else tutor.submit(x_user_id, said.text, key=said.key))
    return {"reply": turn.reply, "correct": turn.correct, "problem": turn.problem, "complete": turn.complete}


@app.exception_handler(StudyMateError)
async def refuse(_: Request, error: StudyMateError) -> JSONResponse:
    return JSONResponse({"code": error.code, "message": str(error)}, STATUS[error.code])
