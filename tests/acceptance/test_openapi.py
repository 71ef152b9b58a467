"""The OpenAPI document, and a TypeScript client made from it."""

import json
import re
import shutil
import subprocess

import pytest

from tests.support.programs import ROOT, TOOLS, require, tool_environment
from tests.support.recordings import assert_as_recorded
from tests.support.school import open_school
from tests.support.web import token_for


def operations(web):
    paths = web.client().get("/openapi.json").json()["paths"]
    return {f"{method.upper()} {path}": each for path, methods in paths.items() for method, each in methods.items()}


def run(program, *arguments):
    done = subprocess.run([require(program), *arguments], env=tool_environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_every_operation_is_described_and_in_the_manual(web):
    found = operations(web)
    for name, operation in found.items():
        security = None if name == "POST /v1/sessions" else [{"token": []}]
        assert operation["description"] and operation.get("security") == security, name
        assert operation["responses"].keys() - {"200", "201", "204"} == {"4XX", "5XX"}, name
    assert_as_recorded("routes.txt", "".join(f"{name} {each['operationId']}\n" for name, each in sorted(found.items())))

    listed = set()
    for methods, path in re.findall(r"`((?:[A-Z]+, )*[A-Z]+) ([/…]\S*)`", (ROOT / "docs" / "http.md").read_text()):
        listed |= {f"{method} {path.replace('…', '/v1/courses/{course}')}" for method in methods.split(", ")}
    assert listed - {"GET /health", "GET /ready", "GET /openapi.json"} == set(found)


@pytest.mark.usefixtures("restless_streams")
async def test_a_generated_typescript_client_compiles_and_runs(web, postgres_store, course, tmp_path):
    school = await open_school(postgres_store, course)
    (tmp_path / "node_modules").symlink_to(TOOLS / "node_modules")
    (tmp_path / "package.json").write_text('{"type": "module"}')
    (tmp_path / "openapi.json").write_bytes(web.client().get("/openapi.json").content)
    shutil.copy(ROOT / "examples" / "client.ts", tmp_path)
    shutil.copy(TOOLS / "use-client.ts", tmp_path)

    run("openapi-typescript", "openapi.json", "-o", "studymate.d.ts")
    run("tsc", "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "use-client.ts")
    printed = run("node", "use-client.js", web.url, school.course.id, token_for(school.ana), token_for(school.tess))
    assert json.loads(printed) == {
        "prompt": "What comes after 4?",
        "action": "REINFORCE",
        "isWhole": True,
        "kind": "fact",
        "refusal": "FORBIDDEN",
        "answers": 1,
    }
