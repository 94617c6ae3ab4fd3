import re
from concurrent.futures import ThreadPoolExecutor

from tests.fixtures.app import small_log_csv


def test_each_rater_has_a_lasting_order_of_their_own(study):
    raters = [study.invite(name) for name in "AB"]
    first, second = ([each["operations"] for each in study.questions(rater)] for rater in raters)
    assert first != second
    assert sorted(first) == sorted(second) == [pattern["operations"] for pattern in study.patterns()]
    study.answer(raters[0], 2, value=5)
    assert [each["operations"] for each in study.questions(raters[0])] == first
    assert study.patterns()[study.ratings()[0]["pattern"] - 1]["operations"] == first[1]


def test_raters_are_blind_in_pages_and_in_rest(site, open_study):
    log = re.sub(r"\nu(\d+),s(\d+),", r"\nhidden-user-\1,hidden-session-\2,", small_log_csv())
    study = open_study(site.run(site.dataset(log), options={"top": 8}), title="Please help")
    rater, colleague = study.invite("A"), study.invite("hidden-colleague")
    for position in range(1, study.size + 1):
        study.answer(colleague, position, value=5, description="hidden-words")
        site.owner.put(f"{study.api}/patterns/{position}/name", json={"name": "hidden-name"})
    study.answer(rater, 1, value=2)

    paths = [f"{study.page}/rate", "/api/v1/assignments", f"{study.api}/assignment", f"{study.api}/questions"]
    for position in range(1, study.size + 1):
        paths += [f"{study.page}/rate/{position}{more}" for more in ("", "/sessions?offset=10")]
        paths += [f"{study.api}/questions/{position}{more}" for more in ("/sessions", "/sessions/1")]
    for path in paths:
        text = rater.get(path).raise_for_status().text
        text = re.sub(r'<link [^>]*>|method="post"', "", text)
        assert not re.findall(
            r"(?i)hidden-|cohesi|rank|score|support|method|control|/runs/|/patterns/", text
        ), path
    assert set(study.questions(rater)[0]) == {
        *("position", "operations", "status", "value", "description", "reason", "sessions_seen")
    }


def test_every_patterns_evidence_is_the_papers_window(study):
    rater = study.invite("A")
    for question in study.questions(rater):
        url, members = f"{study.api}/questions/{question['position']}/sessions", set(question["operations"])
        assert question["operations"] == sorted(members)
        for session in rater.get(url, params={"limit": 2}).json()["items"]:
            events = rater.get(f"{url}/{session['number']}").json()["items"]
            stretches = [
                (sum(name not in members for name in events[start:stop]), start - stop, [start, stop])
                for stop in range(len(events) + 1)
                for start in range(stop)
                if members <= set(events[start:stop])
            ]
            assert session["window"] == min(stretches)[2]
            assert session["operations"] == events[session["offset"] :][: len(session["operations"])]


def test_retries_at_once_store_one_rating(site, study):
    # The owner is not a rater yet, so these also race to enrol.
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: study.answer(site.owner, 1, value=4), range(6)))
    assert {reply.status_code for reply in replies} == {200}
    assert (len(study.ratings()), study.get("/raters")["total"]) == (1, 1)


def test_a_change_of_mind_keeps_text_and_a_refused_answer_changes_nothing(study):
    rater = study.invite("A")
    study.answer(rater, 1, value=4, description="Crop", reason="Tight", sessions_seen=5)
    saved = study.answer(rater, 1, value=2, sessions_seen=3).json()
    assert (saved["value"], saved["description"], saved["reason"], saved["sessions_seen"]) == (
        2,
        "Crop",
        "Tight",
        5,
    )
    for bad in (
        {"value": 6},
        {"value": 2.5},
        {"value": 3, "skipped": True},
        {"value": 1, "reason": "x" * 5001},
    ):
        assert study.answer(rater, 1, **bad).status_code == 422
    for position in (0, study.size + 1, 10**30):
        assert study.answer(rater, position, value=3).status_code == 404
    assert study.questions(rater)[0] == saved


def test_the_form_moves_on_skips_goes_back_and_resumes(study):
    rater, home = study.invite("A"), f"{study.page}/rate"

    def press(position, go, **fields):
        return rater.post(f"{home}/{position}", data={"go": go, **fields})

    def progress():
        mine = rater.get(f"{study.api}/assignment").json()
        return mine["rated"], mine["skipped"], mine["resume_at"]

    assert "Choose a rating" in press(1, "next", reason="Hm").text
    assert (study.questions(rater)[0]["reason"], progress(), study.ratings()) == ("Hm", (0, 0, 1), [])
    assert press(1, "next", value=5, reason="").url.path == f"{home}/2"
    assert study.questions(rater)[0]["reason"] == ""
    assert press(2, "skip", value=3).url.path == f"{home}/3"
    assert press(3, "back").url.path == f"{home}/2"
    assert press(2, "back").url.path == f"{home}/1"
    assert progress() == (1, 1, 3)
    for position in range(3, study.size + 1):
        last = press(position, "next", value=1)
    assert (last.url.path, "Thank you" in last.text, progress()) == (home, True, (study.size - 1, 1, 2))
    assert press(2, "next", value=4).url.path == home
    assert progress() == (study.size, 0, None)
