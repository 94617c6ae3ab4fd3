def test_each_visitor_of_the_shared_link_is_a_rater_of_their_own(site, study):
    link = site.owner.post(f"{study.api}/shared-link").json()["link"]
    assert "Start" in site.client().get(link).text
    assert study.get("/raters")["total"] == 0  # Previewing the link is not joining.

    visitors = [site.client() for _ in range(4)]
    for value, (visitor, name) in enumerate(zip(visitors, ["", "", "PM", "pm"], strict=True), 1):
        assert visitor.post(link, data={"name": name}).url.path == f"{study.page}/rate/1"
        study.answer(visitor, 1, value=value)
    assert visitors[0].get(link).url.path == f"{study.page}/rate"
    visitors[0].post(link)
    raters = study.get("/raters")["items"]
    assert [(each["name"], each["rated"]) for each in raters] == [
        (name, 1) for name in ("Visitor 1", "Visitor 2", "PM", "pm 2")
    ]

    site.owner.delete(f"{study.api}/shared-link")
    assert site.client().get(link).status_code == site.client().post(link).status_code == 401
    assert study.answer(visitors[0], 2, value=3).status_code == 200


def test_a_rater_reaches_their_own_study_and_nothing_else(site, study, open_study):
    other, rater = open_study(), study.invite("A")
    assert [each["id"] for each in rater.get("/api/v1/assignments").json()["items"]] == [study.id]
    assert rater.get("/").url.path == f"{study.page}/rate"
    for path in (
        f"{other.page}/rate",
        f"{other.page}/rate/1",
        f"{other.api}/questions",
        f"{other.api}/assignment",
    ):
        assert rater.get(path).status_code == 404
    assert other.answer(rater, 1, value=5).status_code == 404
    analysts_only = ["", "/results", "/patterns", "/ratings", "/raters", "/tables/patterns.csv"]
    for path in [study.api + path for path in analysts_only] + [study.page, "/studies", "/api/v1/runs"]:
        assert rater.get(path).status_code == 403
    assert site.client().get(f"{study.page}/rate").status_code == 401


def test_a_new_link_leads_to_the_same_answers_and_ends_the_old_one(site, study):
    [first] = site.owner.post(f"{study.api}/raters", json={"names": ["A"]}).json()
    laptop, phone = site.client(), site.client()
    laptop.get(first["link"])
    study.answer(laptop, 1, value=5)
    phone.get(site.owner.post(f"{study.api}/raters/{first['rater_id']}/link").json()["link"])
    assert study.questions(phone) == study.questions(laptop)
    assert site.client().get(first["link"]).status_code == 401

    assert site.owner.post(f"{study.api}/raters", json={"names": ["B", "a"]}).status_code == 409
    assert study.get("/raters")["total"] == 1
    site.owner.delete(f"{study.api}/raters/{first['rater_id']}")
    assert (study.ratings(), phone.get(f"{study.page}/rate").status_code) == ([], 401)


def test_nobody_gets_a_link_that_signs_in_as_the_owner(site, study):
    study.answer(site.owner, 1, value=5)
    [owner] = study.get("/raters")["items"]
    assert not owner["may_be_linked"]
    assert site.person("analyst").post(f"{study.api}/raters/{owner['id']}/link").status_code == 409
    site.owner.delete(study.api).raise_for_status()
    assert site.owner.get(study.api).status_code == 404
