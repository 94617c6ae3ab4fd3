import pytest
from playwright.sync_api import expect


def awkward_log():
    """An unusual operation column, an old encoding, dates that could go either way, and one bad row."""
    lines = ["user;was;time"]
    for user in range(30):
        steps = ["Öffnen", f"/item/{user}", "Scroll", "Crop", "Save"]
        lines += [
            f"u{user};{name};01/02/2026 10:{minute:02}"
            for name, minute in zip(steps, (0, 1, 2, 22, 23), strict=True)
        ]
    return "\n".join([*lines, "u1;Blur;never"]).encode("cp1252")


@pytest.mark.slow
def test_from_an_awkward_file_to_a_cleaned_run(page, server, saved):
    page.goto(server.sign_in_link())
    page.goto(f"{server.url}/import")
    page.locator("input[type=file]").set_input_files(saved(awkward_log()))
    preview = page.get_by_role("region", name="Preview")
    for question, field, answer in [
        ("is not UTF-8 text", "encoding", "cp1252"),
        ("no column with a usual name", "operation", "was"),
        ("day or the month first", "dates", "day_first"),
    ]:
        expect(preview).to_contain_text(question)
        page.locator(f".asked select[name={field}]").select_option(answer)
    sessions = preview.locator(".stats .value").first
    expect(sessions).to_have_text("30")
    page.get_by_label("Idle gap").fill("10m")
    expect(sessions).to_have_text("60")
    page.reload()
    expect(sessions).to_have_text("60")
    expect(preview).to_contain_text("Öffnen")

    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("150 of 151 rows kept")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the rejected rows").click()
    assert "unreadable time" in download.value.path().read_text()
    page.get_by_label("Merge them").check()
    page.get_by_role("button", name="Mine with the ticked changes").click()

    page.get_by_role("link", name="Clean").click()
    page.get_by_role("checkbox", name="Crop").check()
    page.get_by_label("Search, or a pattern").fill("S*")
    expect(page.get_by_text("Everything that matches S*: 2 operations")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Crop")).to_be_checked()
    page.get_by_label("New name").fill("Edit")
    page.keyboard.press("Enter")
    page.wait_for_url("**/runs/2")
    page.get_by_role("link", name="Clean").click()
    recipe = page.get_by_role("region", name="Recipe")
    expect(recipe).to_contain_text("Merge S* Crop as Edit")
    server.wait_for_jobs()
    assert [each["name"] for each in server.get("/runs/2/operations")["items"]] == [
        "Edit",
        "/item/:id",
        "Öffnen",
    ]
    recipe.get_by_role("button", name="Undo").last.click()
    page.wait_for_url("**/runs/1")
