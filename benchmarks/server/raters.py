"""Simulated raters who remember what the server acknowledged, and check that it is still there."""

import json
import random
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from threading import Event
from typing import Any

import httpx2

from benchmarks.server.team import Team

NO_ANSWER = "no answer"


class Rater:
    def __init__(self, team: Team, link: str, patterns: int, seed: int) -> None:
        self.cookie = httpx2.get(link, timeout=120).headers["set-cookie"].partition(";")[0]
        # The plainest client, since it shares the cores with what it measures.
        self.connection = HTTPConnection(team.server.url.removeprefix("http://"), timeout=120)
        self.patterns, self.random = patterns, random.Random(seed)
        # By position: the last answer that was acknowledged, and later ones whose fate is unknown.
        self.possible: dict[int, list[tuple[int | None, str]]] = {}
        self.sent = self.acknowledged = self.lost = 0
        self.errors: Counter[str] = Counter()
        self.seconds: list[float] = []

    def rate(self, *, check_first: bool) -> None:
        """`check_first` reads an earlier answer back before it is replaced."""
        position = 1 + self.sent % self.patterns
        if check_first and not self.check(position):
            return
        self.sent += 1
        value, reason = self.random.randint(1, 5), f"Answer {self.sent}. " + "So it seems. " * 20
        self.possible.setdefault(position, [(None, "")]).append((value, reason.strip()))
        start = time.perf_counter()
        if self._ask("PUT", position, {"value": value, "reason": reason}):
            self.seconds.append(time.perf_counter() - start)
            self.acknowledged += 1
            del self.possible[position][:-1]

    def check(self, position: int) -> bool:
        if stored := self._ask("GET", position):
            self.lost += (stored["value"], stored["reason"]) not in self.possible.get(position, [(None, "")])
        return bool(stored)

    def _ask(self, method: str, position: int, body: Any = None) -> Any:
        headers = {"Cookie": self.cookie, "Content-Type": "application/json"}
        try:
            content = body and json.dumps(body).encode()
            self.connection.request(method, f"/api/v1/studies/1/questions/{position}", content, headers)
            reply = self.connection.getresponse()
            answer = json.load(reply)
        except (OSError, HTTPException):
            self.connection.close()
            self.errors[NO_ANSWER] += 1
            return None
        if reply.status == 200:
            return answer
        self.errors[f"{reply.status} {answer['error']['message']}"] += 1
        return None


class Panel:
    def __init__(self, team: Team, size: int) -> None:
        self.team = team
        patterns = team.get("/studies/1")["patterns"]
        invitations = team.post("/studies/1/raters", names=[f"Rater {number}" for number in range(size)])
        self.raters = [Rater(team, each["link"], patterns, seed) for seed, each in enumerate(invitations)]

    @contextmanager
    def rating(self, pause: float, *, check_first: bool = False) -> Iterator[list[float]]:
        """All rate at once, with random pauses of this mean. Yields a list that gathers their timings."""
        stop, seconds = Event(), []

        def keep_rating(rater: Rater) -> None:
            rater.seconds = seconds
            while not stop.wait(rater.random.uniform(0, 2 * pause)):
                rater.rate(check_first=check_first)
            rater.connection.close()  # Before the server drops it as idle.

        with ThreadPoolExecutor(len(self.raters)) as pool:
            results = pool.map(keep_rating, self.raters)
            try:
                yield seconds
            finally:
                stop.set()
            list(results)

    @property
    def acknowledged(self) -> int:
        return sum(rater.acknowledged for rater in self.raters)

    @property
    def errors(self) -> Counter[str]:
        return sum((rater.errors for rater in self.raters), Counter())

    def count_lost(self) -> int:
        """Acknowledged ratings that were ever found missing, after one last look at them all."""
        for rater in self.raters:
            assert all(rater.check(position) for position in rater.possible)
            rater.connection.close()
        return sum(rater.lost for rater in self.raters)
