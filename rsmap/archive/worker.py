"""The process that maps the scenes. A decoder that crashes takes down that process, and not the run."""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import Connection, wait
from typing import Any

from rsmap.archive.call import Call
from rsmap.errors import ArchiveError, RsmapError

START_METHOD = "spawn"  # a fork would inherit the lock, and the caller's threads in whatever state they are
GRACE_SECONDS = 20


class CrashError(ArchiveError):
    """The worker died."""


@dataclass(frozen=True)
class Reply:
    ticket: int
    answer: Any
    error: RsmapError | None = None


class Worker:
    """Calls methods of a `Workshop` in another process, which starts at the first call and after each crash."""

    def __init__(self, call: Call) -> None:
        self._call, self._tickets = call, count()
        self._process: Any = None

    def send(self, method: str, *arguments: Any) -> int:
        """Begin a call, and return the ticket that its reply will bear."""
        if self._process is None:
            context: Any = multiprocessing.get_context(START_METHOD)
            self._pipe, far_end = context.Pipe()
            process = context.Process(target=_serve, args=(self._call, far_end))
            process.start()
            self._process = process
            far_end.close()
        ticket = next(self._tickets)
        with suppress(ConnectionError):  # `receive` reports the crash
            self._pipe.send((ticket, method, arguments))
        return ticket

    def receive(self, timeout: float | None = None) -> Reply | None:
        """The next reply, if one comes in time. A fault of the run is raised."""
        if not wait([self._pipe, self._process.sentinel], timeout):
            return None
        try:
            reply: Reply | None = self._pipe.recv() if self._pipe.poll() else None
        except (EOFError, OSError):
            reply = None
        if reply is None:
            code = self.close()
            how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            hint = ", perhaps for lack of memory" if code == -9 else ""
            raise CrashError(f"the process that maps the scenes died ({how}{hint})")
        if reply.error:
            raise reply.error
        return reply

    def ask(self, method: str, *arguments: Any) -> Any:
        """Make a call while no other is under way, and return its answer."""
        self.send(method, *arguments)
        reply = self.receive()
        return reply and reply.answer

    def close(self) -> int:
        """Let the work reach a point where it can stop, end the process and return its exit code."""
        process, self._process = self._process, None
        if process is None:
            return 0
        try:
            with suppress(OSError):
                self._pipe.send(None)
            self._pipe.close()
            process.join(GRACE_SECONDS)
        finally:
            process.kill()
            process.join()
        return int(process.exitcode)


def _serve(call: Call, pipe: "Connection[Any, Any]") -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)  # these reach the whole group, and the run decides how to stop
    threading.Thread(target=_die_with_parent, daemon=True).start()
    from rsmap.archive.workshop import Workshop

    workshop, sending = Workshop(call), threading.Lock()

    def answer(ticket: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            reply = Reply(ticket, getattr(workshop, method)(*arguments))
        except RsmapError as error:
            reply = Reply(ticket, None, error)
        except Exception as error:
            reply = Reply(ticket, None, ArchiveError(f"the run cannot go on ({type(error).__name__}: {error})"))
        with sending, suppress(OSError):
            pipe.send(reply)

    threads: list[threading.Thread] = []
    with suppress(EOFError, OSError):
        while request := pipe.recv():
            threads = [*filter(threading.Thread.is_alive, threads), threading.Thread(target=answer, args=request)]
            threads[-1].start()
    workshop.close()
    for thread in threads:
        thread.join()
    os._exit(0)  # torch takes a second to wind down, with nothing to save


def _die_with_parent() -> None:
    """The lock is gone with the run's own process, so nothing may be written after it."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
