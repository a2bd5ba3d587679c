"""Keeping the worker busy, trying again what may pass, and finding out which scene crashed it."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rsmap.archive.agenda import Task
from rsmap.archive.answers import Fault
from rsmap.archive.worker import CrashError, Worker

PAUSES = (1.0, 5.0)
"""Seconds before each further attempt at a scene that could not be read. Other scenes go on meanwhile."""
POLL_SECONDS = 0.25


@dataclass(frozen=True)
class Attempt:
    task: Task
    failures: int = 0
    due: float = 0
    alone: bool = False


class Dispatcher:
    def __init__(self, worker: Worker) -> None:
        self._worker, self._lanes = worker, 0

    def answers(self, method: str, tasks: Sequence[Task]) -> Iterator[tuple[Task, Any]]:
        """The last word on each task, as they come."""
        fresh, again = deque(map(Attempt, tasks)), list[Attempt]()
        flying: dict[int, Attempt] = {}
        while fresh or again or flying:
            self._lanes = self._lanes or self._worker.ask("start")
            while attempt := self._next(fresh, again, flying):
                flying[self._worker.send(method, attempt.task)] = attempt
            for attempt, answer in self._landed(flying):
                kind = answer.kind if isinstance(answer, Fault) else None
                if kind == "crash" and not attempt.alone:
                    again.append(replace(attempt, alone=True))
                elif kind in ("unreadable", "out of reach") and attempt.failures < len(PAUSES):
                    due = time.monotonic() + PAUSES[attempt.failures]
                    again.append(replace(attempt, failures=attempt.failures + 1, due=due))
                else:
                    yield attempt.task, answer

    def _next(self, fresh: deque[Attempt], again: list[Attempt], flying: dict[int, Attempt]) -> Attempt | None:
        if len(flying) >= self._lanes or any(attempt.alone for attempt in flying.values()):
            return None
        for position, attempt in enumerate(again):
            if attempt.due <= time.monotonic():
                return None if attempt.alone and flying else again.pop(position)
        return fresh.popleft() if fresh else None

    def _landed(self, flying: dict[int, Attempt]) -> list[tuple[Attempt, Any]]:
        try:
            reply = self._worker.receive(POLL_SECONDS)
        except CrashError as crash:
            self._lanes = 0
            fault = Fault("crash", f"{crash}, also with no other scene at hand; check the file")
            return [(flying.pop(ticket), fault) for ticket in list(flying)]
        if reply is None:
            return []
        answer, self._lanes = reply.answer
        return [(flying.pop(reply.ticket), answer)]
