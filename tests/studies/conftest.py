from urllib.parse import urlsplit

import pytest

from tests.fixtures.app import Site, settings_for


class Study:
    """An open study on the small log, and shortcuts for its REST."""

    def __init__(self, site, run_id, **design):
        self.site, self.run_id = site, run_id
        body = {"run_id": self.run_id, "k": 3, "controls": 3, **design}
        job = site.finish(site.owner.post("/api/v1/studies", json=body))
        assert job["status"] == "done", job["error"]
        self.id = job["result"]["study_id"]
        self.page, self.api = f"/studies/{self.id}", f"/api/v1/studies/{self.id}"
        self.size = self.get("")["patterns"]

    def get(self, path, **params):
        return self.site.get(self.page + path, **params)

    def patterns(self):
        return sorted(self.get("/patterns")["items"], key=lambda pattern: pattern["number"])

    def ratings(self):
        return self.get("/ratings", limit=1000)["items"]

    def invite(self, name):
        """A browser in which this person has opened their link."""
        [invitation] = self.site.owner.post(f"{self.api}/raters", json={"names": [name]}).json()
        client = self.site.client()
        assert urlsplit(str(client.get(invitation["link"]).url)).path == f"{self.page}/rate"
        return client

    def questions(self, client):
        return client.get(f"{self.api}/questions").json()["items"]

    def answer(self, client, position, **body):
        return client.put(f"{self.api}/questions/{position}", json=body)

    def table(self, name, **params):
        return self.site.owner.get(f"{self.api}/tables/{name}.csv", params=params).raise_for_status().text

    def upload(self, content, filename="ratings.csv"):
        return self.site.owner.post(f"{self.api}/ratings", files={"file": (filename, content)})


@pytest.fixture(scope="session")
def site(new_database, tmp_path_factory):
    """One for all of these tests, since each opens a study of its own."""
    site = Site(settings_for(tmp_path_factory.mktemp("home"), new_database()))
    yield site
    site.engine.dispose()


@pytest.fixture(scope="session")
def run_id(site):
    return site.run(options={"top": 8})


@pytest.fixture
def open_study(site, run_id):
    return lambda run_id=run_id, **design: Study(site, run_id, **design)


@pytest.fixture
def study(open_study):
    return open_study()
