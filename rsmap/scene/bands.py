"""Which bands are red, green and blue."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rsmap.errors import SceneError, UsageError
from rsmap.scene.panchromatic import refuse_by_header
from rsmap.scene.product import Band, Product
from rsmap.scene.sensors import COLOURS, SENSORS, Sensor, band_key, sensor_in, sensor_named
from rsmap.settings import ReadSettings


@dataclass(frozen=True)
class Choice:
    bands: tuple[Band, ...]
    """Red, green and blue, or one panchromatic band."""
    sensor: Sensor | None
    evidence: str
    is_presumed: bool = False
    """Whether nothing but habit speaks for the order."""
    is_by_layout: bool = False


def choose_bands(product: Product, settings: ReadSettings) -> Choice:
    """From the user, else from names, a sensor's layout, colour tags and the number of bands, in that order."""
    bands, keys = product.bands, [band_key(band.name) for band in product.bands]
    sensor = sensor_named(settings.sensor) if settings.sensor else _find_sensor(product, keys)
    if any(band.header.dtype.startswith("complex") for band in bands):
        raise SceneError(f"{product.label} holds complex numbers, as radar does; give optical imagery")
    if settings.bands:
        return Choice(_given(product, settings.bands, keys, sensor), sensor, "--bands")

    for names in (COLOURS, (sensor or SENSORS["sentinel2"]).rgb):
        if all(keys.count(name) == 1 for name in names):
            if names != COLOURS and not sensor and not _numbers_are_telling(product, keys):
                break
            return Choice(tuple(bands[keys.index(name)] for name in names), sensor, "band names")
    if len({band.raster.opening for band in bands}) > 1:
        raise _ask(product)

    count, is_byte = len(bands), bands[0].header.dtype == "uint8"
    colours = [band.header.colour for band in bands]
    tagged = tuple(bands[colours.index(colour)] for colour in COLOURS if colour in colours)
    telling = [key for key in keys if re.fullmatch(r"b\d+a?|red|green|blue|nir|swir.*", key)]
    if len(telling) >= 3 and telling != [f"b{number}" for number in range(1, count + 1)]:
        raise _ask(product)
    # Software tags the first three bands of any stack as RGB, so a known layout outranks the tags.
    if sensor and count in sensor.layouts and not (is_byte and count == 4 and len(tagged) == 3):
        return _layout(product, sensor)
    if count in SENSORS["sentinel2"].layouts and not sensor and not is_byte:
        return _layout(product, SENSORS["sentinel2"])
    if len(tagged) == 3 and (count == 3 or (count == 4 and (is_byte or colours[3] == "alpha")) or is_byte):
        return Choice(tagged, sensor, "colour tags")
    if count == 3 or (count == 4 and is_byte):
        return Choice(bands[:3], sensor, f"the usual order of {count} unnamed bands", is_presumed=not is_byte)
    if count == 1 or colours[1:] == ["alpha"]:
        refuse_by_header(bands[0], product.label)
        return Choice(bands[:1], sensor, "a single band, taken as panchromatic")
    raise _ask(product)


def check_order(values: NDArray[Any], label: str) -> None:
    """Stacks are often saved as blue, green, red. Over land, red varies more than blue and has the darker shadows."""
    (dark_first, dark_last), low, high = np.percentile(values[[0, 2]], [1, 25, 75], axis=1)
    spread_first, spread_last = high - low
    if spread_last > 1.2 * spread_first and dark_first >= 0.95 * dark_last:
        raise SceneError(
            f"{label} has 3 unnamed bands that look like blue, green, red; "
            "give --bands 3,2,1 if they are, or else --bands 1,2,3"
        )


def _find_sensor(product: Product, keys: list[str]) -> Sensor | None:
    by_bands = next((sensor for sensor in SENSORS.values() if set(sensor.own_bands) & set(keys)), None)
    # Only Sentinel-2 pads its band numbers with a zero.
    names = " ".join([product.clues, *(band.name for band in product.bands)]).lower()
    padded = re.search(r"(?<![a-z0-9])b0[234](?![a-z0-9])", names)
    guess = sensor_in(product.clues) or (SENSORS["sentinel2"] if padded else None)
    size = product.bands[0].raster.frame.pixel_size()
    is_plausible = guess and (size is None or min(size) >= guess.finest)
    return product.sensor or by_bands or (guess if is_plausible else None)


def _numbers_are_telling(product: Product, keys: list[str]) -> bool:
    """B4 is red on Sentinel-2 and Landsat 8, which start at B2 or fill 16 bits; on older sensors B1 is blue."""
    if "b1" not in keys:
        return True
    size = product.bands[keys.index("b4")].raster.frame.pixel_size()
    return product.bands[0].header.dtype != "uint8" and ("b9" in keys or (len(keys) > 4 and 8 < max(size or (0,)) < 12))


def _layout(product: Product, sensor: Sensor) -> Choice:
    count = len(product.bands)
    bands = tuple(product.bands[number - 1] for number in sensor.layouts[count])
    return Choice(bands, sensor, f"the layout of {count}-band {sensor.name}", is_by_layout=True)


def _given(product: Product, text: str, keys: list[str], sensor: Sensor | None) -> tuple[Band, ...]:
    words = [word.strip() for word in text.split(",")]
    if len(words) not in (1, 3):
        raise UsageError(f"--bands {text}: give three bands (red, green, blue) or one, separated by commas")
    aliases = dict(zip(COLOURS, sensor.rgb, strict=True)) if sensor else {}
    names = [band.name.lower() for band in product.bands]
    is_stack = len({band.raster.opening for band in product.bands}) == 1
    chosen = []
    for word in words:
        # In a folder of band files, 4 means B4, not the fourth file.
        key = f"b{int(word)}" if word.isdecimal() and not is_stack else band_key(word)
        key = key if key in keys else aliases.get(key, key)
        if word.isdecimal() and is_stack and 1 <= int(word) <= len(keys):
            chosen.append(int(word) - 1)
        elif word and (word.lower() in names or key in keys):
            chosen.append(names.index(word.lower()) if word.lower() in names else keys.index(key))
        else:
            raise SceneError(f"{product.label} has no band {word!r}; it has {_listing(product)}: correct --bands")
    return tuple(product.bands[index] for index in chosen)


def _listing(product: Product) -> str:
    if not any(band.name for band in product.bands):
        return f"{len(product.bands)} unnamed band{'s' * (len(product.bands) > 1)}"
    names = [band.name or str(band.index) for band in product.bands]
    return "the bands " + ", ".join(names[:16]) + ", ..." * (len(names) > 16)


def _ask(product: Product) -> SceneError:
    return SceneError(
        f"{product.label} has {_listing(product)}; say which are red, green and blue with --bands, or give --sensor"
    )
