"""The simulated users: who works when, and how likely each session is to hold each task."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from taskmine.demo.tasks import EARLY_SESSIONS, GROUPS, PlantedTask

DAYS = 26 * 7
RELEASE_DAY = 16 * 7  # Version 8.1 ships, and with it the new task.
SESSIONS_PER_USER = 14
OWN_GROUP_FACTOR = 2.6
OTHER_GROUP_FACTOR = 0.2


@dataclass(frozen=True)
class Visits:
    """One entry per session, in order of time."""

    user: NDArray[np.int64]
    group: NDArray[np.int64]
    day: NDArray[np.float64]
    early: NDArray[np.bool_]
    published: NDArray[np.bool_]
    attributes: pl.DataFrame

    def rate_of(self, task: PlantedTask) -> NDArray[np.float64]:
        rate = task.rate * np.where(self.early, task.early, 1) * np.where(self.published, task.published, 1)
        if task.group:
            rate *= np.where(self.group == GROUPS.index(task.group), OWN_GROUP_FACTOR, OTHER_GROUP_FACTOR)
        if task.trend == "new":
            rate *= np.interp(self.day, [RELEASE_DAY, RELEASE_DAY + 21], [0, 3])
        if task.trend == "fading":
            rate *= np.interp(self.day, [28, DAYS - 28], [2, 0.05])
        return rate


def draw_visits(sessions: int, random: np.random.Generator) -> Visits:
    users = max(1, sessions // SESSIONS_PER_USER)
    # People keep joining and leaving, so that "a user's first sessions" is not just "January".
    arrival = random.uniform(-70, DAYS - 7, users)
    first_day, last_day = np.maximum(arrival, 0), np.minimum(arrival + 77, DAYS)
    activity = random.lognormal(0, 0.5, users) * (last_day - first_day)
    user = random.choice(users, sessions, p=activity / activity.sum())
    day = np.floor(random.uniform(first_day[user], last_day[user])) + random.uniform(7, 22, sessions) / 24
    by_time = np.argsort(day)
    user, day = user[by_time], day[by_time]

    def per_user(values: list[str], shares: list[float]) -> pl.Series:
        return pl.Series(values).gather(random.choice(len(values), users, p=shares)[user])

    nth = pl.DataFrame({"user": user}).select(pl.int_range(pl.len()).over("user")).to_series()
    return Visits(
        user=user,
        group=random.integers(len(GROUPS), size=users)[user],
        day=day,
        early=nth.to_numpy() < EARLY_SESSIONS,
        published=random.random(sessions) < random.beta(3, 9, users)[user],
        attributes=pl.DataFrame(
            {
                "plan": per_user(["Free", "Pro", "Team"], [0.5, 0.35, 0.15]),
                "platform": per_user(["Windows", "macOS"], [0.58, 0.42]),
                "version": pl.Series(["8.0", "8.1"]).gather((day >= RELEASE_DAY).astype(np.int64)),
            }
        ),
    )
