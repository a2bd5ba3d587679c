"""One run over an archive: list, compare, map what is new, and write the products."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from rsmap.archive.agenda import Agenda, Task, draw_agenda
from rsmap.archive.answers import Fault, Mapped, NeedsPool
from rsmap.archive.call import Call
from rsmap.archive.dispatch import Dispatcher
from rsmap.archive.entry import stamp_of
from rsmap.archive.listing import list_archive
from rsmap.archive.products import refuse_foreign_files, write_products
from rsmap.archive.state import State, read_state
from rsmap.archive.stores import keep_to_budget, remove_store, store_bytes
from rsmap.archive.worker import Worker
from rsmap.errors import ArchiveError, OutputError
from rsmap.outputs import differences, locked

Log = Callable[..., None]
"""Takes the name of an event, and its fields by keyword."""

POOL_SCENES = 32
MOST_HELD_IN_A_ROW = 3
PRODUCTS_SECONDS, PRODUCTS_SHARE = 10, 0.02
"""During a run the products are written no more often than this, and take at most this share of its time."""


def preview_archive(call: Call) -> tuple[State, dict[str, str]]:
    """The state that a run would start from, and why each pending scene is. Nothing is written or locked."""
    with closing(Worker(call)) as worker:
        agenda, _ = _prepare(call, read_state(call.output), worker)
    reasons = {record.folder: record.cause for record in agenda.records if record.standing == "pending"}
    state = State(call.output, {record.folder: record for record in agenda.records})
    return state, reasons | {task.record.folder: task.reason for task in agenda.tasks}


def run_archive(call: Call, log: Log) -> State:
    """Map what is new. A fault of the run is raised, and leaves pending what was not done."""
    call = replace(call, output=call.output.absolute())
    with locked(call.output), closing(Worker(call)) as worker:
        state = read_state(call.output)
        agenda, facts = _prepare(call, state, worker)
        run = Run(call, state, worker, log)
        removed = state.facts.get("removed", []) + [one for one in agenda.dropped if state.records[one].result]
        state.save(agenda.records, agenda.dropped, **facts, removed=removed, last_run=run.name)
        for folder in agenda.dropped:
            remove_store(call.output / folder)
        log("start", run=run.name, to_map=len(agenda.tasks), **state.counts())
        try:
            run.work(agenda.tasks)
        except BaseException:
            worker.close()
            with suppress(OutputError, OSError):  # the first fault is the one to report
                write_products(state)
            raise
        worker.close()
        keep_to_budget(state, call.store_budget_gb * 1e9)
        write_products(state)
    if run.held:
        raise ArchiveError(f"{_scenes(len(run.held))} could not be mapped for now: {run.held[-1]}")
    return state


def _prepare(call: Call, state: State, worker: Worker) -> tuple[Agenda, dict[str, Any]]:
    """The agenda, and what the state is to remember of the call. The worker starts only if something is new."""
    entries, signature = list_archive(call.archive, call.output), call.signature()
    if not state.facts:
        refuse_foreign_files(call.output)
    agenda = draw_agenda(entries, state, call, other_settings=False)
    if signature == state.facts.get("signature") and not agenda.tasks:
        return agenda, {}
    key = worker.ask("key")
    if changed := differences(state.facts.get("key", key), key):
        made = sum(bool(record.result) for record in state.records.values())
        if made and not call.overwrite:
            raise ArchiveError(
                f"{call.output} holds {_scenes(made)} mapped with other settings ({'; '.join(changed)}); "
                "give the same settings, or map them all again with --overwrite"
            )
        agenda = draw_agenda(entries, state, call, other_settings=True)
    return agenda, {"key": key, "signature": signature}


class Run:
    """Hands out the tasks and records what becomes of each."""

    def __init__(self, call: Call, state: State, worker: Worker, log: Log) -> None:
        self.name = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        self.held: list[str] = []
        """The causes that have left scenes pending."""
        self._call, self._state, self._worker, self._log = call, state, worker, log
        self._dispatcher, self._held_in_a_row = Dispatcher(worker), 0
        self._products_due = time.monotonic() + PRODUCTS_SECONDS

    def work(self, tasks: Sequence[Task]) -> None:
        while tasks:
            kinds: dict[str, list[tuple[Task, NeedsPool]]] = defaultdict(list)
            for task, answer in self._dispatcher.answers("map", tasks):
                if isinstance(answer, NeedsPool):
                    kinds[answer.kind].append((task, answer))
                else:
                    self._record(task, answer)
            tasks = [task for waiting in kinds.values() for task in self._draw_pool(waiting)]

    def _draw_pool(self, waiting: list[tuple[Task, NeedsPool]]) -> list[Task]:
        """Draw from a sample of scenes of one kind, and on all that bear examples. Returns those still to be mapped."""
        waiting.sort(key=lambda pair: stamp_of([self._call.settings.seed, pair[0].record.folder]))
        sample = [task for place, (task, need) in enumerate(waiting) if place < POOL_SCENES or need.has_examples]
        lost = set()
        # Each is encoded as a task of its own, so that a bad one fails alone.
        for task, fault in self._dispatcher.answers("encode", sample):
            if fault:
                self._record(task, fault)
                lost.add(task.record.folder)
        if sample := [task for task in sample if task.record.folder not in lost]:
            self._worker.ask("draw", sample)
            self._log("pool", scenes=[task.record.folder for task in sample])
        return [task for task, _ in waiting if task.record.folder not in lost]

    def _record(self, task: Task, answer: Mapped | Fault) -> None:
        record, state = task.record, self._state
        record = replace(record, store_bytes=store_bytes(state.folder / record.folder))
        scene = {"scene": record.folder, "source": record.source}
        settled = replace(record, stamp=task.entry.stamp)
        if isinstance(answer, Mapped):
            same = answer.up_to_date and record.result and record.result["created"] == answer.result["created"]
            result = record.result if same else answer.result | {"run": self.name}
            state.save([replace(settled, standing="done", cause="", overwrite=False, result=result, merged=False)])
            event = "unchanged" if answer.up_to_date else "mapped"
            self._log(event, **scene, seconds=answer.seconds, regions=answer.result["summary"]["regions"])
            self._held_in_a_row = 0
        elif answer.blames_scene and not task.entry.has_vanished():
            state.save([replace(settled, standing="failed", cause=answer.cause)])
            self._log("failed", **scene, cause=answer.cause)
        else:
            state.save([replace(record, cause=answer.cause)])
            self._log("held", **scene, cause=answer.cause)
            self.held.append(answer.cause)
            self._held_in_a_row += 1
            if self._held_in_a_row >= MOST_HELD_IN_A_ROW:
                raise ArchiveError(f"stopped with {_scenes(state.counts()['pending'])} pending: {answer.cause}")
        keep_to_budget(state, self._call.store_budget_gb * 1e9)
        if (start := time.monotonic()) > self._products_due:
            with suppress(OutputError):  # if it lasts, the end of the run reports it
                write_products(state)
            self._products_due = start + max(PRODUCTS_SECONDS, (time.monotonic() - start) / PRODUCTS_SHARE)


def _scenes(count: int) -> str:
    return f"{count:,} scene{'s' * (count != 1)}"
