"""`rsmap batch`."""

import json
import signal
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from rsmap.cli.options import GroupedCommand, settings_options
from rsmap.cli.progress import show_progress
from rsmap.errors import ArchiveError, RsmapError
from rsmap.settings import Settings

LINES = {
    "start": "{to_map:,} to map, {done:,} done before",
    "due": "{scene}: {reason}",
    "pool": "drew a pool, which later runs keep",
    "mapped": "mapped {scene} in {seconds:.1f} s, novel regions: {regions}",
    "unchanged": "{scene} is up to date",
    "failed": "failed {source}: {cause}",
    "held": "held back {source}: {cause}",
    "end": "{done:,} done, {failed:,} failed, {pending:,} pending",
}
TROUBLES = ("failed", "held", "error")


class Logger:
    """A line for each event, and a bar over the scenes on a terminal."""

    def __init__(self, as_json: bool, quiet: bool, bar: Callable[[str, int, int], None] | None) -> None:
        self.as_json, self.quiet, self.bar = as_json, quiet, bar
        self.scenes, self.total = set[str](), 0

    def __call__(self, event: str, **fields: Any) -> None:
        self.total = fields.get("to_map", self.total)
        if "scene" in fields:
            self.scenes.add(fields["scene"])
        if self.bar and self.total:
            self.bar("scenes", len(self.scenes), self.total)
        if self.quiet and event not in TROUBLES:
            return
        if self.as_json:
            click.echo(json.dumps({"time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", "event": event, **fields}))
        elif event in LINES:
            click.echo(LINES[event].format(**fields), sys.stderr if event in TROUBLES else sys.stdout)


@click.command(cls=GroupedCommand)
@click.argument("archive")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), metavar="DIR", required=True,
              help="The folder for all results, which remembers what is done.")  # fmt: skip
@click.option("--pool", type=click.Choice(["scene", "archive"]), default="scene", show_default=True,
              help="Fit on each scene, or on one sample of the archive, which is kept.")  # fmt: skip
@click.option("--overwrite", is_flag=True, help="Map again the scenes that were mapped with other settings.")
@click.option("--retry-failed", is_flag=True, help="Try failed scenes again although they have not changed.")
@click.option("--dry-run", is_flag=True, help="Say what would be mapped and why, and write nothing.")
@click.option("--store-budget", type=click.FloatRange(min=0), default=20, show_default=True, metavar="GB",
              help="Disk space for the embeddings of finished scenes.")  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Log one JSON object a line.")
@click.option("-q", "--quiet", is_flag=True, help="Log only what goes wrong.")
@settings_options()
def batch(
    archive: str,
    output: Path,
    pool: str,
    overwrite: bool,
    retry_failed: bool,
    dry_run: bool,
    store_budget: float,
    as_json: bool,
    quiet: bool,
    settings: Settings,
) -> None:
    """Map what is new in an archive: a folder tree, a quoted glob, a list file, an s3:// prefix or a STAC catalog.

    \b
      rsmap batch /data/scenes -o /data/maps
      rsmap batch "scenes/2025/**/*.tif" -o maps --dry-run
      rsmap batch s3://imagery/coast -o maps --pool archive --json
    """
    from rsmap.archive import Call, preview_archive, run_archive

    call = Call(archive, output, settings, store_budget, pool == "archive", overwrite, retry_failed)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with show_progress(quiet or as_json or not (sys.stdout.isatty() and sys.stderr.isatty())) as bar:
        log = Logger(as_json, quiet, bar)
        try:
            if dry_run:
                state, reasons = preview_archive(call)
                for scene, reason in reasons.items():
                    log("due", scene=scene, source=state.records[scene].source, reason=reason)
            else:
                state = run_archive(call, log)
        except (RsmapError, OSError, KeyboardInterrupt) as error:
            stopped = ArchiveError("stopped by a signal; the same command resumes from what is done")
            failure = stopped if isinstance(error, KeyboardInterrupt) else error
            log("error", cause=str(failure))
            raise failure from None
        failed = [record for record in state.records.values() if record.standing == "failed"]
        for record in failed:
            if record.folder not in log.scenes:
                log("failed", scene=record.folder, source=record.source, cause=record.cause, earlier=True)
        log("end", **state.counts())
    if failed and not dry_run:
        click.get_current_context().exit(3)
