"""`rsmap fetch`."""

import click

from rsmap.cli.options import GroupedCommand, settings_options
from rsmap.settings import Settings


@click.command(cls=GroupedCommand)
@settings_options("model")
def fetch(settings: Settings) -> None:
    """Download the model and its tokenizer. Everything else that rsmap needs comes with it.

    \b
    For a machine with no network, fetch into a folder, copy the folder, and name it there too:
      HF_HOME=models rsmap fetch
      HF_HOME=models HF_HUB_OFFLINE=1 rsmap batch scenes -o maps
    """
    from huggingface_hub.constants import HF_HOME

    from rsmap.archive.fetch import fetch_model

    checkpoint = fetch_model(settings.model)
    click.echo(f"{settings.model} loads from {checkpoint}")
    if checkpoint.is_relative_to(HF_HOME):
        click.echo(f"For another machine, copy {HF_HOME} there and set HF_HOME to the copy.")
