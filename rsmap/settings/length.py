"""A length that users give in pixels or in metres."""

import re
from typing import Any, Literal

from pydantic import PositiveFloat, model_serializer, model_validator

from rsmap.settings.section import Section


class Length(Section):
    """`64` is pixels; `640m` and `0.64km` are metres on the ground."""

    value: PositiveFloat
    unit: Literal["px", "m"]

    @model_validator(mode="before")
    @classmethod
    def _parse(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return given
        match = re.fullmatch(r"(\d+)\s*(?:px)?|(\d+\.?\d*)\s*(k?m)", str(given).strip().lower())
        if not match or not float(match[1] or match[2]):
            raise ValueError(f"{given!r} is no length; give whole pixels (64) or metres (640m)")
        pixels, number, unit = match.groups()
        if pixels:
            return {"value": int(pixels), "unit": "px"}
        return {"value": float(number) * (1000 if unit == "km" else 1), "unit": "m"}

    @model_serializer
    def __str__(self) -> str:
        return f"{self.value:.10g}" + ("m" if self.unit == "m" else "")
