"""`rsmap qgis`."""

from pathlib import Path

import click


@click.group()
def qgis() -> None:
    """Work with QGIS."""


@qgis.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
def install(folder: Path | None) -> None:
    """Add "Classify scene" to the Processing toolbox of QGIS.

    FOLDER is a QGIS profile's folder (Settings > User Profiles > Open Active Profile Folder). By default it is that of
    the profile that QGIS starts with. Run this again after upgrading or moving rsmap.
    """
    from rsmap.outputs.qgis.install import default_profile, install_plugin

    target = install_plugin(folder or default_profile())
    click.echo(f"Installed in {target}\nRestart QGIS, then open Processing > Toolbox > rsmap > Classify scene.")
