"""Schema violations, put as one line that says where, what and how to mend it."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from rsmap.settings.yaml_file import Place

LISTED_CHOICES = 20


class PlacedError(ValueError):
    """Raised by a validator of a whole model, to point at the one value that is wrong."""

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


def suggest(word: str, choices: Iterable[str]) -> str:
    """The remedy for an unknown word: the choice that it resembles, or else the choices."""
    by_case = {choice.casefold(): choice for choice in choices}
    if close := get_close_matches(word.casefold(), by_case, n=1, cutoff=0.75):
        return f"did you mean {by_case[close[0]]!r}?"
    listed = list(by_case.values())
    return f"choose from {', '.join(listed[:LISTED_CHOICES])}" + (", ..." if len(listed) > LISTED_CHOICES else "")


def model_in(annotation: Any) -> type[BaseModel] | None:
    """The model that a field holds, be it alone, optional or in a tuple."""
    if arguments := get_args(annotation):
        return next(filter(None, map(model_in, arguments)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None


def explain(failure: ValidationError, model: type[BaseModel]) -> tuple[Place, str]:
    """The place and the wording of the first fault. A misspelt key comes first, as it causes missing ones."""
    fault = min(failure.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place, given = fault["loc"], fault["input"]
    keys = [step for step in place if isinstance(step, str)]
    key = keys[-1] if keys else "the file"
    if fault["type"] == "extra_forbidden":
        for step in keys[:-1]:
            model = model_in(model.model_fields[step].annotation) or model
        return place, f"unknown key {key!r}; {suggest(key, model.model_fields)}"
    if fault["type"] == "missing" and isinstance(place[-1], str):
        return place, f"{key!r} is missing; add it"
    if isinstance(cause := fault.get("ctx", {}).get("error"), PlacedError):
        return (*place, *cause.place), str(cause)
    if cause:
        return place, f"{key}: {cause}"
    if fault["type"] == "string_type" and isinstance(given, dict):
        return place, f"{key}: expected text; put quotes around text that holds ': '"
    expected = {"model_type": "should hold `key: value` lines", "tuple_type": "should be a list"}
    wording = expected.get(fault["type"], fault["msg"].removeprefix("Input "))
    return place, f"{key} {wording[0].lower()}{wording[1:]} (got {'nothing' if given is None else repr(given)[:60]})"
