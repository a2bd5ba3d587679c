"""Folders of chips, one folder to a class."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import median_low

import rasterio
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError

from rsmap.errors import ExamplesError, UsageError
from rsmap.scene import CHIP_SUFFIXES
from rsmap.settings import Length

MAX_CHIPS = 1_000_000
LARGEST_CHIP = 448
"""No preset sees more pixels than this, so larger chips would only fill memory."""


def find_chips(root: Path) -> dict[str, list[Path]]:
    """The images under each subfolder, by the subfolder's name, in a fixed order. Hidden files do not count."""
    if not root.is_dir():
        raise ExamplesError(f"{root} is not a folder; give one that holds a folder of images for each class")
    found: dict[str, list[Path]] = {}
    count = 0
    for folder in sorted(path for path in root.iterdir() if path.is_dir()):
        for path in folder.rglob("*"):
            hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(root).parts)
            if path.suffix.lower() in CHIP_SUFFIXES and not hidden:
                found.setdefault(folder.name, []).append(path)
                if (count := count + 1) > MAX_CHIPS:
                    raise ExamplesError(f"{root} holds more chips than the limit of {MAX_CHIPS:,}; pass a sample")
    if not found:
        raise ExamplesError(f"{root} holds no chips; put the images of each class in a subfolder named after it")
    return {name: sorted(paths) for name, paths in found.items()}


def chip_size(paths: Sequence[Path], patch: Length | None) -> int:
    """The side in pixels that chips are read at: `--patch`, or else their own, judged from a few."""
    if patch:
        if patch.unit != "px":
            raise UsageError("chips have no size on the ground; give --patch in pixels, or leave it out")
        return min(int(patch.value), LARGEST_CHIP)
    return min(median_low(map(_side, paths[:: 1 + len(paths) // 9])), LARGEST_CHIP)


def _side(path: Path) -> int:
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning), rasterio.open(path) as chip:
            return int(max(chip.shape))
    except RasterioIOError as cause:
        raise ExamplesError(f"{path} cannot be read as an image; replace or remove it") from cause
