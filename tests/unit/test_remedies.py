"""An error names its remedy as data, and each face words it."""

import pickle

import pytest

from backend.cli._output import explained
from backend.errors import Remedy, StudyMateError
from backend.integrations.http._errors import describe


@pytest.mark.parametrize("remedy", Remedy)
def test_the_command_words_every_remedy_and_no_other_face_names_a_flag(remedy):
    error = pickle.loads(pickle.dumps(StudyMateError("It is wrong.", remedy=remedy)))
    assert explained(error).startswith("It is wrong. ")
    for message in (str(error), describe(error)[1].message):
        assert message.startswith("It is wrong.")
        assert "--" not in message
        assert "studymate " not in message


def test_a_file_whose_name_looks_like_a_flag_keeps_its_name_on_the_web():
    assert describe(StudyMateError("marks--topic.csv is empty"))[1].message == "marks--topic.csv is empty"
