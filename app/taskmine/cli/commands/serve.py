"""`taskmine serve`, `demo` and `login`"""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from taskmine.cli.app import command
from taskmine.cli.terminal import say
from taskmine.mining import MiningOptions
from taskmine.reading import ReadingOptions

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="The port. Unset: 8000, or any that is free.")
]
NoBrowser = Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")]


@command
def demo(host: Host = "127.0.0.1", port: Port = None, no_browser: NoBrowser = False) -> None:
    """Open the app on a synthetic photo-editor log, with a study to rate."""

    def prepare(db: "Session") -> str:
        from taskmine.server.demo import set_up_demo

        return set_up_demo(db)

    _start(host, port, prepare, browser=not no_browser)


@command
def serve(
    logs: Annotated[
        list[Path] | None, typer.Argument(metavar="[LOG]...", help="Logs to import and mine.")
    ] = None,
    host: Host = "127.0.0.1",
    port: Port = None,
    no_browser: NoBrowser = False,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Leave jobs to `taskmine worker`.")] = False,
    *,
    reading: ReadingOptions,
    mining: MiningOptions,
) -> None:
    """Run the web app. Logs given are imported and mined once per content and options."""

    def prepare(db: "Session") -> str:
        from taskmine.server.intake import take_in

        return take_in(db, logs, reading, mining) if logs else "/datasets"

    _start(host, port, prepare, browser=not no_browser, worker=not no_worker)


@command
def login() -> None:
    """Print a fresh sign-in link for the owner. It works once, within an hour."""
    from taskmine.accounts.service import owner, sign_in_path
    from taskmine.cli.database import opened_database
    from taskmine.settings import load_settings
    from taskmine.store.database import open_session

    settings = load_settings()
    with opened_database(settings) as engine, open_session(engine) as db:
        path = sign_in_path(db, owner(db), "login")
        db.commit()
    last_served = settings.home / "address"
    address = settings.public_url or (
        last_served.read_text() if last_served.exists() else "http://127.0.0.1:8000"
    )
    print(str(address).rstrip("/") + path)


def _start(
    host: str, port: int | None, prepare: Callable[["Session"], str], *, browser: bool, worker: bool = True
) -> None:
    import webbrowser
    from contextlib import nullcontext
    from threading import Thread

    from taskmine.accounts.service import owner, sign_in_path
    from taskmine.cli.database import opened_database, run_as_service
    from taskmine.jobs.worker import Worker
    from taskmine.server import serve as server
    from taskmine.settings import load_settings
    from taskmine.store.database import open_session

    run_as_service()
    settings = load_settings()
    listener = server.listen(host, port)
    address = server.address_of(listener, settings)
    with (
        opened_database(settings) as engine,
        Worker(engine, settings).in_background() if worker else nullcontext(),
    ):
        with suppress(OSError):  # A full disk must not keep people from reading.
            (settings.home / "address").write_text(address)
        # Output that is not a terminal ends up in a log, where a secret does not belong.
        on_terminal, link = sys.stderr.isatty(), ""
        with open_session(engine) as db:
            page, person = prepare(db), owner(db)
            if on_terminal or browser:
                link = f"{address}{sign_in_path(db, person, 'login')}?then={page}"
            db.commit()
        say(f"Taskmine is at {address}, and keeps its data in {settings.place}. Ctrl-C stops it.")
        say(f"Sign in: {link}" if on_terminal else "To sign in, run: taskmine login")
        if browser:
            Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.serve(engine, settings, listener, host)
