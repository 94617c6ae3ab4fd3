from playwright.sync_api import expect

from tests.fixtures.app import small_log_csv
from tests.fixtures.browser import Server


def test_from_upload_to_rating_and_through_a_restart(page, app_settings, tmp_path):
    (tmp_path / "editor.csv").write_text(small_log_csv())
    server = Server(app_settings)
    with server:
        page.goto(server.sign_in_link())
        page.get_by_role("link", name="Import a log").click()
        page.locator("input[type=file]").set_input_files(tmp_path / "editor.csv")
        page.get_by_role("button", name="Import").click()
        page.get_by_role("button", name="Find tasks").click()
        expect(page.get_by_text("2 tasks explain")).to_be_visible()
        server.wait_for_jobs()
        expect(page.get_by_role("progressbar")).to_have_count(0)

        page.get_by_role("navigation", name="This run").get_by_role("link", name="Cohesion").click()
        page.get_by_role("link", name="Support").click()
        page.wait_for_url("**sort=support**")
        page.locator("a.ops").first.click()
        expect(page.locator(".example")).to_have_count(20)
        openings = page.get_by_label("window opens").evaluate_all("bars => bars.map(bar => bar.offsetLeft)")
        assert len(set(openings)) == 1
        folds = page.locator(".fold").count()
        page.locator(".fold").first.click()
        expect(page.locator(".fold")).to_have_count(folds - 1)

        page.keyboard.press("4")
        expect(page.get_by_text("Mean 4.0")).to_be_visible()
        page.get_by_label("Reason").fill("Seen in 2 of 3 demos")
        page.get_by_label("Name").fill("Write a caption")
        page.keyboard.press("Enter")
        expect(page.get_by_role("heading", name="Write a caption")).to_be_visible()

    page.get_by_label("Surely not").check()
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")

    with server:
        page.goto(page.url)
        expect(page.get_by_label("4 Likely")).to_be_checked()
        expect(page.get_by_label("Reason")).to_have_value("Seen in 2 of 3 demos")

        page.set_viewport_size({"width": 320, "height": 800})
        page.get_by_role("link", name="Cohesion").click()
        page.get_by_role("searchbox").fill("caption")
        page.keyboard.press("Enter")
        page.wait_for_url("**search=caption**")
        expect(page.get_by_text("Rated 4.0")).to_be_visible()
        page.get_by_role("navigation", name="This run").get_by_role("link", name="Tasks").click()
        page.get_by_role("link", name="Image Size").first.click()
        expect(page.get_by_role("button", name="Merge")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 320
