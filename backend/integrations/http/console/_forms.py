"""Forms that carry a file from its preview to its confirmation. The page holds it meanwhile, so no server has to."""

import base64
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query, Request
from starlette.datastructures import UploadFile

from ....errors import StudyMateError, Unauthorized, in_words
from ....files.reading import InputFile
from .._errors import ADVICE
from .._limits import MAX_UPLOAD_BODY_BYTES, uploaded_file


@dataclass(frozen=True, kw_only=True)
class FileForm:
    fields: dict[str, str]
    # Empty if no file was chosen.
    file_name: str
    content: bytes

    def text(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def number(self, name: str) -> int | None:
        text = self.text(name)
        if text and not (text.isdecimal() and len(text) < 10):
            raise StudyMateError(f"The {name.replace('_', ' ')} must be a whole number")
        return int(text) if text else None

    def file(self) -> InputFile:
        if not self.file_name:
            raise StudyMateError("Choose a file first.")
        return uploaded_file(self.file_name, self.content)

    @property
    def carried(self) -> dict[str, str]:
        """Hidden fields that send the file again."""
        return {"file_name": self.file_name, "content": base64.b64encode(self.content).decode()}


async def _file_form(request: Request) -> FileForm:
    async with request.form(max_files=1, max_part_size=MAX_UPLOAD_BODY_BYTES) as form:
        fields = {name: value for name, value in form.items() if isinstance(value, str)}
        chosen = form.get("file")
        if isinstance(chosen, UploadFile) and chosen.filename:
            return FileForm(fields=fields, file_name=chosen.filename, content=await chosen.read())
    try:
        content = base64.b64decode(fields.pop("content", ""), validate=True)
    except ValueError:
        raise StudyMateError("The file was damaged on its way. Choose it again.") from None
    return FileForm(fields=fields, file_name=fields.get("file_name", ""), content=content)


ThisFileForm = Annotated[FileForm, Depends(_file_form)]
# What was typed in a search box.
Search = Annotated[str, Query(max_length=200)]


def as_problem(error: StudyMateError) -> str:
    """For showing above the form. What the teacher cannot put right there is raised again."""
    if isinstance(error, Unauthorized) or error.code == "DATABASE_ERROR":
        raise error
    return in_words(error, ADVICE)
