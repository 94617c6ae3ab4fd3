"""The demo log as a file, and shortcuts for asking questions of it."""

from functools import cache

import numpy as np
import polars as pl

from taskmine.demo import TASKS, photo_editor_log

PLANTED = {task.name: list(task.operations) for task in TASKS}


@cache
def demo_csv(sessions=2000, seed=1):
    log = photo_editor_log(sessions, seed)
    session = np.repeat(np.arange(len(log)), log.lengths)
    events = pl.DataFrame(
        {
            "user": "person-" + log.users.gather(session),
            "session": "visit-" + log.session_ids.gather(session),
            "time": log.times // 1000,
            "event": pl.Series(log.operations).gather(log.events),
        }
    )
    return events.hstack(log.attributes[session]).write_csv()


def answered(site, path, **params):
    """Ask, let the job run if there is one, and ask again."""
    if site.owner.get(f"/api/v1{path}", params=params).status_code == 202:
        site.work()
    return site.get(path, **params)


def compared(site, run, **body):
    job = site.finish(site.owner.post(f"/api/v1/runs/{run}/comparisons", json=body))
    assert job["status"] == "done", job["error"]
    return site.get(f"/comparisons/{job['result']['insight_id']}")


def differing(reply):
    """The planted names of the tasks that differ, and on which side each is commoner."""
    name_of = {tuple(operations): name for name, operations in PLANTED.items()}
    rows = [row for row in reply["answer"]["tasks"] if row["differs"]]
    return {name_of[tuple(row["operations"])]: "a" if row["difference"] > 0 else "b" for row in rows}
