"""An archive of scenes, mapped on a schedule. Only `workshop`, `pool` and `fetch` import torch."""

from rsmap.archive.call import Call
from rsmap.archive.run import Log, preview_archive, run_archive
from rsmap.archive.state import Record, State, read_state

__all__ = ["Call", "Log", "Record", "State", "preview_archive", "read_state", "run_archive"]
