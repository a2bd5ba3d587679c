"""The `rsmap` command. Each command is the function of its own name in the file of its own name."""

import gc
import importlib
import signal
from typing import Any

import click

from rsmap.errors import RsmapError, UsageError

# The summaries stand here so that `rsmap --help` imports no command.
COMMANDS = {
    "classify": "Map one scene.",
    "inspect": "Say how a scene will be read, and why.",
    "batch": "Map what is new in an archive.",
    "status": "List an archive's done, failed and pending scenes.",
    "fit": "Learn a profile from scenes or chips.",
    "evaluate": "Score a map against reference data, or a method on chips.",
    "ontology": "List, show, check and start ontologies.",
    "fetch": "Download what a machine with no network will need.",
    "qgis": "Install the QGIS plugin.",
}


class Failure(click.ClickException):
    """One line on standard error, and status 1."""

    def __init__(self, error: Exception) -> None:
        super().__init__(" ".join(str(error).split()))


class WrongCall(Failure):
    exit_code = 2


class Commands(click.Group):
    """Imports a command only when it is called, and turns errors into exit statuses."""

    interrupted = False

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as the program. Tests call `main` instead."""
        # Importing torch makes a million objects that stay; searching them for cycles costs a second or more.
        gc.set_threshold(200_000)
        try:
            return super().__call__(*args, **kwargs)
        finally:
            gc.freeze()
            if self.interrupted:
                # Locks are released by now. Ending by the signal does not wait for the chunks in progress.
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                signal.raise_signal(signal.SIGINT)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(importlib.import_module(f"rsmap.cli.{cmd_name}"), cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            self.interrupted = True
            raise
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has gone
        except (RsmapError, OSError) as error:
            raise (WrongCall if isinstance(error, UsageError) else Failure)(error) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rsmap")
def main() -> None:
    """Land-cover maps from GeoTIFF scenes, with no training.

    \b
    Exit status: 0 done, 1 failed, 2 wrong call, 3 done but some scenes failed.
    """
