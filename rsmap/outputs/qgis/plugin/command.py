"""Running the rsmap command from inside QGIS."""

from __future__ import annotations

import json
import os
import re
import subprocess
import threading
from pathlib import Path

from qgis.core import QgsProcessingException, QgsProcessingFeedback

# QGIS points these at its own Python, GDAL and PROJ, which are not those of rsmap's environment.
QGIS_VARIABLES = ("PYTHONHOME", "PYTHONPATH", "GDAL_DATA", "GDAL_DRIVER_PATH", "PROJ_DATA", "PROJ_LIB")


def run_rsmap(arguments: list[str], feedback: QgsProcessingFeedback) -> None:
    """Pass the command's lines and progress to `feedback`, and stop the command if the user cancels."""
    command = json.loads(Path(__file__).with_name("command.json").read_bytes())
    environment = {name: value for name, value in os.environ.items() if name not in QGIS_VARIABLES}
    try:
        process = subprocess.Popen(
            [*command, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env={**environment, "PYTHONIOENCODING": "utf-8", "PYTHONUNBUFFERED": "1"},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except OSError as cause:
        raise QgsProcessingException(f"cannot start {command[0]}; run rsmap qgis install again") from cause
    threading.Thread(target=_stop_on_cancel, args=(process, feedback), daemon=True).start()
    last = "rsmap stopped without a message"
    with process:
        for line in filter(None, map(str.rstrip, process.stdout or ())):
            last = line
            feedback.pushConsoleInfo(line)
            if progress := re.fullmatch(r"\D+ (\d+)%", line):
                feedback.setProgress(int(progress[1]))
    if process.returncode and not feedback.isCanceled():
        raise QgsProcessingException(last)


def _stop_on_cancel(process: subprocess.Popen[str], feedback: QgsProcessingFeedback) -> None:
    while True:
        try:
            process.wait(0.2)
            return
        except subprocess.TimeoutExpired:
            if feedback.isCanceled():
                process.terminate()
