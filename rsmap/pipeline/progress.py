"""How far a run has come, and how long each stage took."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

Progress = Callable[[str, int, int], None]
"""Takes the name of a stage, the work done and the work in all. It may be called from any thread.

An exception that it raises stops the run.
"""


@dataclass(frozen=True)
class Stages:
    progress: Progress | None = None
    seconds: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def stage(self, name: str, total: int = 1) -> Iterator[Callable[[int], None]]:
        """Time a stage. Yields a function that takes each further amount of work done."""
        start, done = time.perf_counter(), 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            if self.progress:
                self.progress(name, done, total)

        advance(0)
        yield advance
        if done < total:
            advance(total - done)
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - start, 3)
