from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select, text, update
from sqlalchemy.exc import IntegrityError, SQLAlchemyError

from taskmine.accounts.service import add_person
from taskmine.cli.database import open_database
from taskmine.store import sqlite
from taskmine.store.database import open_session
from taskmine.store.outages import DISK_FULL, OUT_OF_REACH, outage
from taskmine.store.tables.accounts import Credential, Person
from taskmine.store.tables.jobs import Job
from tests.fixtures.app import settings_for
from tests.jobs import handlers


def test_writers_on_two_engines_lose_no_update(site):
    handlers.enqueue(site, handlers.succeed)
    engines = [site.engine, open_database(site.settings)]

    def add_one(number):
        with open_session(engines[number % 2]) as db:
            db.execute(update(Job).values(attempts=Job.attempts + 1))
            db.commit()

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(add_one, range(120)))
    assert handlers.job_row(site, 1).attempts == 120


def test_a_failed_or_abandoned_write_lets_the_next_one_in(site):
    with site.db() as db, pytest.raises(IntegrityError):
        db.add(Credential(person_id=404, kind="token", digest="x"))
        db.commit()
    with site.db() as db:
        add_person(db, "Never committed", "rater")
    with site.db() as db:
        add_person(db, "Kept", "rater")
        db.commit()
        assert db.scalars(select(Person.name)).all() == ["Kept"]


def test_any_text_and_any_json_can_be_stored(site):
    payload = {"text": "a\0b\ud800", "endless": float("inf")}
    job_id = handlers.enqueue(site, handlers.succeed, **payload)
    with site.db() as db:
        add_person(db, "a\0b", "rater")
        assert db.scalar(select(func.max(Person.name))) == "a␀b"
        assert db.get(Job, job_id).payload == payload


def test_a_wrong_statement_is_not_taken_for_an_outage(site):
    with site.db() as db, pytest.raises(SQLAlchemyError) as caught:
        db.execute(text("SELECT nothing FROM people"))
    assert outage(caught.value) is None


@pytest.mark.parametrize("same_process", [True, False])
def test_a_writer_that_never_ends_gives_others_an_error_not_an_endless_wait(
    tmp_path, monkeypatch, same_process
):
    first = open_database(settings_for(tmp_path))
    second = first if same_process else open_database(settings_for(tmp_path))
    monkeypatch.setattr(sqlite, "PATIENCE_SECONDS", 0.05)
    with open_session(first) as stuck, open_session(second) as db:
        add_person(stuck, "Stuck", "rater")
        with pytest.raises(SQLAlchemyError) as caught:
            add_person(db, "Waiting", "rater")
        assert outage(caught.value) == OUT_OF_REACH
        db.rollback()
        stuck.commit()
        assert add_person(db, "Waiting", "rater").id == 2


def test_a_full_file_is_told_apart(tmp_path):
    with open_session(open_database(settings_for(tmp_path))) as db:
        db.execute(text("PRAGMA max_page_count = 1"))
        with pytest.raises(SQLAlchemyError) as caught:
            add_person(db, "x" * 100_000, "rater")
    assert outage(caught.value) == DISK_FULL
