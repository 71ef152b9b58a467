"""A roster as people paste and save it."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import StudyMateError
from backend.files.reading import InputFile
from backend.school.directory import name_key
from backend.school.roster_file import read_roster
from tests.support.helpers import refused
from tests.support.workbooks import workbook

CLASS = {"s1": "Ana López", "s2": "Bo Li"}
A, B = "ana@x.org", "bo.o'li@x.org"


def by_id(data):
    return {line.id: line.name for line in read_roster(InputFile("roster", data))}


def pupils(text):
    return [(line.id, line.name, line.address) for line in read_roster(InputFile("roster", text.encode()))]


@pytest.mark.parametrize(
    "data",
    [
        "s1, Ana López\ns2, Bo Li".encode(),
        "\n  s1\tAna\tLópez \r\n\r\ns2\tBo\tLi\r\n".encode(),
        "s1;Ana López\rs2;Bo Li\r".encode("cp1252"),
        "s1\u200b,Ana  Lo\u0301pez\ns2,Bo Li\ns2,Bo Li\ns1".encode(),
        "id,name\ns1,Ana López\ns2,Bo Li\n".encode("utf-8-sig"),
        "Name\tStudent ID\nAna López\ts1\nBo Li\ts2\n".encode("utf-16"),
        "Year 7 maths\n\nSurname;First name;Email;ID number\nLópez;Ana;a@x.org;s1\nLi;Bo;b@x.org;s2\n".encode(),
        "Student,ID,Section\nAna López,s1,A\nBo Li,s2,A\n".encode(),
        workbook(Notes=[["Bring pencils"]], Roster=[["User ID", "Full name"], ["s1", "Ana López"], ["s2", "Bo Li"]]),
        workbook(Empty=[["id", "name"]], Roster=[["id", "name"], ["s1", "Ana López"], ["s2", "Bo Li"]]),
        "Class list,Student\nTeacher:,Name\n\nid,name\ns1,Ana López\ns2,Bo Li".encode(),
        "Sign-in id,Name\ns1,Ana López\ns2,Bo Li".encode(),
        "id,Display name,Last name\ns1,Ana López,López\ns2,Bo Li,Li".encode(),
        "id,Full name,First name\ns1,Ana López,Ana\ns2,Bo Li,Bo".encode(),
        "id;Nom;Prénom\ns1;López;Ana\ns2;Li;Bo".encode(),
        "identifier,github_username,github_id,name\ns1,ana-l,101,Ana López\ns2,bo,102,Bo Li".encode(),
        "```csv\nid,name\ns1,Ana López\ns2,Bo Li\n```\n".encode(),
        "Ana López, s1\nBo Li, s2".encode(),
    ],
    ids=range(18),
)
def test_every_way_of_saving_it_gives_the_same_class(data):
    assert by_id(data) == CLASS


@pytest.mark.parametrize(
    ("data", "names"),
    [
        (b"student7\nstudent8", {"student7": None, "student8": None}),
        (b's1, Li, Bo\ns2,"Ng, Al"\ns3\tOz, Di', {"s1": "Li, Bo", "s2": "Ng, Al", "s3": "Oz, Di"}),
        (b"A1B2C3D4-0000-4000-8000-00000000ABCD,Al", {"a1b2c3d4-0000-4000-8000-00000000abcd": "Al"}),
        (workbook(Roster=[["id", "name"], [417, "Al"]]), {"417": "Al"}),
        (b"s1\tAl\tNg\ns2\tKim\tLast", {"s1": "Al Ng", "s2": "Kim Last"}),
        (b"Year 7 maths\n\nid\ns1", {"s1": None}),
        (b"id,first name,last name\ns1,Li,Li\ns2,Jo,Jo Ng", {"s1": "Li Li", "s2": "Jo Jo Ng"}),
        (b"name,id\nAl,Al Ng", {"Al Ng": "Al"}),
    ],
    ids=range(8),
)
def test_ids_and_names_as_they_are_meant(data, names):
    assert by_id(data) == names


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "López, Ana\nBo\nde la Cruz, Cy\n王明",
            [(None, n, None) for n in ("López, Ana", "Bo", "de la Cruz, Cy", "王明")],
        ),
        ("1. Ana López\n- lópez, bo\nLast, Kim", [(None, n, None) for n in ("Ana López", "lópez, bo", "Last, Kim")]),
        ("Name\nLópez, Ana\nBo Li", [(None, "López, Ana", None), (None, "Bo Li", None)]),
        ("First name,Surname\nAna,López", [(None, "Ana López", None)]),
        ("ana\nbo.li, Bo Li", [("ana", None, None), ("bo.li", "Bo Li", None)]),
        (f"Ana López {A}\n{B}, Li, Bo", [(None, "Ana López", A), (None, "Li, Bo", B)]),
        (f"López\tAna\t{A}\ts1\nBo Li ({B})", [("s1", "López Ana", A), (None, "Bo Li", B)]),
        (f"{A}, {B};", [(None, None, A), (None, None, B)]),
        (f'"López, Ana" <{A}>; Bo Li <{B}>', [(None, "López, Ana", A), (None, "Bo Li", B)]),
        (f"Student,Email\nAna López,{A}\nBo Li,", [(None, "Ana López", A), (None, "Bo Li", None)]),
        (f"Ana, {A}\nAl, {A}\n{A}", [(None, "Ana", None), (None, "Al", None)]),
        (f"id,name,email\ns1,Ana,none\n,Bo,{B}", [("s1", "Ana", None), (None, "Bo", B)]),
    ],
)
def test_names_and_addresses_as_a_teacher_has_them(text, expected):
    assert pupils(text) == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "lists no learners"),
        (b"id,name\n", "lists no learners"),
        (b"Ana Lopez\nlopez, ana", "line 2: lopez, ana is listed twice"),
        (b"Ana Lopez, Bo Li, Cy Young", "a line of their own"),
        (b"Ana, ana@x.org, mum@x.org", "whose these addresses are"),
        (workbook(Roster=[["s1", "Ana"]]), "has no header"),
        (b"name,email\nAna,ana.x.org", "line 2: 'ana.x.org' is not an email address"),
        (b"s1,Ana\ns1,Bo", "line 2: the id 's1' is given to two names"),
        (b"1.23457E+11,Ana", "rounded the id"),
        (b"s1," + b"x" * 201, "a name 200"),
        (b"s1," + b"x" * 200_000, "line 1: it is too long"),
        (b"\n".join(b"s%d" % n for n in range(5001)), "5,000 learners at most"),
        (b"x" * (2**21 + 1), "limit of 2 MiB"),
        (b"s1 Ana Lopez\ns2 Bo Li", "line 1: this is not a name"),
        (b"Ana Lopez\nStudent, Test\nBo Li", "line 2: this may be a header or a learner"),
        (b"Class 7B\ns1,Ana", "line 1: this is not a name"),
        (b"s1,Ana\nstudent,Test Student\ns3,Bo", "line 2: this may be a header or a learner"),
        (b"ana\r\nstudent\r\nbo", "line 2: this may be a header or a learner"),
        (workbook(A=[["id", "name"], ["s1", "Al"]], B=[["id", "name"], ["s2", "Bo"]]), "several sheets: 'A', 'B'"),
    ],
    ids=range(19),
)
def test_what_cannot_be_used_is_refused_with_its_cause(data, cause):
    with refused(match=cause):
        read_roster(InputFile("roster", data))


_names = st.text("abé漢,;\"' .-", min_size=1, max_size=12).map(lambda name: " ".join(name.split())).filter(bool)


@given(
    st.dictionaries(st.from_regex(r"[a-z]{1,3}[0-9]{1,4}", fullmatch=True), _names, min_size=1), st.sampled_from(",;\t")
)
def test_what_a_spreadsheet_writes_is_read_back(names, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "name"), *names.items()])
    assert by_id(file.getvalue().encode()) == names


_word = st.from_regex(r"[A-ZÁ][a-zé]{4,6}x(-[A-Z]o)?", fullmatch=True)
_LAYOUTS = ("{0} {1}", "{1}, {0}", "{0} {1} <{2}>", "{1}, {0}, {2}", "{2}\t{0}\t{1}", "{2}")


@given(
    st.lists(
        st.tuples(_word, _word, st.sampled_from(_LAYOUTS)),
        min_size=1,
        max_size=5,
        unique_by=lambda each: name_key(each[0]),
    )
)
def test_each_pasted_line_is_one_pupil_with_all_that_it_says(written):
    text = "\n".join(layout.format(first, last, f"p{n}@x.org") for n, (first, last, layout) in enumerate(written))
    for n, ((user_id, name, address), (first, last, layout)) in enumerate(zip(pupils(text), written, strict=True)):
        assert (user_id, address) == (None, f"p{n}@x.org" if "{2}" in layout else None)
        assert name in ((f"{first} {last}", f"{last}, {first}") if "{0}" in layout else (None,))


@given(st.binary(max_size=60) | st.text('id,name;\t"\n\r\x00 1@.<A', max_size=40).map(str.encode))
def test_anything_gives_learners_or_our_own_error(data):
    try:
        lines = read_roster(InputFile("roster", data))
    except StudyMateError as error:
        assert "roster" in str(error)
    else:
        assert lines and all((line.id or line.name or line.address) and "\\x00" not in repr(line) for line in lines)
