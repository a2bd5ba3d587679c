"""What names give away: which files are the bands of one product, its level and its date."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath

from rsmap.scene.sensors import COLOURS, MASKS, TRUE_COLOUR, band_key

RASTER_SUFFIXES = (".tif", ".tiff", ".jp2", ".vrt", ".img")
PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
PACKED_SUFFIXES = (".zip", ".tar")
MTL_SUFFIX = "_MTL.txt"
PRODUCT_FOLDERS = ("GRANULE", "IMG_DATA", "R10m", "R20m", "R60m")
"""Where a Sentinel-2 product, or a part of one, keeps its bands."""
BAND_IN_NAME = re.compile(
    r"(?:^|[_.\- ])((?:(?:sr|st|toa)_)?(?:b|band[_ ]?)\d\d?a?(?:_vcid_\d)?|red|green|blue|nir\d*|rededge\d?|swir\d*|pan"
    r"|coastal|scl|tci|visual|aot|wvp|pvi|bqa|[sv][az]a|fmask|(?:sr_)?qa_[a-z]+|sr_(?:cloud_qa|atmos_opacity)"
    r"|st_(?:qa|trad|urad|drad|atran|emis|emsd|cdist))(?:[_.\- ](\d\d)m)?(?=$|[_.\- ])",
    re.IGNORECASE,
)
DATE_TAGS = ("ACQUISITIONDATETIME", "PRODUCT_START_TIME", "SENSING_TIME", "ACQUISITION_DATE", "DATE_ACQUIRED")


@dataclass(frozen=True)
class Group:
    """Files whose names differ only in the band."""

    prefix: str
    bands: dict[str, str]
    """The finest file of each band, by `band_key`."""
    files: tuple[str, ...]

    @property
    def is_imagery(self) -> bool:
        spectral = [key for key in self.bands if key in COLOURS or re.fullmatch(r"b\d+a?", key)]
        return len(spectral) >= 3 or (any(key in self.bands for key in TRUE_COLOUR) and len(self.bands) > 1)


def is_raster_name(name: str) -> bool:
    return name.lower().endswith(RASTER_SUFFIXES)


def nested_product(path: str) -> str | None:
    """The folder of the Sentinel-2 product that a file lies in, if it does."""
    parts = path.split("/")[:-1]
    for depth, part in enumerate(parts):
        if part.endswith(".SAFE") or part in PRODUCT_FOLDERS:
            return "/".join(parts[: depth + part.endswith(".SAFE")]) or "."
    return None


def band_in(name: str) -> str | None:
    """The key of the band that a file is named after."""
    match = _find_band(PurePosixPath(name).stem)
    return _key(match) if match else None


def band_groups(names: Iterable[str]) -> tuple[list[Group], list[str]]:
    """The products among these files, and the rasters that stand alone. A lone mask is neither."""
    stems = {name: name.rpartition("/")[2].rpartition(".")[0] for name in sorted(filter(is_raster_name, names))}
    known = {stem.lower() for stem in stems.values()}
    by_prefix: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    alone = []
    for name, stem in stems.items():
        match = _find_band(stem)
        # Beside tile_A2 or tile_C2, tile_B2 is a square of a map grid.
        squares = {re.sub(r"b(\d+)$", rf"{row}\1", stem.lower()) for row in "ac"} - {stem.lower()}
        if match and known.isdisjoint(squares):
            prefix = (stem[: match.start()] + stem[match.end() :]).strip("_.- ")
            by_prefix[prefix].append((int(match[2] or 0), _key(match), name))
        else:
            alone.append(name)
    groups = []
    for prefix, members in by_prefix.items():
        finest = {key: name for _, key, name in sorted(members, reverse=True)}
        group = Group(prefix, dict(sorted(finest.items())), tuple(name for _, _, name in members))
        if group.is_imagery:
            groups.append(group)
        else:
            alone += [name for _, key, name in members if key not in MASKS]
    return groups, sorted(alone)


def _key(match: re.Match[str]) -> str:
    # In a file's name, unlike in a stack, band4 is the sensor's number.
    return band_key(re.sub(r"band[_ ]?", "b", match[1].lower()))


def _find_band(stem: str) -> re.Match[str] | None:
    """The last band in a name; but in B04_red_river and san_juan_pan_B04 alike, the number."""
    matches = list(BAND_IN_NAME.finditer(stem))
    return max(reversed(matches), key=lambda match: match[1][-1].isdigit()) if matches else None


def surface_in(text: str) -> bool | None:
    """Whether the text says that the atmosphere was removed, or that it was not."""
    says_surface = re.search(r"(?<![a-z0-9])((msi)?l2a|l2s[pr]|sr|boa)(?![a-z0-9])|atmospheric_corr", text.lower())
    says_top = re.search(r"(?<![a-z0-9])((msi)?l1c|l1tp?|l1g[ts]|toa)(?![a-z0-9])", text.lower())
    return None if bool(says_surface) == bool(says_top) else bool(says_surface)


def date_in(*texts: str) -> datetime | None:
    """The first date, with its time in UTC if it has one, as in 20210601T100031 or 2021-06-01."""
    pattern = r"(?<!\d)(19[7-9]\d|20\d\d)-?(\d\d)-?(\d\d)(?:[T ](\d\d):?(\d\d):?(\d\d))?(?!\d)"
    for match in re.finditer(pattern, " | ".join(texts)):
        year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
        try:
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            continue
    return None
