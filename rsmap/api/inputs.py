"""Which inputs of a fit are scenes, and which are chips."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rsmap.errors import SceneError, UsageError
from rsmap.examples import list_images
from rsmap.scene import group_files
from rsmap.scene.raster import open_raster

LARGEST_CHIP = 640  # pixels; the largest in the usual benchmarks have 600


def sort_inputs(inputs: Sequence[Any]) -> tuple[list[Any], list[Path]]:
    """Scenes and chips. A folder holds chips if all that it holds is single images, and they are small."""
    if not len(inputs):
        raise UsageError("there is nothing to learn from; give scenes or folders of chips")
    scenes: list[Any] = []
    chips: list[Path] = []
    for given in inputs:
        if not isinstance(given, str | Path) or not (folder := Path(given).expanduser()).is_dir():
            scenes.append(given)
            continue
        files = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        found, images = [folder / one.source for one in group_files(files)], list_images(folder)
        sides = (max(open_raster(str(image)).frame.shape) for image in images[:: len(images) // 16 + 1])
        if images and set(found) <= set(images) and max(sides) <= LARGEST_CHIP:
            chips += images
        elif found:
            scenes += found
        else:
            raise SceneError(f"{folder} holds neither scenes nor chips of up to {LARGEST_CHIP} pixels; check the path")
    return scenes, list(dict.fromkeys(chips))
