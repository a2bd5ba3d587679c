"""Folders of chips, one folder to a class."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median_low

from rsmap.errors import ExamplesError, UsageError
from rsmap.scene import CHIP_SUFFIXES
from rsmap.scene.raster import open_raster
from rsmap.settings import Length

MAX_CHIPS = 1_000_000
LARGEST_CHIP = 448
"""No preset sees more pixels than this, so larger chips would only fill memory."""


def list_images(folder: Path) -> list[Path]:
    """The images at any depth, in a fixed order. Hidden files do not count."""
    found = (
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in CHIP_SUFFIXES and not any(map(_is_hidden, path.relative_to(folder).parts))
    )
    images = sorted(islice(found, MAX_CHIPS + 1))
    if len(images) > MAX_CHIPS:
        raise ExamplesError(f"{folder} holds more images than the limit of {MAX_CHIPS:,}; pass a sample")
    return images


def find_chips(root: Path) -> dict[str, list[Path]]:
    """The images under each subfolder, by the subfolder's name."""
    if not root.is_dir():
        raise ExamplesError(f"{root} is not a folder; give one that holds a folder of images for each class")
    folders = sorted(path for path in root.iterdir() if path.is_dir() and not _is_hidden(path.name))
    found = {folder.name: images for folder in folders if (images := list_images(folder))}
    if not found:
        raise ExamplesError(f"{root} holds no chips; put the images of each class in a subfolder named after it")
    return found


def chip_size(paths: Sequence[Path], patch: Length | None) -> int:
    """The side in pixels that chips are read at: `--patch`, or else their own, judged from a few."""
    if patch:
        if patch.unit != "px":
            raise UsageError("chips have no size on the ground; give --patch in pixels, or leave it out")
        return min(int(patch.value), LARGEST_CHIP)
    return min(
        median_low(max(open_raster(str(path)).frame.shape) for path in paths[:: 1 + len(paths) // 9]), LARGEST_CHIP
    )


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX"))
