import pytest
from playwright.sync_api import expect


def invite(site, role="analyst"):
    reply = site.owner.post("/api/v1/people", json={"name": role.title(), "role": role})
    assert reply.status_code == 201
    return reply.json()["person"]["id"], reply.json()["link"]


def new_token(client, **body):
    return client.post("/api/v1/tokens", json={"label": "Script", **body})


def is_in(client):
    return client.get("/api/v1/me").status_code == 200


def test_revoking_ends_the_link_the_cookie_and_the_tokens_for_good(site):
    person, link = invite(site)
    browser = site.client()
    browser.get(link)
    script = site.client(new_token(browser).json()["secret"])
    assert is_in(browser) and is_in(script)
    assert site.owner.delete(f"/api/v1/people/{person}").status_code == 204
    assert site.get("/people")["items"][-1]["revoked_at"]
    assert not is_in(browser) and not is_in(script)
    assert new_token(site.owner, person_id=person).status_code == 409

    fresh = site.owner.post(f"/api/v1/people/{person}/link").json()["link"]
    assert site.client().get(fresh).status_code == 200
    assert site.client().get(link).status_code == 401
    assert not is_in(browser) and not is_in(script)


def test_a_new_link_replaces_the_old(site):
    person, link = invite(site)
    site.owner.post(f"/api/v1/people/{person}/link")
    assert site.client().get(link).status_code == 401


@pytest.mark.parametrize("body", [{"name": "A", "role": "owner"}, {"name": " ", "role": "rater"}])
def test_nobody_is_invited_as_owner_or_without_a_name(site, body):
    assert site.owner.post("/api/v1/people", json=body).status_code == 422
    assert site.owner.post("/people", data=body).status_code == 422
    assert site.get("/people")["total"] == 1


def test_the_owner_cannot_be_revoked_or_given_a_lasting_link(site):
    owner = site.get("/me")["id"]
    assert site.owner.delete(f"/api/v1/people/{owner}").status_code == 409
    assert site.owner.post(f"/api/v1/people/{owner}/link").status_code == 409


def test_an_analyst_manages_only_their_own_tokens(site):
    owners = new_token(site.owner).json()
    analyst = site.person("analyst")
    own = new_token(analyst).json()
    listed = analyst.get("/api/v1/tokens")
    assert {token["person"]["role"] for token in listed.json()["items"]} == {"analyst"}
    assert own["secret"] not in listed.text
    assert new_token(analyst, person_id=owners["person"]["id"]).status_code == 403
    assert analyst.delete(f"/api/v1/tokens/{owners['id']}").status_code == 404
    assert analyst.delete(f"/api/v1/tokens/{own['id']}").status_code == 204
    assert is_in(site.client(owners["secret"]))
    assert not is_in(site.client(own["secret"]))


def test_the_owner_sees_and_revokes_anybodys_token(site):
    analyst = site.person("analyst")
    [token] = site.get("/tokens")["items"]
    site.owner.delete(f"/api/v1/tokens/{token['id']}")
    assert not is_in(analyst)


def test_inviting_and_revoking_in_a_browser(site, server, page):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(server.sign_in_link())
    page.get_by_role("link", name="People").click()
    page.get_by_label("Name").fill("Colleague")
    page.get_by_role("button", name="Make a link").click()
    link = page.get_by_label("Send this link to Colleague").input_value()
    assert site.client().get(link).status_code == 200
    page.reload()
    expect(page.get_by_role("row", name="Colleague")).to_have_count(1)
    assert link not in page.content()
    page.get_by_role("button", name="Revoke Colleague").click()
    expect(page.get_by_role("row", name="Colleague")).to_contain_text("revoked")
    assert site.client().get(link).status_code == 401

    page.get_by_role("link", name="API tokens").click()
    page.get_by_label("What it is for").fill("Nightly")
    page.get_by_role("button", name="Make a token").click()
    script = site.client(page.get_by_label("Your token for Nightly").input_value())
    assert is_in(script)
    page.get_by_role("button", name="Revoke Nightly").click()
    expect(page.get_by_text("There are no tokens yet.")).to_be_visible()
    assert not is_in(script)
