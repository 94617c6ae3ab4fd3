from datetime import timedelta

import pytest
from sqlalchemy import select, update

from taskmine.accounts import service
from taskmine.store.tables.accounts import Credential
from taskmine.store.tables.base import now
from tests.fixtures.app import Site, settings_for


def login_path(site):
    with site.db() as db:
        path = service.sign_in_path(db, service.owner(db), "login")
        db.commit()
    return path


def invite(site, role):
    return site.owner.post("/api/v1/people", json={"name": role.title(), "role": role}).json()["link"]


def role_of(browser):
    return browser.get("/api/v1/me").json().get("role")


def let_time_pass(site, **span):
    with site.db() as db:
        for row in db.scalars(select(Credential).where(Credential.expires_at.is_not(None))).all():
            row.expires_at -= timedelta(**span)
        db.commit()


def test_the_bare_address_explains_how_to_get_in(site):
    reply = site.client().get("/")
    assert reply.status_code == 401
    assert "taskmine login" in reply.text


def test_a_login_link_works_once_and_becomes_a_guarded_cookie(site):
    path, browser = login_path(site), site.client()
    site.client().head(path)
    reply = browser.get(path, follow_redirects=False)
    assert {"httponly", "samesite=lax"} <= set(reply.headers["set-cookie"].lower().split("; "))
    assert role_of(browser) == "owner"
    again = site.client().get(path)
    assert again.status_code == 401
    assert "has been used" in again.text


def test_the_cookie_is_secure_behind_tls(tmp_path):
    site = Site(settings_for(tmp_path, public_url="https://tasks.example.com"))
    link = invite(site, "analyst")
    assert link.startswith("https://tasks.example.com/signin/")
    assert "Secure" in site.client().get(link, follow_redirects=False).headers["set-cookie"]


def test_links_and_cookies_expire_but_a_raters_link_lasts(site):
    login, analysts, raters = login_path(site), invite(site, "analyst"), invite(site, "rater")
    browser = site.client()
    browser.get(analysts)
    let_time_pass(site, hours=2)
    assert site.client().get(login).status_code == 401
    assert site.client().get(analysts).status_code == 200
    let_time_pass(site, days=14)
    assert site.client().get(analysts).status_code == 401
    assert role_of(browser) == "analyst"
    let_time_pass(site, days=90)
    assert role_of(browser) is None
    browser.get(raters)
    assert role_of(browser) == "rater"


@pytest.mark.parametrize("then", ["//example.com", "https://example.com", "/\\example.com", "/a\r\nX: y", ""])
def test_a_link_leads_only_to_our_own_pages(site, then):
    reply = site.client().get(login_path(site), params={"then": then}, follow_redirects=False)
    assert reply.headers["location"] == "/"


def test_signing_out_ends_the_cookie_on_the_server(site):
    browser, thief = site.client(), site.client()
    browser.get(login_path(site))
    thief.cookies.update(browser.cookies)
    assert role_of(thief) == "owner"
    browser.post("/signout")
    assert role_of(thief) is None


def test_an_owner_who_opens_somebodys_link_is_asked_first(site):
    browser, link = site.client(), invite(site, "rater")
    browser.get(login_path(site))
    assert "This link is for Rater" in browser.get(link).text
    assert role_of(browser) == "owner"
    browser.post(link)
    assert role_of(browser) == "rater"


def test_secrets_are_stored_hashed_and_each_works_only_as_what_it_is(site):
    browser, link = site.client(), invite(site, "analyst")
    browser.get(link)
    token = browser.post("/api/v1/tokens", json={"label": "Script"}).json()["secret"]
    invitation, [cookie] = link.rpartition("/")[2], browser.cookies.values()
    with site.db() as db:
        stored = db.execute(select(Credential.__table__)).all()
    assert len(stored) == 3
    assert not any(secret in str(stored) for secret in (token, invitation, cookie))
    for wrong in (invitation, cookie, service.digest(token)):
        assert role_of(site.client(wrong)) is None
    assert site.client().get(f"/signin/{token}").status_code == 401


def test_there_is_no_default_token(tmp_path):
    site = Site(settings_for(tmp_path, owner_token=None))
    for header in ("Bearer", "Bearer None", "Bearer **********", "Basic YWRtaW46YWRtaW4="):
        assert site.client().get("/api/v1/me", headers={"Authorization": header}).status_code == 401


def test_expired_secrets_are_cleared_away(site):
    login_path(site)
    with site.db() as db:
        db.execute(update(Credential).values(expires_at=now()))
        db.commit()
        site.work()
        assert db.scalars(select(Credential)).all() == []
