import csv

import pytest


@pytest.fixture
def run(site):
    return site.run(options={"min_score": -20, "min_support": "10%"})


def test_filters_keep_just_the_matching_patterns(site, run):
    everything = site.patterns(run, limit=1000)

    def those(test):
        matching = [each for each in everything if test(each["operations"])]
        assert 0 < len(matching) < len(everything)
        return matching

    assert site.patterns(run, limit=1000, search="nudg") == those(lambda names: "Nudge" in names)
    assert site.patterns(run, limit=1000, containing=["Crop", "Open"], without="Move") == those(
        lambda names: {"Crop", "Open"} <= set(names) and "Move" not in names
    )
    assert site.patterns(run, search="%") == site.patterns(run, containing="Tool") == []


def test_sorting_and_paging(site, run):
    everything = site.patterns(run, limit=1000)
    by_support = sorted(everything, key=lambda each: -each["support"])
    assert site.patterns(run, sort="support", offset=3, limit=4) == by_support[3:7]

    site.owner.put(f"/api/v1/patterns/{everything[5]['id']}/rating", json={"value": 2})
    site.owner.put(f"/api/v1/patterns/{everything[9]['id']}/rating", json={"value": 4})
    assert [each["id"] for each in site.patterns(run, sort="rating", limit=3)] == [
        everything[place]["id"] for place in (9, 5, 0)
    ]


def test_a_name_is_searched_too(site, run):
    pattern = site.patterns(run)[2]
    site.owner.patch(f"/api/v1/patterns/{pattern['id']}", json={"name": "Größe prüfen"})
    assert [each["id"] for each in site.patterns(run, search="GRÖSSE")] == [pattern["id"]]


def test_the_list_downloads_safely(site, run):
    site.owner.patch(f"/api/v1/patterns/{site.patterns(run)[0]['id']}", json={"name": "=1+1"})
    rows = list(csv.DictReader(site.owner.get(f"/runs/{run}/patterns.csv?method=cohesion").text.splitlines()))
    assert len(rows) == len(site.patterns(run, limit=1000))
    assert rows[0]["name"] == "'=1+1"


def test_an_empty_ranking_leads_to_the_task_list(site):
    run = site.run(options={"min_score": 50})
    assert "See the task list" in site.owner.get(f"/runs/{run}?method=cohesion").text


def test_a_note_names_fields_and_leads_to_them(site):
    run = site.run(options={"min_support": "100%"})
    assert any("--min-support" in note for note in site.get(f"/runs/{run}")["rankings"][1]["notes"])
    page = site.owner.get(f"/runs/{run}?method=cohesion").text
    assert "“Min support”" in page and "--min" not in page
    assert "/runs/new?like=" in page
