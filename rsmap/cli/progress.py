"""Progress on standard error: a bar on a terminal, and otherwise a plain line now and then."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

STEP = 10  # per cent between plain lines


@contextmanager
def show_progress(quiet: bool = False) -> Iterator[Callable[[str, int, int], None] | None]:
    if quiet:
        yield None
    elif sys.stderr.isatty():
        with _bar() as report:
            yield report
    else:
        yield _lines()


@contextmanager
def _bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress, TaskID

    with Progress(console=Console(stderr=True), transient=True) as bar:
        tasks: dict[str, TaskID] = {}

        def report(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bar.add_task(stage)
            bar.update(tasks[stage], completed=done, total=total)

        yield report


def _lines() -> Callable[[str, int, int], None]:
    last = ("", 0)

    def report(stage: str, done: int, total: int) -> None:
        nonlocal last
        percent = 100 * done // max(total, 1)
        if (stage, percent // STEP) != last and (total > 1 or not done):
            click.echo(f"{stage} {percent}%" if total > 1 else stage, err=True)
        last = stage, percent // STEP

    return report
