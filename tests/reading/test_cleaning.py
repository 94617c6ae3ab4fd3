import json

import pytest
from typer.testing import CliRunner

import taskmine.cli.commands.sessions  # noqa: F401 - registers the command
from taskmine.cli.app import app
from taskmine.errors import InputError
from taskmine.log import Log
from taskmine.recipe import Recipe, escape
from tests.fixtures.app import small_log_csv

LOG = Log.from_sessions([["/item/1", "a[0]", "why?", "x=1"], ["/item/2"], ["whys"]])


@pytest.mark.parametrize(
    ("recipe", "sessions"),
    [
        (Recipe(drop=["/item/*", "a[0]"]), [["why?", "x=1"], ["whys"]]),
        (Recipe(drop=[escape("why?"), "?=?"]), [["/item/1", "a[0]"], ["/item/2"], ["whys"]]),
        (
            Recipe(rename=["/item/*=item", "item=why?", "x=1=y"], drop="whys"),
            [["why?", "a[0]", "why?", "y"], ["why?"]],
        ),
        (Recipe(rename="/item/*=item", drop="item"), [["a[0]", "why?", "x=1"], ["whys"]]),
    ],
)
def test_rules(recipe, sessions):
    assert list(recipe.apply(LOG)) == list(Recipe.from_json(recipe.to_json()).apply(LOG)) == sessions


def test_a_pattern_with_many_stars_ends():
    assert len(Recipe(drop="*a" * 40 + "b").apply(Log.from_sessions([["a" * 900]]))) == 1


@pytest.mark.parametrize("text", ["", "[]", '{"hide": []}', '{"drop": [1]}', '{"rename": ["no sign"]}'])
def test_a_file_that_is_no_recipe_is_refused(text):
    with pytest.raises(InputError):
        Recipe.from_json(text)


def test_a_run_is_cleaned_step_by_step_and_the_command_line_follows_the_recipe(site, saved):
    def step(run_id, action, **body):
        return site.finish(site.owner.post(f"/api/v1/runs/{run_id}/{action}", json=body))["result"]["run_id"]

    def names(path):
        return {each["name"] for each in site.get(f"{path}/operations", limit=1000)["items"]}

    dataset_id = site.dataset()
    imported, first = names(f"/datasets/{dataset_id}"), site.run(dataset_id)
    hidden = step(first, "clean", patterns=["Tool *"])
    merged = step(hidden, "clean", operations=["Move", "Nudge"], new_name="x=*")
    assert names(f"/runs/{merged}") == {"Crop", "Image Size", "Open", "Undo", "Edit Text", "New Text", "x=*"}
    assert names(f"/datasets/{dataset_id}") == names(f"/runs/{first}") == imported

    recipe = site.owner.get(f"/runs/{merged}/recipe.json")
    command = [
        "sessions",
        str(saved(small_log_csv())),
        "--recipe",
        str(saved(recipe.text, "r.json")),
        "--json",
    ]
    printed = json.loads(CliRunner().invoke(app, [*command, "--drop", "Undo"]).stdout)
    assert {name for each in printed["sessions"] for name in each["operations"]} == names(
        f"/runs/{merged}"
    ) - {"Undo"}

    assert step(merged, "undo", rename=recipe.json()["rename"]) == hidden
    for body in ({"patterns": ["*"]}, {"operations": ["Nudge"]}, {"patterns": ["Z*"]}, {}):
        assert site.owner.post(f"/api/v1/runs/{merged}/clean", json=body).status_code == 422
    assert site.get("/runs")["total"] == 3
