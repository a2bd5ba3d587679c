"""Settings from a config file and from options, which win."""

import os
from collections.abc import Mapping
from pathlib import Path
from types import NoneType
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError

from rsmap.errors import UsageError
from rsmap.settings.faults import explain, model_in
from rsmap.settings.run import Settings
from rsmap.settings.yaml_file import read_yaml


def load_settings(config: Path | str | None = None, **overrides: Any) -> Settings:
    """The defaults, then the config file, then the overrides. An override of None counts as not given."""
    stored: dict[str, Any] = {}
    if config is not None:
        document = read_yaml(Path(config), UsageError)
        stored = _shaped(document.content, Settings)
    given = _shaped({key: value for key, value in overrides.items() if value is not None}, Settings)
    try:
        return Settings.model_validate(_merged(stored, given))
    except ValidationError as failure:
        place, message = explain(failure, Settings)
        if config is not None and not _holds(given, place):
            message = f"{document.locate(place)}: {message}"
        raise UsageError(message) from failure


def _shaped(values: Mapping[str, Any], model: type[BaseModel]) -> dict[str, Any]:
    """Bring values as people type them to the shape that their fields declare."""
    shaped = {}
    for key, value in values.items():
        if key not in model.model_fields:
            shaped[key] = value
            continue
        annotation = model.model_fields[key].annotation
        if value is None:
            if NoneType in get_args(annotation):
                shaped[key] = None
        elif isinstance(value, Mapping) and (section := model_in(annotation)):
            shaped[key] = _shaped(value, section)
        elif listed := [kind for kind in (annotation, *get_args(annotation)) if get_origin(kind) is tuple]:
            items = [value] if isinstance(value, str | int | float | os.PathLike) else value
            shaped[key] = [str(item) for item in items] if get_args(listed[0])[0] is str else items
        elif annotation in (str, str | None) and not isinstance(value, Mapping):
            shaped[key] = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        else:
            shaped[key] = value
    return shaped


def _merged(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    both = [key for key in given if isinstance(given[key], dict) and isinstance(stored.get(key), dict)]
    return stored | given | {key: _merged(stored[key], given[key]) for key in both}


def _holds(values: Any, place: tuple[str | int, ...]) -> bool:
    if not place or not isinstance(values, dict):
        return bool(values is not None and values != {})
    return place[0] in values and _holds(values[place[0]], place[1:])
