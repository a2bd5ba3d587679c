"""Which class of the map each value of the reference stands for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rsmap.errors import EvaluationError, UsageError
from rsmap.evaluation.metrics import Ints
from rsmap.ontology import Ontology
from rsmap.ontology.names import spelling
from rsmap.settings.yaml_file import read_yaml

IGNORE = "ignore"
CodeMapping = str | Path | Mapping[Any, Any] | None


@dataclass(frozen=True)
class Legend:
    """The classes that are scored: the ontology's, less those that the reference does not tell apart."""

    names: tuple[str, ...]
    parents: tuple[str | None, ...]
    of_class: Ints
    """The scored class of each class of the ontology."""
    of_value: dict[str, int]
    """The scored class of each reference value; -1 if it is ignored."""

    def merge(self, classes: Ints) -> Ints:
        """Class indices of the ontology as scored classes; -1 stays."""
        return np.append(self.of_class, -1)[classes]

    def describe(self) -> dict[str, str]:
        return {value: self.names[index] if index >= 0 else IGNORE for value, index in self.of_value.items()}


def read_mapping(mapping: CodeMapping) -> dict[str, list[str]]:
    """From a dict, a YAML file, or text such as `1=trees,2=shrubland+grassland,9=ignore`."""
    if isinstance(mapping, str) and "=" in mapping and not mapping.lower().endswith((".yaml", ".yml")):
        pairs = [pair.rpartition("=") for pair in mapping.split(",") if pair.strip()]
        if wrong := [target for value, _, target in pairs if not value.strip()]:
            raise UsageError(f"--mapping: {wrong[0]!r} is not VALUE=CLASS; join several classes with +")
        items: Iterable[tuple[Any, Any]] = [(value, target) for value, _, target in pairs]
    elif isinstance(mapping, str | Path):
        items = read_yaml(Path(mapping), UsageError).content.items()
    else:
        items = (mapping or {}).items()
    read: dict[str, list[str]] = {}
    for value, target in items:
        if _key(value) in read:
            raise UsageError(f"--mapping gives {value!r} twice; join several classes with +")
        read[_key(value)] = [str(one) for one in (target if isinstance(target, list | tuple) else [target or IGNORE])]
    return read


def match_legend(values: Iterable[str], mapping: dict[str, list[str]], ontology: Ontology, source: Path) -> Legend:
    """A value that the mapping does not list must be a code or a name of the ontology."""
    targets = {value: _classes(names, ontology) for value, names in mapping.items()}
    meant = {value: targets.get(_key(value), [ontology.find(value)]) for value in values}
    if unknown := [value for value, classes in meant.items() if None in classes]:
        listed = ", ".join(unknown[:12]) + (", ..." if len(unknown) > 12 else "")
        raise EvaluationError(
            f"{source} has labels that are no class of {ontology.name} ({listed}); "
            f"say what they are, as in --mapping '{unknown[0]}={ontology.names[0]}' or '{unknown[0]}={IGNORE}'"
        )
    group = np.arange(len(ontology.classes))
    for classes in filter(None, targets.values()):
        group[np.isin(group, group[classes])] = group[classes].min()
    of_class = np.unique(group, return_inverse=True)[1]
    members = [[ontology.classes[i] for i in np.flatnonzero(of_class == one)] for one in range(of_class.max() + 1)]
    return Legend(
        tuple(" + ".join(one.name for one in some) for some in members),
        tuple(some[0].parent for some in members),
        of_class,
        {value: int(of_class[classes[0]]) if classes else -1 for value, classes in meant.items()},
    )


def _classes(names: list[str], ontology: Ontology) -> list[Any]:
    if [spelling(name) for name in names] == [IGNORE] and ontology.find(IGNORE) is None:
        return []
    parts = (part for name in names for part in ([name] if ontology.find(name) is not None else name.split("+")))
    return [ontology.index(part.strip()) for part in parts]


def _key(value: object) -> str:
    text = str(value).strip()
    return text if text.startswith("-") else spelling(text)
