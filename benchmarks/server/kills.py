"""Kill the server, the worker or a job's process at random moments of imports, runs and rating."""

import random
import time
from collections import Counter
from contextlib import suppress
from itertools import count

import psutil
from sqlalchemy import select

from benchmarks.server.audit import Audit, is_storing, is_tidy
from benchmarks.server.raters import NO_ANSWER, Panel
from benchmarks.server.team import DATABASES, Team, arguments, print_columns, running_team, write_log
from taskmine.store.database import open_session
from taskmine.store.tables.jobs import Job
from tests.fixtures.browser import until

VICTIMS = ("server", "worker", "job's process")


class Chaos:
    def __init__(self, team: Team, seed: int) -> None:
        self.team, self.random = team, random.Random(seed)
        self.file = team.scratch / "log.csv"
        write_log(self.file, 10_000)
        self.dataset = team.done(team.upload(self.file))["dataset_id"]
        self.budgets = count(1_000)  # Another budget makes another run, with the same result.
        self.audit = Audit(team, self.dataset, team.done(self._start_run())["run_id"])
        self.jobs: list[int] = []
        self.dead_leases: set[str | None] = set()
        self.moments: Counter[str] = Counter()

    def strike(self, victim: str) -> None:
        """Half of the kills come while a result is being written, which a plain lottery would seldom hit."""
        aims = self.random.random() < 0.5
        delay = self.random.uniform(0, 0.03 if aims else 1.0)
        with open_session(self.team.engine) as db:
            while not (job := self._job_under_way()) or (aims and not is_storing(db)):
                time.sleep(0.01)
            time.sleep(delay)
            self.moments[job.title.split()[0]] += 1
            self._kill(victim)
            self.moments["storing"] += is_storing(db)
        self._restart(victim)
        self.audit.look()

    def _job_under_way(self) -> Job | None:
        """The job that the live worker has, after seeing to it that there will be one."""
        with open_session(self.team.engine) as db:
            running = select(Job).where(Job.status == "running").order_by(Job.lease_until.desc())
            job = next((each for each in db.scalars(running) if each.lease not in self.dead_leases), None)
            if not job and not db.scalar(select(Job.id).filter_by(status="queued")):
                started = self.team.upload(self.file) if self.random.random() < 0.5 else self._start_run()
                self.jobs.append(started["id"])
        return job

    def _start_run(self) -> dict:
        return self.team.post("/runs", dataset_id=self.dataset, options={"budget": next(self.budgets)})

    def _kill(self, victim: str) -> None:
        if victim == "job's process":
            for process in psutil.Process(self.team.worker.pid).children():
                with suppress(psutil.NoSuchProcess):
                    if "spawn_main" in " ".join(process.cmdline()):
                        process.kill()
        else:
            process = self.team.server.process if victim == "server" else self.team.worker
            process.kill()
            process.wait()

    def _restart(self, victim: str) -> None:
        if victim == "server":
            self.team.server.__enter__()
        elif victim == "worker":
            with open_session(self.team.engine) as db:
                self.dead_leases.update(db.scalars(select(Job.lease)))
            self.team.start_worker()


def survive_kills(database: str, kills: int, seed: int) -> dict[str, object]:
    with running_team(database) as team:
        chaos, panel = Chaos(team, seed), Panel(team, 4)
        victims = [VICTIMS[number % len(VICTIMS)] for number in range(kills)]
        chaos.random.shuffle(victims)
        with panel.rating(pause=0.15, check_first=True):
            for victim in victims:
                chaos.strike(victim)
        until(lambda: is_tidy(team), 600)
        chaos.audit.look()
        jobs = [team.get(f"/jobs/{job}") for job in chaos.jobs]
        imported = sum(job["status"] == "done" and "Importing" in job["title"] for job in jobs)
        return {
            "Kills": kills,
            "during an import": chaos.moments["Importing"],
            "during a run": chaos.moments["Mining"],
            "with a result half written": chaos.moments["storing"],
            "Ratings acknowledged": panel.acknowledged,
            "Ratings lost": panel.count_lost(),
            "Error replies": sum(number for error, number in panel.errors.items() if error != NO_ANSWER),
            "Jobs": len(jobs),
            "done": sum(job["status"] == "done" for job in jobs),
            "failed after five deaths": sum("died" in (job["error"] or "") for job in jobs),
            "Partial datasets or runs seen": len(chaos.audit.partial),
            "Datasets missing or doubled": abs(team.get("/datasets")["total"] - chaos.dataset - imported),
        }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    print_columns(
        {each: survive_kills(each, given.kills, given.seed) for each in given.database or DATABASES}
    )
