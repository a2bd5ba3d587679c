"""What names give away: which files are the bands of one product, its level and its date."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath

from rsmap.scene.sensors import COLOURS, MASKS, TRUE_COLOUR, band_key

RASTER_SUFFIXES = (".tif", ".tiff", ".jp2", ".vrt", ".img")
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
        spectral = [key for key in self.bands if key in COLOURS or re.fullmatch(r"b(and)?\d+a?", key)]
        return len(spectral) >= 3 or (any(key in self.bands for key in TRUE_COLOUR) and len(self.bands) > 1)


def is_raster_name(name: str) -> bool:
    file = PurePosixPath(name)
    return file.suffix.lower() in RASTER_SUFFIXES and not file.name.startswith(".")


def group_files(names: Iterable[str]) -> tuple[list[Group], list[str]]:
    """The products among these files, and the rasters that stand alone. A lone mask is neither."""
    by_prefix: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    alone = []
    for name in sorted(filter(is_raster_name, names)):
        stem = PurePosixPath(name).stem
        if matches := list(BAND_IN_NAME.finditer(stem)):
            # In Red_River_B04 and B04_red_river alike, the number is the band.
            match = max(reversed(matches), key=lambda found: found[1].lower() not in COLOURS)
            prefix = (stem[: match.start()] + stem[match.end() :]).strip("_.- ")
            by_prefix[prefix].append((int(match[2] or 0), band_key(match[1]), name))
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
