"""The documentation's examples run, its signatures are the real ones, and its links lead somewhere."""

import ast
import inspect
import json
import re
from collections import defaultdict

import pytest

from backend import Course
from tests.support import surface
from tests.support.helpers import python
from tests.support.mcp_servers import SCRIPT, over_stdio
from tests.support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_examples_print_what_they_say(page, own_database, model, tmp_path, write):
    """A comment `# -> text` promises a line of output."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    script, model.script = "\n".join(blocks(page, "python")), "It is 4."
    settings = {"DATABASE_URL": own_database}
    if "Runner" in script:
        script = "import agents; agents.set_default_openai_api('chat_completions')\n" + script
        settings |= model.settings("openai") | {"OPENAI_AGENTS_DISABLE_TRACING": "1"}
    promised = re.findall(r"# -> (.*)", script)
    assert promised
    assert python(write("page.py", script), env=settings, warm=True).stdout.splitlines() == promised


def test_the_course_example_loads(write):
    [example] = blocks(ROOT / "docs" / "courses.md", "yaml")
    assert Course.load(write("course.yaml", example)).topics[-1].problems[0].answers == ("3/4",)


async def test_the_mcp_client_configuration_starts_the_server(database_url):
    [example] = blocks(ROOT / "docs" / "mcp.md", "json")
    server = json.loads(example)["mcpServers"]["studymate"]
    script, *arguments = (each.replace("/path/to/checkout", str(ROOT)) for each in server["args"])
    assert script == SCRIPT
    async with over_stdio(*arguments, settings=dict.fromkeys(server["env"], database_url), warm=False) as client:
        assert "tutor_submit" in {tool.name for tool in (await client.list_tools()).tools}


def without_types(parameters):
    """In one spelling, or None if these are a call's arguments and no signature."""
    try:
        [function] = ast.parse(f"def call({parameters}): ...").body
    except SyntaxError:
        return None
    return ast.unparse(function.args)


def real_parameters(call):
    parameters = inspect.signature(call).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return without_types(str(inspect.Signature(bare))[1:-1])


def test_printed_signatures_are_the_real_ones():
    calls = defaultdict(list)
    for path, call in surface.public_calls():
        calls[path.rpartition(".")[2]].append(call)
    checked = set()
    for page in PAGES:
        for name, parameters in re.findall(r"`(?:\w+\.)?(\w+)\(([^`]+)\)`", page.read_text()):
            printed = without_types(parameters)
            if printed and name in calls:
                assert printed in [real_parameters(call) for call in calls[name]], f"{page.name}: {name}"
                checked.add(name)
    assert {"Tutor", "submit", "decide_next_lesson"} <= checked


def test_every_public_class_and_call_has_a_docstring():
    def has_one(call):
        # A dataclass without one is given its signature instead.
        return call.__doc__ and not call.__doc__.startswith(f"{call.__name__}(")

    assert [path for path, call in surface.public_calls() if not has_one(call)] == []


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_every_setting_is_described():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors(linked), f"{page.name}: {target}#{anchor}"
    source = "".join(file.read_text() for file in (ROOT / "backend").rglob("*.py"))
    settings = set(re.findall(r'"((?:STUDYMATE|SUPABASE|OPENAI|GEMINI|GOOGLE|NEON)_[A-Z_]+)"', source))
    assert {name for name in settings if name not in (ROOT / "docs" / "settings.md").read_text()} == set()
