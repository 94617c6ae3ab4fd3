import csv
import io

import pytest
import xlsxwriter

from taskmine import metrics
from tests.fixtures.app import CROP, TEXT

TABLES = ["ratings", "patterns", "rankings", "precision-recall", "boxes", "differences", "blank-sheet"]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def rate_all(study, name, low):
    rater = study.invite(name)
    for question in study.questions(rater):
        is_task = question["operations"] in (CROP, TEXT)
        said = {"description": "=Crop it" if name != "C" else "Trim", "reason": "-a; +b"} if is_task else {}
        study.answer(rater, question["position"], value=5 if is_task else low, **said)


def test_results_follow_from_the_ratings_in_pages_rest_and_downloads(site, study):
    assert "No ratings yet" in site.owner.get(f"{study.page}/results").text
    assert set(study.get("/results")["evaluation"]["withheld"]) == {"rankings", "differences", "alpha"}
    assert "Too few ratings" in study.table("rankings")
    assert all(study.table(table) for table in TABLES)
    assert rows_of(study.table("ratings")) == []

    for name, low in zip("ABC", (1, 1, 4), strict=True):
        rate_all(study, name, low)
    patterns, evaluation = study.patterns(), study.get("/results")["evaluation"]
    for pattern in patterns:
        expected = (
            (5, 0, False) if pattern["operations"] in (CROP, TEXT) else (2, pytest.approx(3**0.5), True)
        )
        assert (pattern["task_score"], pattern["spread"], pattern["disputed"]) == expected
    page = site.owner.get(f"{study.page}/results").text
    for quality, row in zip(evaluation["rankings"], rows_of(study.table("rankings")), strict=True):
        union = [pattern for pattern in patterns if not pattern["control"]]
        union.sort(key=lambda pattern: pattern["standings"][quality["method"]]["position"])
        assert quality["ndcg"] == float(row["ndcg"]) == metrics.ndcg([each["task_score"] for each in union])
        assert f"{quality['ndcg']:.3f}" in page
    assert (evaluation["withheld"], len(evaluation["differences"]), evaluation["tasks"]) == ({}, 6, 2)
    size = study.size
    assert [len(rows_of(study.table(table))) for table in TABLES] == [3 * size, size, 3, 9, 6, 6, size]

    [crop] = [pattern for pattern in patterns if pattern["operations"] == CROP]
    assert crop["descriptions"] == ["=Crop it", "Trim"]
    site.owner.post(f"{study.page}/patterns/{crop['number']}/name", data={"name": "Trim"})
    assert site.pattern(study.run_id, CROP, "tasks")["name"] == "Trim"


def test_an_export_imports_unchanged_here_and_whole_elsewhere(study, open_study):
    rate_all(study, "@A", 2)
    exported = study.table("ratings")
    assert {row["description"] for row in rows_of(exported)} == {"", "'=Crop it"}
    assert study.upload(exported).json() == {
        "added": 0,
        "changed": 0,
        "unchanged": study.size,
        "new_raters": 0,
    }
    other = open_study()
    assert other.upload(exported).json()["added"] == study.size
    said = ("rater", "pattern", "value", "description", "reason")
    here, there = ([[rating[key] for key in said] for rating in each.ratings()] for each in (study, other))
    assert here == there


def test_files_as_people_save_them_give_the_same_ratings(study):
    [number] = [pattern["number"] for pattern in study.patterns() if pattern["operations"] == CROP]
    workbook = io.BytesIO()
    with xlsxwriter.Workbook(workbook) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(
            [["Our ratings"], [], ["Rater", "Pattern", "Rating"], ["Zoë", number, 4]]
        ):
            sheet.write_row(place, 0, row)
    files = [
        'rater,operations,rating\nZoë,"Crop, Image Size, Open",4\n',
        "May\r\n\r\nParticipant;Itemset;SCORE\r\n;;\r\nzoë ;{open,Crop,image size};4,0\r\nB;Open;\r\n",
        f"\ufeffRating\tPattern\tRater\n4\t{number}\tZoë\n4\t{number}\tZoë".encode("utf-16-le"),
        workbook.getvalue(),
    ]
    for content in files:
        reply = study.upload(content)
        assert reply.status_code == 200, reply.text
        assert [(each["rater"], each["pattern"], each["value"]) for each in study.ratings()] == [
            ("Zoë", number, 4)
        ]
    assert study.upload(f"rater,pattern,rating\nZoë,{number},2").json()["changed"] == 1


def test_a_bad_file_names_the_cause_and_stores_nothing(study):
    study.answer(study.invite("A"), 1, value=5)
    [before] = study.ratings()
    start = "rater,pattern,rating,source\nB,1,3,\n"
    for content, cause in [
        (b"", "holds no rating"),
        (b"%PDF-1.7", "binary"),
        ('[{"rater": "B"}]', "CSV or Excel"),
        ("rater,pattern,rating\nZoë,1,4".encode("cp1252"), "Save it as"),
        ("who,what\n1,2", "needs the columns"),
        (start + "B,2,0,", "Line 3: a rating is a whole number"),
        (start + "B,2,4.5,", "not '4.5'"),
        (start + "B,999,4,", "no pattern '999'"),
        (start + ",2,4,", "names no rater"),
        (start + "b,1,4,", "twice"),
        (start + "B,2,4,simulated", "simulated"),
        (start + "B,2,4,,surplus", "more cells"),
        (start + f"A,{before['pattern']},1,", "does not overrule"),
        (start + "".join(f"R{count},1,3,\n" for count in range(1000)), "at most 1,000 raters"),
    ]:
        assert cause in study.upload(content).json()["error"]["message"]
    assert (study.ratings(), study.get("/raters")["total"]) == ([before], 1)


def test_a_file_does_not_answer_for_a_namesake_who_came_by_the_shared_link(site, study):
    visitor = site.client()
    visitor.post(site.owner.post(f"{study.api}/shared-link").json()["link"])
    assert "Only this browser remembers you" in visitor.get(f"{study.page}/rate").text
    reply = study.upload("rater,pattern,rating\nVisitor 1,1,4")
    assert "another name" in reply.json()["error"]["message"] and study.ratings() == []
    study.answer(visitor, 1, value=5)
    assert study.upload(study.table("ratings")).json()["unchanged"] == 1
