"""`rsmap status`."""

import json
from pathlib import Path

import click

from rsmap.errors import OutputError

SHOWN_PENDING = 20


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print every scene, as JSON.")
def status(folder: Path, as_json: bool) -> None:
    """Say which scenes of an archive are done, failed and pending. DIR is the output folder of `rsmap batch`.

    It may be called while a run goes on.
    """
    from rsmap.archive import read_state

    state = read_state(folder)
    if not state.facts:
        raise OutputError(f"no archive has been mapped into {folder}; give the folder that follows -o in rsmap batch")
    counts, records, last_run = state.counts(), state.records.values(), state.facts["last_run"]
    if as_json:
        scenes = [{"scene": r.folder, "source": r.source, "status": r.standing, "cause": r.cause} for r in records]
        click.echo(json.dumps({**counts, "last_run": last_run, "scenes": scenes}, indent=1))
        return
    click.echo(", ".join(f"{count:,} {name}" for name, count in counts.items()) + f"; last run began {last_run}")
    failed = [record for record in records if record.standing == "failed"]
    pending = sorted((record for record in records if record.standing == "pending"), key=lambda one: not one.cause)
    for record in failed + pending[:SHOWN_PENDING]:
        click.echo(f"{record.standing:8}{record.source}{record.cause and ': '}{record.cause}")
    if len(pending) > SHOWN_PENDING:
        click.echo(f"and {len(pending) - SHOWN_PENDING:,} more pending; --json lists them all")
