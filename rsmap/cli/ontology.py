"""`rsmap ontology`: list, show, check and start ontologies."""

from pathlib import Path

import click

from rsmap.errors import OutputError
from rsmap.ontology import Ontology, bundled_ontologies, load_ontology, ontology_of_names
from rsmap.ontology.writing import starter, to_yaml


@click.group()
def ontology() -> None:
    """List, show, check and start ontologies: the classes of a map, and the words that describe them."""


@ontology.command("list")
def list_bundled() -> None:
    """List the bundled ontologies."""
    for name in bundled_ontologies():
        one = load_ontology(name)
        click.echo(f"{name:10} {len(one.classes):3} classes  {_imagery(one):16} {one.description}")


@ontology.command()
@click.argument("spec", metavar="NAME|FILE")
@click.option("--classes", metavar="A,B,C", multiple=True, help="Show only these classes, by code or name.")
@click.option("--yaml", "as_yaml", is_flag=True, help="Print all of it as YAML, to save and edit.")
def show(spec: str, classes: tuple[str, ...], as_yaml: bool) -> None:
    """Show the classes of an ontology.

    \b
      rsmap ontology show landcover
      rsmap ontology show landcover --yaml > mine.yaml
    """
    one = load_ontology(spec, classes)
    if as_yaml:
        click.echo(to_yaml(one).encode(), nl=False)
        return
    patch = f", patch {one.patch}" if one.patch else ""
    click.echo(f"{one.name}: {len(one.classes)} classes, {_imagery(one)}, {one.detail} detail{patch}")
    width = max(map(len, one.names))
    for land in one.classes:
        swatch = click.style(land.colour, fg=(*bytes.fromhex(land.colour[1:]),), reverse=True)
        notes = "; ".join(filter(None, ["unobserved" * land.unobserved, ", ".join(land.synonyms)]))
        click.echo(f"{land.code:5}  {swatch}  {land.name:{width}}  {notes}".rstrip())


@ontology.command()
@click.argument("specs", metavar="NAME|FILE...", nargs=-1, required=True)
def check(specs: tuple[str, ...]) -> None:
    """Validate ontologies, and point out wording that is likely to map badly."""
    from rsmap.ontology.advice import advise

    for spec in specs:
        one = load_ontology(spec)
        click.echo(f"{spec} is valid: {len(one.classes)} classes")
        for hint in advise(one):
            click.echo(f"  hint: {hint}")


@ontology.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    default="ontology.yaml",
    show_default=True,
    help="The file to write, or - to print it.",
)
def new(names: tuple[str, ...], output: Path) -> None:
    """Write a starter file with these classes.

    \b
      rsmap ontology new water forest "rice paddy" village -o delta.yaml
    """
    to_screen = str(output) == "-"
    listed = names[0] if len(names) == 1 else [name.strip(", ") for name in names]
    text = starter(ontology_of_names(listed, "custom" if to_screen else output.stem).subset()).encode()
    if to_screen:
        click.echo(text, nl=False)
        return
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with output.open("xb") as file:
            file.write(text)
    except FileExistsError as cause:
        raise OutputError(f"{cause.filename} exists; choose another file with -o") from cause
    click.echo(f"Wrote {output}. Add descriptions, then map with --ontology {output}")


def _imagery(one: Ontology) -> str:
    return "{:g} to {:g} m".format(*one.pixel_size) if one.pixel_size else "any pixel size"
