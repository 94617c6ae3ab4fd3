"""Looking for anything half made."""

from collections.abc import Iterator

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benchmarks.server.team import Team
from taskmine.store.database import open_session
from taskmine.store.tables.base import Base, Staged
from taskmine.store.tables.datasets import LogBlock, LogStrip, StoredLog
from taskmine.store.tables.jobs import ACTIVE, Job

STAGED = [mapper.class_ for mapper in Base.registry.mappers if issubclass(mapper.class_, Staged)]


class Audit:
    """Every dataset and run comes from one file, so each must equal the first that was made undisturbed."""

    def __init__(self, team: Team, dataset: int, run: int) -> None:
        self.team = team
        self.blocks = self._blocks(dataset)
        self.patterns = {method: self._patterns(run, method) for method in ("tasks", "cohesion")}
        self.seen: set[object] = {
            *range(dataset + 1),
            *((n, m) for n in range(run + 1) for m in self.patterns),
        }
        self.partial: list[str] = []

    def look(self) -> None:
        """Check all that has come into sight since the last look."""
        for dataset in self._new(each["id"] for each in self.team.get("/datasets", limit=1000)["items"]):
            if self._blocks(dataset) != self.blocks:
                self.partial.append(f"dataset {dataset}")
        for run in self.team.get("/runs", limit=1000)["items"]:
            methods = [ranking["method"] for ranking in run["rankings"]]
            if run["status"] == "done" and set(methods) != set(self.patterns):
                self.partial.append(f"run {run['id']}")
            for _, method in self._new((run["id"], method) for method in methods):
                if self._patterns(run["id"], method) != self.patterns[method]:
                    self.partial.append(f"{method} of run {run['id']}")

    def _new(self, things: Iterator) -> list:
        new = [each for each in things if each not in self.seen]
        self.seen.update(new)
        return new

    def _blocks(self, dataset: int) -> list[int]:
        query = select(LogBlock.sessions, LogBlock.events).join(StoredLog).filter_by(dataset_id=dataset)
        strips = select(LogStrip.name, LogStrip.steps).join(StoredLog).filter_by(dataset_id=dataset)
        queries = query.order_by(LogBlock.number), strips.order_by(LogStrip.name, LogStrip.number)
        with open_session(self.team.engine) as db:
            return [hash(tuple(row)) for each in queries for row in db.execute(each)]

    def _patterns(self, run: int, method: str) -> list[tuple]:
        items = self.team.get(f"/runs/{run}/patterns", method=method, limit=1000)["items"]
        return [(each["rank"], each["operations"], each["support"]) for each in items]


def is_storing(db: Session) -> bool:
    """Whether a job is between its first write and the flip that shows the result."""
    live = select(Job.lease).where(Job.status == "running")
    return any(
        db.scalar(select(table.staged_by).where(table.staged_by.in_(live)).limit(1)) for table in STAGED
    )


def is_tidy(team: Team) -> bool:
    """Whether every job has ended, and nothing hidden is left."""
    counts = [Job.status.in_(ACTIVE), *(table.staged_by.is_not(None) for table in STAGED)]
    with open_session(team.engine) as db:
        return not any(db.scalar(select(func.count()).where(each)) for each in counts)
