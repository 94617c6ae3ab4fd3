from collections import defaultdict

import pytest

from taskmine import mine, read
from tests.fixtures.app import small_log_csv


def settled(site, path, **params):
    """Ask, let the job that this starts finish, and ask again."""
    job = site.finish(site.owner.get(f"/api/v1{path}", params=params))
    assert job["status"] == "done", job["error"]
    return site.get(path, **params)


def rows(side):
    return side["patterns"]["items"]


@pytest.fixture
def run(site):
    return site.run(options={"method": "cohesive-itemsets", "top": 4})


@pytest.mark.parametrize(
    ("reach", "statuses"), [(5_000, {"listed", "ranked"}), (12, {"listed", "ranked", "lower"})]
)
def test_each_pattern_has_its_rank_in_both(site, run, tmp_path, monkeypatch, reach, statuses):
    monkeypatch.setattr("taskmine.rankings.standings.LONGER_LIST", reach)
    (tmp_path / "log.csv").write_text(small_log_csv())
    everything = mine(read(tmp_path / "log.csv"), method="cohesive-itemsets", all=True).patterns
    truth = {pattern.operations: pattern for pattern in everything}
    listed = {tuple(each["operations"]): each for each in site.patterns(run, "cohesive-itemsets")}

    left = settled(site, f"/runs/{run}/comparison", limit=1000)["left"]

    assert [row["own"]["pattern_id"] for row in rows(left)] == [
        each["id"] for each in site.patterns(run, limit=1000)
    ]
    assert {row["other"]["status"] for row in rows(left)} == statuses
    for row in rows(left):
        operations, other = tuple(row["operations"]), row["other"]
        assert other["score"] == truth[operations].score
        if operations in listed:
            assert (other["rank"], other["pattern_id"]) == (
                listed[operations]["rank"],
                listed[operations]["id"],
            )
        elif other["status"] == "ranked":
            assert other["rank"] == truth[operations].rank
        else:
            assert reach < other["rank"] <= truth[operations].rank


def test_the_widest_disagreements_come_first(site, run):
    left = settled(site, f"/runs/{run}/comparison", order="disagreement")["left"]

    ratios = [row["other"]["rank"] / row["own"]["rank"] for row in rows(left)]
    assert ratios == sorted(ratios, reverse=True)
    assert ratios[0] > ratios[-1] > 1


def test_swapping_sides_needs_no_new_job(site, run):
    first = settled(site, f"/runs/{run}/comparison")
    swapped = site.get(f"/runs/{run}/comparison", left="cohesive-itemsets", right="cohesion")
    assert (swapped["left"], swapped["right"]) == (first["right"], first["left"])


def test_a_set_stands_where_the_best_of_its_orders_does(site):
    run = site.run(options={"method": "ordered-cohesion"})
    orders = defaultdict(list)
    for each in site.patterns(run, "ordered-cohesion", limit=1000):
        orders[frozenset(each["operations"])].append(each["id"])

    left = settled(site, f"/runs/{run}/comparison", limit=1000)["left"]

    matches = [(row["other"]["pattern_id"], orders[frozenset(row["operations"])]) for row in rows(left)]
    assert any(len(ids) > 1 for _, ids in matches)
    assert all(matched == next(iter(ids), None) for matched, ids in matches)


@pytest.mark.parametrize(
    ("options", "status"), [({"min_size": 2, "max_size": 2}, "size"), ({"min_support": "100%"}, "rare")]
)
def test_a_pattern_outside_the_other_rankings_limits_has_no_rank_there(site, options, status):
    run = site.run()
    site.finish(
        site.owner.post(f"/api/v1/runs/{run}/rankings", json={"options": {"method": "itemsets", **options}})
    )

    left = settled(site, f"/runs/{run}/comparison", limit=1000)["left"]

    assert {(row["other"]["status"], row["other"]["rank"]) for row in rows(left)} == {(status, None)}


@pytest.mark.parametrize(
    "method", ["tasks", "ordered-cohesion", "itemsets", "sequences", "episodes", "ngrams"]
)
def test_any_method_can_be_mined_compared_and_read(site, method):
    run = site.run(options={"method": method})
    page = f"/runs/{run}/rankings?left={method}&right=cohesion"
    assert "<progress" in site.owner.get(page).text
    site.work()

    best = site.patterns(run, method)[0]
    assert f'href="/patterns/{best["id"]}"' in site.owner.get(page).text
    assert site.owner.get(f"/patterns/{best['id']}").status_code == 200
    assert site.get(f"/patterns/{best['id']}/sessions")["items"][0]["windows"]


def test_the_page_offers_to_mine_the_baseline(site):
    run = site.run()
    assert "Mine and compare" in site.owner.get(f"/runs/{run}/rankings").text

    action = f"/runs/{run}/rankings/compare?left=cohesion&right=cohesive-itemsets"
    assert "Mining is under way" in site.owner.post(action, data={"method": "cohesive-itemsets"}).text
    site.work()

    assert settled(site, f"/runs/{run}/comparison")["right"]["method"] == "cohesive-itemsets"


@pytest.mark.parametrize(
    ("right", "status", "cause"),
    [("cohesion", 422, "two different"), ("ngrams", 404, "holds no ngrams"), ("best", 422, "episodes")],
)
def test_a_comparison_that_cannot_be_made_says_why(site, run, right, status, cause):
    reply = site.owner.get(f"/api/v1/runs/{run}/comparison", params={"right": right})
    assert reply.status_code == status
    assert cause in reply.json()["error"]["message"]


def test_raters_cannot_see_rankings(site, run):
    rater = site.person("rater")
    for path in (
        "/runs/{}/rankings",
        "/runs/{}/thresholds",
        "/api/v1/runs/{}/comparison",
        "/api/v1/runs/{}/scores",
    ):
        assert rater.get(path.format(run)).status_code == 403
