"""Data that a release has written must open whole in every later one.

To add the current format's file: python -m tests.store.test_stored_format
"""

import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from alembic.script import ScriptDirectory

from taskmine.settings import RESOURCES
from taskmine.store.backup import DATABASE
from tests.fixtures.app import Site, settings_for
from tests.fixtures.furnished import CONTROLS_AS_READ, FORMULA, HOSTILE, MARKUP, back_up, furnish, restore
from tests.server.routes import QUERY, addresses, routes_of

FORMATS = Path(__file__).parent / "formats"
CURRENT = FORMATS / f"{ScriptDirectory(str(RESOURCES / 'migrations')).get_current_head()}.zip"


def test_the_current_format_has_a_stored_file():
    assert CURRENT.exists()


@pytest.mark.parametrize("file", sorted(FORMATS.glob("*.zip")), ids=lambda file: file.stem)
def test_a_stored_file_opens_whole(app_settings, file):
    if app_settings.database_url:
        restore(site := Site(app_settings), file)
    else:
        with zipfile.ZipFile(file) as archive:
            archive.extract(DATABASE, app_settings.home)
        site = Site(app_settings)
    sessions = site.get("/datasets/1/sessions", limit=1000)["items"]
    assert sorted(each["id"] for each in sessions) == sorted(f"{HOSTILE}s{number}" for number in range(120))
    pattern = site.patterns(1)[0]
    assert {MARKUP, FORMULA, CONTROLS_AS_READ} <= set(pattern["operations"])
    supporting = sum(set(pattern["operations"]) <= set(each["operations"]) for each in sessions)
    assert site.get(f"/patterns/{pattern['id']}/sessions")["total"] == pattern["support"] == supporting
    assert site.get(f"/patterns/{pattern['id']}")["rating"] == {"mean": 4, "count": 1}
    assert site.get("/studies/1/ratings")["total"] == 2 * site.get("/studies/1")["patterns"]
    for method, path in routes_of(site):
        for address in addresses(site, path) if method == "GET" else []:
            assert site.owner.get(address, params=QUERY).status_code < 500, address


if __name__ == "__main__":
    FORMATS.mkdir(exist_ok=True)
    with TemporaryDirectory() as home:
        furnish(made := Site(settings_for(home)))
        print(back_up(made, CURRENT))
