"""An ontology from a bundled name, a YAML file or a list of class names."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from rsmap.errors import OntologyError
from rsmap.ontology.names import spelling
from rsmap.ontology.schema import Ontology
from rsmap.paths import bundled
from rsmap.settings.faults import explain, suggest
from rsmap.settings.yaml_file import read_yaml


def bundled_ontologies() -> dict[str, Path]:
    """The files of the ontologies that ship with rsmap, by name."""
    return {path.stem: path for path in sorted(bundled("ontologies").glob("*.yaml"))}


def load_ontology(spec: str | Path, classes: Sequence[str] = ()) -> Ontology:
    """Load and validate an ontology. With `classes`, the result equals an ontology that never had the others."""
    return _whole(str(spec)).subset([str(one) for one in classes])


def ontology_of_names(names: str | list[str], name: str = "custom") -> Ontology:
    """Classes that have only a name, numbered from 1."""
    try:
        return Ontology.model_validate({"name": name, "classes": names})
    except ValidationError as failure:
        raise OntologyError(f"in the list of classes: {explain(failure, Ontology)[1]}") from failure


def _whole(spec: str) -> Ontology:
    shipped = bundled_ontologies()
    if spelling(spec) in shipped:
        return _read(shipped[spelling(spec)])
    if spec.lower().endswith((".yaml", ".yml", ".json")):
        return _read(Path(spec).expanduser())
    if "," in spec:
        return ontology_of_names(spec)
    if Path(spec).expanduser().is_file():
        return _read(Path(spec).expanduser())
    raise OntologyError(
        f"{spec!r} is not a bundled ontology, a YAML file or class names separated by commas; {suggest(spec, shipped)}"
    )


def _read(path: Path) -> Ontology:
    document = read_yaml(path, OntologyError)
    try:
        return Ontology.model_validate(document.content)
    except ValidationError as failure:
        place, message = explain(failure, Ontology)
        raise OntologyError(f"{document.locate(place)}: {message}") from failure
