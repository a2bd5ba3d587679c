"""The vocabulary of things seen from above, and which of them lie outside an ontology."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, PositiveFloat, ValidationError, model_validator

from rsmap.errors import UsageError
from rsmap.ontology import Ontology
from rsmap.ontology.names import words
from rsmap.settings.faults import PlacedError, explain, suggest
from rsmap.settings.section import Section
from rsmap.settings.yaml_file import read_yaml

BUNDLED = Path(__file__).with_name("vocabulary.yaml")
MAX_ENTRIES = 2000


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given or ()


Phrases = Annotated[tuple[str, ...], BeforeValidator(_listed)]


def _gists(names: Iterable[str]) -> set[str]:
    return {"".join(words(name)) for name in names}


class Entry(Section):
    """One thing that a region may be."""

    name: str = Field(pattern=r"\w")
    synonyms: Phrases = ()
    within: Phrases = ()
    looks: Phrases = ()
    weight: PositiveFloat = 1.0
    dark: bool = False
    ordinary: bool = False

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class Vocabulary(Section):
    """Entries, each of which may lie within broader ones."""

    entries: tuple[Entry, ...] = Field(min_length=1, max_length=MAX_ENTRIES)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [entry.name for entry in self.entries]
        for position, entry in enumerate(self.entries):
            if entry.name in names[:position]:
                raise PlacedError(f"{entry.name!r} is listed twice; remove one", "entries", position)
            for broader in entry.within:
                if broader not in names:
                    message = f"within names {broader!r}, which is no entry; {suggest(broader, names)}"
                    raise PlacedError(message, "entries", position, "within")
        return self

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    def unlisted(self, ontology: Ontology) -> list[str]:
        """The names of the classes that match no entry, by name or by synonym."""
        listed = _gists(name for entry in self.entries for name in (entry.name, *entry.synonyms))
        return [land.name for land in ontology.classes if not listed & _gists((land.name, *land.synonyms))]

    def _closure(self, names: set[str], *, narrower: bool) -> set[str]:
        """These names with all that lie within them, or with all that they lie within."""
        links = [(entry.name, broader) for entry in self.entries for broader in entry.within]
        if narrower:
            links = [(broader, name) for name, broader in links]
        while more := {end for start, end in links if start in names} - names:
            names = names | more
        return names

    def split(self, ontology: Ontology, also: Iterable[str] = ()) -> tuple[list[Entry], list[Entry]]:
        """The entries outside the ontology, and those that it covers. One that it covers in part is in neither.

        `also` names entries that mean the same as a class, in other words.
        """
        names = _gists((*ontology.names, *also))
        synonyms = _gists(synonym for land in ontology.classes for synonym in land.synonyms)
        named = {entry.name for entry in self.entries if names & _gists((entry.name, *entry.synonyms))}
        # Synonyms are loose: housing that is also called "urban area" must not make factories known.
        alike = {entry.name for entry in self.entries if synonyms & _gists((entry.name, *entry.synonyms))}
        covered = self._closure(named, narrower=True) | {entry.name for entry in self.entries if entry.ordinary}
        touched = covered | self._closure(named | alike, narrower=False)
        return [e for e in self.entries if e.name not in touched], [e for e in self.entries if e.name in covered]


def load_vocabulary(path: str | None = None) -> Vocabulary:
    """The vocabulary in a YAML file, or the bundled one."""
    document = read_yaml(Path(path).expanduser() if path else BUNDLED, UsageError)
    try:
        return Vocabulary.model_validate(document.content)
    except ValidationError as failure:
        place, message = explain(failure, Vocabulary)
        raise UsageError(f"{document.locate(place)}: {message}") from failure
