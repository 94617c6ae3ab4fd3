"""Cleaning, by page and by REST."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response
from pydantic import Field

from taskmine.mining.methods import DEFAULT_METHOD
from taskmine.recipe import MAX_RULE_LENGTH, MAX_RULES, Recipe
from taskmine.runs import cleaning
from taskmine.store.database import fetch
from taskmine.store.tables.runs import Run
from taskmine.web.downloads import download
from taskmine.web.jobs import accepted
from taskmine.web.paging import Offset, Paging
from taskmine.web.routing import Db, WholeForm, api_router, page_router, redirect
from taskmine.web.schemas import Body, JobReply
from taskmine.web.templating import link, render

pages = page_router()
api = api_router("runs")

_MOST_PINNED = 200
_CHOICES_ON_A_PAGE = 15

Pattern = Annotated[str, Field(max_length=MAX_RULE_LENGTH)]


class CleaningStep(Body):
    operations: list[str] = Field([], max_length=MAX_RULES, description="Exact names, as the run has them.")
    patterns: list[Pattern] = Field([], max_length=100, description="With * and ?, such as /item/*.")
    new_name: str | None = Field(None, description="Merge them under this name. Without it, they are hidden.")


@pages.get("/runs/{run_id}/clean")
def clean_page(
    request: Request,
    db: Db,
    run_id: int,
    operation: Annotated[list[str], Query(default_factory=list, max_length=_MOST_PINNED)],
    chosen: Annotated[list[str], Query(default_factory=list, max_length=_MOST_PINNED)],
    search: Annotated[str, Query(max_length=MAX_RULE_LENGTH)] = "",
    method: str = "",
    offset: Offset = 0,
) -> Response:
    run, search = fetch(db, Run, run_id), search.strip()
    pinned, others = cleaning.list_choices(
        run, search, operation + chosen, Paging(offset, _CHOICES_ON_A_PAGE)
    )
    return render(
        request,
        "runs/clean.html",
        run=run,
        pinned=pinned,
        others=others,
        chosen=chosen,
        offered=operation,
        search=search,
        matches=len(cleaning.matching(run, search)) if cleaning.is_pattern(search) else 0,
        rules=cleaning.rules_of(run),
        hints=cleaning.open_hints(run),
        method=method,
    )


@pages.post("/runs/{run_id}/clean")
def clean_button(
    request: Request,
    db: Db,
    run_id: int,
    form: WholeForm,
    action: Annotated[Literal["hide", "rename", "add", "undo"], Form()],
    method: str = "",
) -> Response:
    def values(name: str) -> list[str]:
        # Browsers send every line break as CR LF.
        return [text.replace("\r\n", "\n") for text in form.getlist(name) if isinstance(text, str)]

    run = fetch(db, Run, run_id)
    if action in ("hide", "rename"):
        new_name = None if action == "hide" else "".join(values("new_name"))
        again = cleaning.clean(
            db, run, values("chosen"), Recipe(drop=tuple(values("pattern"))).drop, new_name
        )
    else:
        rules = Recipe(**{kind: tuple(values(kind)) for kind in run.recipe})
        again = (cleaning.add_rules if action == "add" else cleaning.undo_rules)(db, run, rules)
    is_mined = method in ("cohesion", run.options["method"]) and method != DEFAULT_METHOD
    return redirect(request, link(f"/runs/{again.id}", method=method if is_mined else None))


@pages.get("/runs/{run_id}/recipe.json")
def download_recipe(db: Db, run_id: int) -> Response:
    recipe = Recipe(**fetch(db, Run, run_id).recipe)
    return download(recipe.to_json(), f"run-{run_id}-recipe.json", "application/json")


@api.get("/runs/{run_id}/recipe")
def get_recipe(db: Db, run_id: int) -> Recipe:
    """Saved as a file, this is what the command line's --recipe takes."""
    return Recipe(**fetch(db, Run, run_id).recipe)


@api.post("/runs/{run_id}/clean", status_code=202, response_model=JobReply)
def clean_run(response: Response, db: Db, run_id: int, body: CleaningStep) -> object:
    """Hide, rename or merge operations, and mine again. The job's result holds the new run's id."""
    run = fetch(db, Run, run_id)
    return accepted(response, cleaning.clean(db, run, body.operations, body.patterns, body.new_name).job)


@api.post("/runs/{run_id}/undo", status_code=202, response_model=JobReply)
def undo_cleaning(response: Response, db: Db, run_id: int, body: Recipe) -> object:
    """Take these rules out of the recipe. If a run already has what is left, the job is that run's."""
    return accepted(response, cleaning.undo_rules(db, fetch(db, Run, run_id), body).job)
