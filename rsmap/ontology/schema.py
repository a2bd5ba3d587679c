"""What an ontology holds, and the rules that it must meet."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AliasChoices, BeforeValidator, Field, PositiveFloat, model_validator

from rsmap.errors import OntologyError
from rsmap.ontology.colours import fill_colours
from rsmap.ontology.names import NameIndex, is_cloud, spelling
from rsmap.settings.faults import PlacedError, suggest
from rsmap.settings.length import Length
from rsmap.settings.section import Section

MAX_CLASSES = 1000
MAX_CODE = 65535
MAX_PHRASES = 100
MAX_NAME = 200


def _tidy(text: str) -> str:
    if re.search(r"[\x00-\x08\x0e-\x1b\x7f\ud800-\udfff\ufffe\uffff]", text):
        raise ValueError(f"{text!r} holds a character that cannot be shown; remove it")
    return " ".join(unicodedata.normalize("NFC", text).split())


def _name(text: str) -> str:
    if not spelling(text) or len(text) > MAX_NAME:
        raise ValueError(f"give a name of 1 to {MAX_NAME} characters")
    return text


def _listed(given: Any) -> Any:
    items = given if isinstance(given, list | tuple) else [given]
    if len(items) > MAX_PHRASES:
        raise ValueError(f"{len(items)} entries pass the limit of {MAX_PHRASES}; keep the most telling ones")
    return [str(item) if isinstance(item, int) else item for item in items if item is not None and str(item).strip()]


def _colour(given: Any) -> str:
    from PIL import ImageColor

    if given is None:
        raise ValueError('no value; YAML reads # as a comment, so put quotes around it: "#0064c8"')
    text = f"rgb({','.join(map(str, given))})" if isinstance(given, list | tuple) else str(given).strip()
    try:
        return text and "#" + bytes(ImageColor.getrgb(re.sub(r"^(?=[0-9a-fA-F]{6}$)", "#", text))[:3]).hex()
    except ValueError:
        raise ValueError(f'{given!r} is no colour; write it as "#0064c8", or by a name such as teal') from None


def _code(code: int) -> int:
    if not 1 <= code <= MAX_CODE:
        raise ValueError(f"{code} cannot be used; 0 stands for nodata, so choose a code from 1 to {MAX_CODE}")
    return code


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


Text = Annotated[str, AfterValidator(_tidy)]
Name = Annotated[Text, AfterValidator(_name)]
Phrases = Annotated[tuple[Text, ...], BeforeValidator(_listed)]


class LandClass(Section):
    """One class of the legend, and the words that tell the model what it looks like."""

    name: Name
    code: Annotated[int, AfterValidator(_code)]
    colour: Annotated[str, BeforeValidator(_colour)] = Field("", validation_alias=AliasChoices("colour", "color"))
    synonyms: Phrases = ()
    descriptions: Phrases = ()
    context: Phrases = ()
    geometry: Phrases = ()
    signature: Phrases = ()
    parent: Text | None = None
    confusers: Phrases = ()
    unobserved: bool = False
    """It hides the ground, as cloud does, so its area belongs to no land cover."""

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        if isinstance(synonyms := given.get("synonyms"), str):
            given = given | {"synonyms": synonyms.split(",")}
        return {"unobserved": is_cloud(str(given.get("name")))} | given

    @property
    def fingerprint(self) -> str:
        """Stands for the name and wording, so that what was learnt of a class follows it into other ontologies."""
        return _digest(self.model_dump_json(exclude={"code", "colour", "confusers", "unobserved"}))


class Ontology(Section):
    """A legend. A class's position in `classes` is its index in every tensor; its code is what the rasters hold."""

    format_version: Literal[1] = 1
    name: Name
    description: Annotated[Text, BeforeValidator(lambda given: given or "")] = ""
    classes: tuple[LandClass, ...]
    ambiguity_groups: Annotated[tuple[Phrases, ...], BeforeValidator(lambda given: given or ())] = ()
    detail: Literal["fine", "patch"] = "fine"
    patch: Length | None = None
    pixel_size: tuple[PositiveFloat, PositiveFloat] | None = None
    """The finest and the coarsest imagery that the wording suits, in metres."""

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        given = dict(given)
        if isinstance(size := given.get("pixel_size"), str | list):
            sizes = [str(one).removesuffix("m") for one in (size.split(",") if isinstance(size, str) else size)]
            if len(sizes) not in (1, 2):
                raise PlacedError("pixel_size: give the finest and the coarsest in metres, as [10, 30]", "pixel_size")
            given["pixel_size"] = (sizes[0], sizes[-1])
        groups = given.get("ambiguity_groups")
        if isinstance(groups, str) or (isinstance(groups, list) and all(_is_one_name(group) for group in groups)):
            given["ambiguity_groups"] = [groups] if groups else []
        if isinstance(classes := given.get("classes"), str):
            classes = [name for name in classes.split(",") if name.strip()]
        if isinstance(classes, list):
            if len(classes) > MAX_CLASSES:
                raise PlacedError(f"{len(classes)} classes pass the limit of {MAX_CLASSES}; merge some", "classes")
            classes = [{"name": one} if isinstance(one, str) else one for one in classes]
            if all(isinstance(one, dict) and "code" not in one for one in classes):
                classes = [one | {"code": code} for code, one in enumerate(classes, 1)]
            given["classes"] = classes
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.classes:
            raise PlacedError("there are no classes; list at least one", "classes")
        if self.pixel_size and self.pixel_size[0] > self.pixel_size[1]:
            raise PlacedError("pixel_size: give the finest size first", "pixel_size")
        owners: dict[int | str, LandClass] = {}
        for position, one in enumerate(self.classes):
            for key, value in (("code", one.code), ("name", spelling(one.name))):
                if value in owners:
                    message = f"{one.name!r} has the same {key} as {owners[value].name!r} (code {owners[value].code})"
                    raise PlacedError(f"{message}; give each class its own", "classes", position, key)
                owners[value] = one
            self._resolve(one.confusers, "confuser", "classes", position, "confusers")
        for position, group in enumerate(self.ambiguity_groups):
            self._resolve(group, "class", "ambiguity_groups", position)
        return self

    @property
    def codes(self) -> tuple[int, ...]:
        return tuple(one.code for one in self.classes)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(one.name for one in self.classes)

    @property
    def fingerprint(self) -> str:
        """Stands for the whole content, whatever the file's layout and comments."""
        return _digest(self.model_dump_json())

    def find(self, code_or_name: str | float) -> int | None:
        """The position of a class given by code, name or synonym, in any case and spacing; None if there is none."""
        return _name_index(self.codes, self.names, tuple(one.synonyms for one in self.classes)).find(code_or_name)

    def index(self, code_or_name: str | float) -> int:
        """As `find`, but an unknown class is an error."""
        position = self.find(code_or_name)
        if position is None:
            raise OntologyError(f"ontology {self.name} has no class {code_or_name!r}; {self.remedy(code_or_name)}")
        return position

    def remedy(self, unknown: str | float) -> str:
        """What to write in place of an unknown code or name."""
        if str(unknown).replace(".", "").isdigit():
            return suggest("", (f"{one.code} ({one.name})" for one in self.classes))
        return suggest(str(unknown), self.names)

    def subset(self, wanted: Sequence[str] = ()) -> "Ontology":
        """Only these classes (all, if none is named), with colours filled and references spelt as the class names."""
        positions = {self.index(part) for item in wanted for part in self._parts(item)}
        kept = [one for position, one in enumerate(self.classes) if position in positions or not wanted]
        names = {one.name for one in kept}

        def among(references: Iterable[str], less: str = "") -> tuple[str, ...]:
            return tuple(name for name in self._resolve(references, "class") if name in names and name != less)

        colours = fill_colours([one.name for one in kept], [one.colour for one in kept])
        classes = tuple(
            one.model_copy(update={"colour": colour, "confusers": among(one.confusers, less=one.name)})
            for one, colour in zip(kept, colours, strict=True)
        )
        groups = dict.fromkeys(group for group in map(among, self.ambiguity_groups) if len(group) > 1)
        return self.model_copy(update={"classes": classes, "ambiguity_groups": tuple(groups)})

    def extended(self, names: Iterable[str]) -> "Ontology":
        """With a new class for each name that is not yet known. New codes follow the highest one."""
        grown = self
        for name in names:
            if grown.find(name) is None:
                code = max(grown.codes) + 1
                if code > MAX_CODE:
                    code = min(set(range(1, MAX_CLASSES + 2)) - set(grown.codes))
                if len(grown.classes) == MAX_CLASSES:
                    raise OntologyError(f"adding {name!r} passes the limit of {MAX_CLASSES} classes; merge some")
                try:
                    added = LandClass(name=_name(_tidy(name)), code=code)
                except ValueError as cause:
                    raise OntologyError(f"cannot add the class {name[:40]!r}: {cause}") from cause
                grown = grown.model_copy(update={"classes": (*grown.classes, added)})
        return grown.subset()

    def _parts(self, item: str) -> list[str]:
        """Commas separate classes, unless the whole is one name, as CORINE's `Beaches, dunes, sands` is."""
        if "," not in item or spelling(item) in map(spelling, self.names):
            return [item]
        return [part.strip() for part in item.split(",") if part.strip()]

    def _resolve(self, references: Iterable[str], role: str, *place: str | int) -> tuple[str, ...]:
        names = []
        for number, reference in enumerate(references):
            for part in self._parts(reference):
                if (position := self.find(part)) is None:
                    raise PlacedError(f"unknown {role} {part!r}; {self.remedy(part)}", *place, number)
                names.append(self.classes[position].name)
        return tuple(dict.fromkeys(names))


def _is_one_name(group: Any) -> bool:
    return isinstance(group, str) and "," not in group


_name_index = lru_cache(maxsize=16)(NameIndex)
