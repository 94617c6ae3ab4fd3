"""The tutorial in docs/questions.md, click by click."""

import pytest
from playwright.sync_api import expect

from tests.fixtures.browser import Server
from tests.studies.axe import serious_faults

pytestmark = pytest.mark.slow


def test_an_analyst_answers_the_three_questions_and_saves_a_report(app_settings, page, tmp_path):
    def open_tab(name):
        assert serious_faults(page) == []
        page.get_by_role("navigation", name="This run").get_by_role("link", name=name).click()

    def width_on_a_phone(selector):
        desk = page.viewport_size
        page.set_viewport_size({"width": 390, "height": 800})
        width = page.locator(selector).first.bounding_box()["width"]
        page.set_viewport_size(desk)
        return width

    with Server(app_settings, "demo") as server:
        server.wait_for_jobs()
        page.goto(server.sign_in_link())
        page.goto(f"{server.url}/runs/1")
        expect(page.locator(".trend .badge.new")).to_have_count(1)

        open_tab("Segments")
        page.get_by_role("form", name="Early against late").get_by_role("button", name="Compare").click()
        differing = page.locator("tr.differs")
        expect(differing.first).to_contain_text("New Document:Custom")
        expect(differing.last).to_contain_text("Add Layer Mask")

        open_tab("Segments")
        success = page.get_by_role("form", name="With an operation against without")
        success.get_by_role("combobox").fill("Publish")
        success.get_by_role("button", name="Compare").click()
        expect(differing).to_have_count(1)
        differing.locator("td.num a").first.click()
        expect(page.locator(".example .window").first).to_contain_text("Flatten Image")
        page.go_back()

        open_tab("Over time")
        page.get_by_role("link", name="By a user’s nth session").click()
        expect(page.locator("tr", has_text="Add Layer Mask")).to_contain_text("rising")
        open_tab("Flow")
        expect(page.locator(".flow path")).to_have_count(18)
        assert width_on_a_phone(".transitions td") > 170
        open_tab("User groups")
        expect(page.get_by_text("Users fall into 3 groups")).to_be_visible()
        open_tab("Segments")
        page.get_by_role("form", name="Early against late").get_by_role("button", name="Mine inside").click()
        expect(page.get_by_text("Run 2")).to_contain_text("first 3 sessions")

        page.goto(f"{server.url}/runs/1/report")
        with page.expect_download() as download:
            page.get_by_role("button", name="Download the report").click()
        download.value.save_as(tmp_path / "report.html")

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("heading", name="with Publish against without Publish")).to_be_visible()
    expect(page.get_by_role("heading", name="Study:")).to_have_count(0)  # Its ratings are simulated.
    assert serious_faults(page) == []
    assert width_on_a_phone("td:has(.ops)") > 150
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as CSV").first.click()
    assert download.value.path().read_text().startswith("rank,name,operations")
