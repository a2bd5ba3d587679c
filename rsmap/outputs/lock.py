"""One run at a time in a folder."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from rsmap.errors import OutputError

PRIVATE = ".rsmap"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create `folder` and hold it. The system frees the lock of a process that dies, so none is ever stale."""
    lock, holder = FileLock(folder / PRIVATE / "lock", timeout=0), folder / PRIVATE / "holder"
    try:
        holder.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        who = holder.read_text() if holder.exists() else ""
        raise OutputError(
            f"{folder} is in use by another run of rsmap{who and f' ({who})'}; wait for it, or choose another folder"
        ) from None
    except OSError as cause:
        raise OutputError(f"cannot write to {folder}: {cause.strerror}; choose another folder with -o") from cause
    try:
        with suppress(OSError):  # on a full disk, a result that is up to date can still be reported
            holder.write_text(f"process {os.getpid()} on {socket.gethostname()}, since {datetime.now():%F %T}")
        yield
    finally:
        lock.release()
