import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.fixtures.app import CROP, TEXT, settings_for, small_log_csv
from tests.fixtures.browser import Server
from tests.studies.axe import serious_faults

pytestmark = pytest.mark.slow

PHONE = {
    "viewport": {"width": 360, "height": 640},
    "has_touch": True,
    "is_mobile": True,
    "color_scheme": "dark",
}


@pytest.fixture(scope="module")
def mined(new_database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (log := folder / "editor.csv").write_text(small_log_csv())
    with Server(settings_for(folder / "home", new_database()), "serve", log) as server:
        server.wait_for_jobs()
        yield server


@pytest.fixture
def visitor(browser):
    contexts = []

    def arrive(link, **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.goto(link)
        return page

    yield arrive
    for context in contexts:
        context.close()


@pytest.fixture
def path(mined):
    """A new study's address."""
    job = mined.owner.post("/api/v1/studies", json={"run_id": 1, "k": 2, "controls": 3}).json()
    mined.wait_for_jobs()
    return mined.get(f"/jobs/{job['id']}")["result"]["page"]


@pytest.fixture
def link(mined, path):
    return mined.owner.post(f"/api/v1{path}/raters", json={"names": ["A"]}).json()[0]["link"]


def at_group(page, position):
    expect(page.get_by_role("heading", level=1)).to_contain_text(f"Group {position} of")
    expect(page.locator("#seen")).not_to_be_empty()


def value_of(page):
    names = set(page.locator(".subject .op").all_inner_texts())
    return 5 if names <= set(CROP) or names <= set(TEXT) else 1


def test_two_raters_from_invitation_to_results(mined, page, visitor):
    page.goto(mined.sign_in_link())
    page.goto(f"{mined.url}/runs/1")
    page.get_by_role("link", name="Start a study").click()
    page.get_by_label("From the top of each").fill("2")
    page.get_by_label("Random controls").fill("3")
    page.get_by_label("Instructions").fill("Think of your own work.")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"up to \d patterns"))
    page.get_by_role("button", name="Open the study").click()
    page.get_by_label("Names, one to a line").fill("Keyboard")
    page.get_by_role("button", name="Make links").click()
    page.get_by_role("button", name="Make a shared link").click()
    path = urlsplit(page.url).path
    size = mined.get(path)["patterns"]

    laptop = visitor(page.get_by_label("Link for Keyboard").first.input_value())
    expect(laptop.get_by_text("Think of your own work.")).to_be_visible()
    laptop.get_by_role("link", name="Start").press("Enter")
    for position in range(1, size + 1):
        at_group(laptop, position)
        laptop.keyboard.type(f"3{value_of(laptop)}")
        laptop.keyboard.press("Tab")
        laptop.keyboard.type("Task 2b\nSeen 4 times\n" if value_of(laptop) == 5 else "\n\n")
    expect(laptop.get_by_role("heading", name="Thank you!")).to_be_visible()

    phone = visitor(page.get_by_label("Shared link").input_value(), **PHONE)
    phone.get_by_label("Your name").fill("Phone")
    phone.get_by_role("button", name="Start").dblclick()
    for position in range(1, size + 1):
        at_group(phone, position)
        assert phone.evaluate("document.documentElement.scrollWidth") <= 360
        phone.get_by_role("radio").nth(value_of(phone) - 1).tap()
        phone.get_by_role("button", name=re.compile("Next|Finish")).tap()
    expect(phone.get_by_role("heading", name="Thank you!")).to_be_visible()

    page.reload()
    expect(page.locator("#raters tbody tr")).to_contain_text([f"{size}\u00a0of\u00a0{size}"] * 2)
    page.get_by_role("link", name="Results", exact=True).click()
    expect(page.locator(".stats .value")).to_have_text(["2", f"{size} of {size}", re.compile(r"\d"), "1.00"])
    expect(page.get_by_text("Too few ratings to tell a difference from chance")).to_be_visible()
    expect(page.locator("svg.boxes")).to_have_count(3)
    page.get_by_role("button", name="Task 2b").first.click()
    expect(page.locator(".task-name").first).to_have_text("Task 2b")
    assert {each["reason"] for each in mined.get(f"{path}/ratings")["items"]} == {"", "Seen 4 times"}


def test_a_failed_save_is_visible_and_loses_nothing(mined, path, link, visitor):
    page = visitor(link)
    page.get_by_role("link", name="Start").click()
    at_group(page, 1)
    page.context.set_offline(True)
    page.keyboard.press("4")
    page.get_by_label("Why this rating?").fill("A long thought")
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#state")).to_contain_text("Not saved")
    expect(page.get_by_role("alert")).to_contain_text("nothing was saved")
    context, address = page.context, page.url
    page.close()

    context.set_offline(False)
    page = context.new_page()
    page.goto(address)
    expect(page.get_by_label("Why this rating?")).to_have_value("A long thought")
    assert mined.get(f"{path}/ratings")["total"] == 0
    page.get_by_role("button", name="Next").dblclick()
    at_group(page, 2)
    [rating] = mined.get(f"{path}/ratings")["items"]
    assert (rating["value"], rating["reason"]) == (4, "A long thought")
    assert page.evaluate("localStorage.length") == 0


def test_a_rating_given_before_the_scripts_arrive_is_saved(mined, path, link, visitor):
    page, held = visitor(link), []
    page.route("**/htmx.min.js*", lambda route: held.append(route))
    page.goto(f"{mined.url}{path}/rate/1", wait_until="commit")
    page.get_by_role("radio").nth(3).click()
    held[0].continue_()
    expect(page.locator("#state")).to_have_text("Saved")
    assert [each["value"] for each in mined.get(f"{path}/ratings")["items"]] == [4]


def test_keys_skip_and_go_back_and_sessions_are_counted_as_they_are_seen(mined, path, link, visitor):
    page = visitor(link, viewport={"width": 1200, "height": 360})
    page.get_by_role("link", name="Start").click()
    at_group(page, 1)
    expect(page.locator("#seen")).to_contain_text(re.compile(r"Seen \d of"))
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_contain_text("Choose 1 to 5")
    page.keyboard.type("2s")
    at_group(page, 2)
    assert mined.get(f"{path}/raters")["items"][0]["skipped"] == 1

    questions = page.request.get(f"{mined.url}/api/v1{path}/questions").json()["items"]
    [crop] = [each["position"] for each in questions if each["operations"] == CROP]
    page.keyboard.press("b")
    at_group(page, 1)
    page.set_viewport_size({"width": 1200, "height": 3000})
    page.goto(f"{mined.url}{path}/rate/{crop}")
    page.get_by_role("button", name="Show more sessions").press("Enter")
    expect(page.locator("#seen")).to_have_text("Sessions seen: 20")
    expect(page.locator("#sessions li").nth(10)).to_be_focused()
    steps = page.locator("#sessions .op").count()
    page.locator("#sessions .fold").first.click()
    expect(page.locator("#sessions .op").nth(steps)).to_be_visible()
    page.keyboard.press("5")
    expect(page.locator("#state")).to_have_text("Saved")
    assert [each["sessions_seen"] for each in mined.get(f"{path}/ratings")["items"]] == [20]


def test_axe_finds_no_serious_fault(mined, path, link, visitor):
    size = mined.get(path)["patterns"]
    rows = [
        f"R{rater},{n},{1 + (n + rater // 2) % 5},Words" for rater in range(3) for n in range(1, size + 1)
    ]
    ratings = "\n".join(["rater,pattern,rating,description", *rows])
    mined.owner.post(f"/api/v1{path}/ratings", files={"file": ("r.csv", ratings)}).raise_for_status()
    shared = mined.owner.post(f"/api/v1{path}/shared-link").json()["link"]
    for device, digit in (({}, "4"), (PHONE, "2")):
        assert serious_faults(visitor(shared, **device)) == []
        rater = visitor(link, **device)
        assert serious_faults(rater) == []
        rater.goto(f"{mined.url}{path}/rate/2")
        rater.keyboard.press(digit)
        expect(rater.locator("#state")).to_have_text("Saved")
        assert serious_faults(rater) == []

        analyst = visitor(mined.sign_in_link(), **device)
        for address in ("/studies", "/runs/1/studies/new", path, f"{path}/results", f"{path}/patterns/1"):
            analyst.goto(mined.url + address)
            assert serious_faults(analyst) == [], address
