from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session


def test_a_database_that_is_lost_after_the_reply_does_not_break_the_call(site, monkeypatch):
    class Lost(Session):
        def close(self):
            super().close()
            raise OperationalError("ROLLBACK", None, ConnectionError("The server has gone."))

    monkeypatch.setattr("taskmine.web.routing.open_session", Lost)
    assert site.get("/datasets")["items"] == []
