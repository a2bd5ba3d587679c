"""Folders of chips, one folder to a class."""

from pathlib import Path

from rsmap.errors import ExamplesError
from rsmap.scene import CHIP_SUFFIXES

MAX_CHIPS = 1_000_000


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
