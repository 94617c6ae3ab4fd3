import statistics

from taskmine.runs import digests
from tests.fixtures.app import CROP, small_log_csv

TABLE_3 = "session,event\n" + "".join(
    f"S{number},{event}\n"
    for number, session in enumerate(["AAABBBBBCCCDBBEF", "GHIJABABABABC", "DFXYEBABABACC"], 1)
    for event in session
)


def test_windows_are_those_of_the_papers_table_3(site):
    run = site.run(site.dataset(TABLE_3), options={"min_support": "50%", "all": True})

    def windows(operations):
        items = site.get(f"/patterns/{site.pattern(run, list(operations))['id']}/sessions")["items"]
        return {each["id"]: (each["outliers"], each["windows"]) for each in items}

    assert windows("ABC") == {"S1": (0, [[0, 11]]), "S2": (0, [[4, 13]]), "S3": (0, [[5, 13]])}
    assert windows("DEF") == {"S1": (2, [[11, 16]]), "S3": (2, [[0, 5]])}


def test_the_histogram_and_sessions_explain_the_score(site):
    pattern = site.patterns(site.run())[0]
    detail = site.get(f"/patterns/{pattern['id']}")
    outliers = [
        each["outliers"] for each in site.get(f"/patterns/{pattern['id']}/sessions", limit=1000)["items"]
    ]

    assert len(outliers) == pattern["support"] == sum(each["count"] for each in detail["outliers"])
    assert pattern["score"] == len(pattern["operations"]) - statistics.median(outliers)
    for order, reverse in (("best", False), ("worst", True)):
        items = site.get(f"/patterns/{pattern['id']}/sessions", order=order, limit=1000)["items"]
        assert [each["outliers"] for each in items] == sorted(outliers, reverse=reverse)


def test_the_stored_sample_agrees_with_the_whole_log(site, monkeypatch):
    monkeypatch.setattr(digests, "SAMPLED_SESSIONS", 4)
    monkeypatch.setattr(digests, "SAMPLED_FROM", 4)
    run = site.run(options={"min_support": "30%"})
    path = f"/patterns/{site.pattern(run, CROP)['id']}/sessions"
    for view in (
        {"order": "random"},
        {"order": "best"},
        {"order": "worst"},
        {"min_outliers": 1, "max_outliers": 1},
    ):
        sampled, whole = site.get(path, limit=4, **view), site.get(path, limit=1000, **view)
        assert sampled["items"] == whole["items"][:4]
        assert sampled["total"] == len(whole["items"]) > 4


def test_a_tasks_windows_are_its_occurrences(site):
    run = site.run()
    task = site.pattern(run, CROP, "tasks")
    sessions = site.get(f"/patterns/{task['id']}/sessions", limit=1000)["items"]

    assert len(sessions) == task["sessions"]
    assert sum(len(each["windows"]) for each in sessions) == task["occurrences"]
    whole = site.get(f"/runs/{run}/sessions/{sessions[0]['index']}")
    own = [[each["start"], each["stop"]] for each in whole["tasks"] if each["pattern_id"] == task["id"]]
    assert own == sessions[0]["windows"]
    assert all(len(set(CROP) & set(whole["operations"][start:stop])) > 1 for start, stop in own)


def test_the_pages_mark_windows_and_name_tasks(site):
    run = site.run()
    task = site.pattern(run, CROP, "tasks")
    site.owner.patch(f"/api/v1/patterns/{task['id']}", json={"name": "Crop to size"})
    index = site.get(f"/patterns/{task['id']}/sessions")["items"][0]["index"]

    assert site.owner.get(f"/patterns/{task['id']}").text.count("window opens") == 20
    assert ">Crop to size</a>" in site.owner.get(f"/runs/{run}/sessions/{index}").text
    assert site.owner.get(f"/runs/{run}/sessions/120").status_code == 404


def test_one_long_stream_shows_a_page_of_occurrences(site):
    stream = "\n".join(line.split(",")[3] for line in small_log_csv().splitlines())
    task = site.pattern(site.run(site.dataset(stream)), CROP, "tasks")
    assert task["sessions"] == 1
    assert site.owner.get(f"/patterns/{task['id']}").text.count("window opens") == 20


def test_a_long_routine_has_few_examples_on_a_page(site):
    steps = [f"Step {letter}" for letter in "ABCDEFGHIJKLMNOPQRST"]
    rows = [f"{session},{name}" for session in range(30) for name in steps]
    run = site.run(site.dataset("\n".join(["session,event", *rows])), options={"max_size": 2})
    page = site.owner.get(f"/patterns/{site.pattern(run, steps, 'tasks')['id']}").text
    assert "1 to 5 of 30 sessions" in page
