"""Writes this release's fixtures to tests/data/releases: python -m tests.support.release_fixture"""

import asyncio
import base64
import os
import re
import subprocess
from unittest import mock

from backend import Course, __version__, connect, save_course
from backend.db.store import Call, arun
from backend.learning.predictor import DEFAULT_WEIGHTS
from backend.reports import export_learner, set_roster
from backend.school.cards import Code
from backend.storage.cards import set_cards
from backend.storage.sign_ins import begin_sign_in, end_sign_in, secret_digest, session_digest

from .full_record import fill_record
from .helpers import DATA
from .model_server import ModelServer
from .programs import ROOT
from .servers import Postgres, sql

# It protects nothing: Eve is simulated.
EVES_KEY = base64.urlsafe_b64encode(bytes(range(32))).decode()
# Nor do these. Cal is a simulated pupil with no account.
CALS_CARD, CALS_COOKIE = Code("BCDFGHJKLMNP"), "cal's cookie"
_THIRTY_YEARS = 30 * 365 * 86_400


async def _sign_people_in_and_out(store):
    await set_roster("Cards", {"cal": "Cal"}, replace=False, course="fractions", store=store)
    card = await CALS_CARD.digest()
    await set_cards(store, {"cal": card}, None)
    await begin_sign_in(store, secret_digest(CALS_COOKIE), "cal", seconds=_THIRTY_YEARS, card=card)
    session = session_digest("ana's session")
    await begin_sign_in(store, session, "ana", seconds=_THIRTY_YEARS, session=session)
    await end_sign_in(store, session)


async def write_fixtures(postgres, model):
    name, url = DATA / "releases" / __version__, postgres.url(postgres.create_database())
    name.parent.mkdir(exist_ok=True)
    with connect(url) as store:
        await fill_record(store, "ana", 42, Course.load(DATA / "course.yaml"), model)
        with mock.patch.dict(os.environ, STUDYMATE_ENCRYPTION_KEY=EVES_KEY):
            await fill_record(store, "eve", 43, Course.load(DATA / "course.yaml"), model)
        sql(url, "delete from studymate_keys")  # So that later releases can try Ana's plain lesson too.
        # Weights change which problem comes next, so both learners are taught before any are adopted.
        difficulties = {"addition": {"topic": 0.5, "questions": {"add-1": 1.0}}}
        fitted = {"course_id": "sums", "version": 1, "weights": DEFAULT_WEIGHTS, "difficulties": difficulties}
        await arun(store, Call("adopt_weights", fitted))
        await export_learner("ana", store=store, out=f"{name}.json")
        await save_course(Course.load(ROOT / "examples" / "fractions.yaml"), store=store)
        await _sign_people_in_and_out(store)
    dump = subprocess.check_output([postgres.binaries / "pg_dump", "--no-owner", "--column-inserts", url], text=True)
    with open(f"{name}.dump", "w") as file:  # Without psql's own commands, any driver can restore it.
        file.write(re.sub(r"(?m)^(\\(un)?restrict |-- Dumped |SET transaction_timeout).*\n", "", dump))


if __name__ == "__main__":
    with Postgres() as cluster, ModelServer() as server:
        asyncio.run(write_fixtures(cluster, server))
