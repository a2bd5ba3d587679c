"""All that rsmap knows about sensors, as one table."""

import re
from collections.abc import Container
from dataclasses import dataclass, field

from rsmap.errors import UsageError

Scaling = tuple[float, float]
"""Scale and offset: reflectance = value * scale + offset."""

COLOURS = ("red", "green", "blue")
INFRARED = (("nir", "nir08", "nearinfrared"), ("swir16", "swir1", "shortwaveinfrared1"))
"""Names of near infrared, and of short-wave infrared at 1.6 micrometres."""
TRUE_COLOUR = ("tci", "visual")
MASKS = ("scl", "qapixel")

TEN_THOUSANDTHS: Scaling = (1e-4, 0.0)
LANDSAT_SURFACE: Scaling = (2.75e-5, -0.2)
LANDSAT_TOP: Scaling = (2e-5, -0.1)


@dataclass(frozen=True)
class Sensor:
    name: str
    clue: str
    """A pattern that finds the sensor in file names and tags."""
    rgb: tuple[str, str, str]
    """The names of its red, green and blue bands."""
    layouts: dict[int, tuple[int, int, int]]
    """For a stack of so many unnamed bands, the numbers of red, green and blue."""
    scaling: Scaling | None = None
    """What holds for its integer products unless they say otherwise."""
    own_bands: tuple[str, ...] = ()
    """Band names that no other sensor here has."""
    may_add_1000: bool = False
    finest: float = 0.0
    """Smaller pixels than these, in metres, are not its own, whatever a name suggests."""
    infrared: tuple[tuple[str, ...], tuple[str, ...]] = ((), ())
    """Its own names for the bands of INFRARED."""
    infrared_layouts: dict[int, tuple[int, int]] = field(default_factory=dict)
    """Their numbers in each of `layouts`."""


SENSORS = {
    sensor.name: sensor
    for sensor in (
        Sensor(
            "sentinel2",
            r"sentinel[-_ ]?2|(?<![a-z0-9])(s2[a-d]?|t\d\d[a-z]{3}_\d{8}t\d{6})(?![a-z0-9])|msil(1c|2a)",
            ("b4", "b3", "b2"),
            {12: (4, 3, 2), 13: (4, 3, 2)},
            TEN_THOUSANDTHS,
            ("b8a", "b12"),
            may_add_1000=True,
            finest=2,
            infrared=(("b8", "b8a"), ("b11",)),
            infrared_layouts={12: (8, 11), 13: (8, 12)},
        ),
        Sensor(
            "landsat8",
            r"landsat[-_ ]?[89]|(?<![a-z0-9])(l[co]0?[89]|l[89])(?![a-z0-9])",
            ("b4", "b3", "b2"),
            {6: (3, 2, 1), 7: (4, 3, 2), 11: (4, 3, 2)},
            LANDSAT_SURFACE,
            finest=9,
            infrared=(("b5",), ("b6",)),
            infrared_layouts={6: (4, 5), 7: (5, 6), 11: (5, 6)},
        ),
        Sensor(
            "landsat7",
            r"landsat[-_ ]?[457]|(?<![a-z0-9])(l[te]0?[457]|l[457])(?![a-z0-9])",
            ("b3", "b2", "b1"),
            {6: (3, 2, 1), 7: (3, 2, 1), 8: (3, 2, 1)},
            LANDSAT_SURFACE,
            finest=9,
            infrared=(("b4",), ("b5",)),
            infrared_layouts={6: (4, 5), 7: (4, 5), 8: (4, 5)},
        ),
        Sensor(
            "naip", r"naip|national agriculture imagery|\bm_\d{7}_[ns][ew]_", ("red", "green", "blue"), {4: (1, 2, 3)}
        ),
        Sensor(
            "planetscope",
            r"planetscope|analyticms|psscene|atmospheric_correction",
            COLOURS,
            {4: (3, 2, 1), 8: (6, 4, 2)},
            TEN_THOUSANDTHS,
        ),
    )
}
SAME_BANDS = {"landsat9": "landsat8", "landsat4": "landsat7", "landsat5": "landsat7"}


def sensor_named(name: str) -> Sensor:
    key = re.sub(r"[-_ ]", "", name.lower())
    if (key := SAME_BANDS.get(key, key)) not in SENSORS:
        raise UsageError(f"--sensor {name} is not known; choose from {', '.join(sorted([*SENSORS, *SAME_BANDS]))}")
    return SENSORS[key]


def sensor_in(text: str) -> Sensor | None:
    return next((sensor for sensor in SENSORS.values() if re.search(sensor.clue, text, re.IGNORECASE)), None)


def infrared_among(keys: Container[str], sensor: Sensor | None) -> tuple[str, ...]:
    """The keys of near and short-wave infrared, if both are there."""
    names = zip(INFRARED, sensor.infrared if sensor else ((), ()), strict=True)
    found = tuple(next((key for key in (*usual, *own) if key in keys), "") for usual, own in names)
    return found if all(found) else ()


def band_key(name: str) -> str:
    """One spelling for B04, b4, SR_B4, `B4, central wavelength 665 nm` and T33UUP_B04_10m; likewise for colours."""
    words = re.split(r"[^a-z0-9]+", re.sub(r"(?<![a-z])band[ _]?(?=\d)", "band", name.lower()))
    if "edge" in words or "coastal" in words or "near" in words or words[-1] == "i":
        return "".join(words)
    for word in reversed(words):
        if word in (*COLOURS, *TRUE_COLOUR, "nir", "pan", "scl"):
            return word
    for word in reversed(words):
        if match := re.fullmatch(r"b0?(\d\d?a?)", word):
            return f"b{match[1]}"
    if words[-2:] == ["qa", "pixel"]:
        return "qapixel"
    return {"r": "red", "g": "green", "b": "blue"}.get(name.lower(), "".join(words))
