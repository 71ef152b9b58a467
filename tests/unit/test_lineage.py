"""Where records go as a course's versions are saved, in any order."""

from hypothesis import given
from hypothesis import strategies as st

from backend.courses.course import Course
from backend.courses.lineage import moves_for
from backend.courses.topics import Topic


@st.composite
def versions(draw):
    names = draw(st.permutations("abcde"))
    kept = draw(st.integers(1, 3))
    version = {name: [] for name in names[:kept]}
    for former in names[kept : draw(st.integers(kept, 5))]:
        version[draw(st.sampled_from(names[:kept]))].append(former)
    return version


def course_of(version):
    return Course("c", "C", topics=tuple(Topic(name, name, replaces=tuple(old)) for name, old in version.items()))


@given(st.lists(versions(), max_size=6), versions())
def test_records_move_only_from_a_topic_that_is_gone_to_one_that_is_there(earlier, latest):
    course = course_of(latest)
    moves = moves_for(course, earlier)
    assert set(moves.heirs.values()) <= set(latest)
    assert not set(moves.heirs) & set(latest)
    assert course.heirs.items() <= moves.heirs.items()
    assert moves_for(course, [*earlier, latest]).returns is None
