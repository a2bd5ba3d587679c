"""A picture of what the model will see: the scene, and some of its patches as they are handed over."""

import numpy as np
from PIL import Image, ImageDraw

from rsmap.scene.block import read_block
from rsmap.scene.frame import Bytes
from rsmap.scene.grid import MODEL_PIXELS, PatchGrid
from rsmap.scene.scene import Pixels, Scene

PREVIEW_SIDE = 896
PATCHES_SHOWN = 8
GAP = 8
CLOUD_COLOUR = (255, 214, 102)
OUTLINE_COLOUR = (255, 64, 160)


def draw_model_view(scene: Scene, grid: PatchGrid, overview: Pixels) -> Image.Image:
    """Invalid ground is chequered, and masked cloud is yellow. The patches on the right are outlined on the left."""
    shown = Image.fromarray(_with_gaps(overview))
    zoom = PREVIEW_SIDE / max(scene.shape)
    size = max(1, round(scene.shape[1] * zoom)), max(1, round(scene.shape[0] * zoom))
    side = (PREVIEW_SIDE + GAP) // (PATCHES_SHOWN // 2) - GAP
    picture = Image.new("RGB", (size[0] + 2 * (side + GAP), PREVIEW_SIDE), "white")
    picture.paste(shown.resize(size, Image.Resampling.NEAREST))
    pen = ImageDraw.Draw(picture)
    for number, (row, col) in enumerate(_some_patches(grid, overview)):
        block = read_block(scene, grid, range(row, row + 1), range(col, col + 1), MODEL_PIXELS)
        patch = Image.fromarray(block.rgb.transpose(1, 2, 0)).resize((side, side), Image.Resampling.BICUBIC)
        corner = size[0] + GAP + number % 2 * (side + GAP), number // 2 * (side + GAP)
        top, left = row * grid.stride[0] - grid.margin[0], col * grid.stride[1] - grid.margin[1]
        right, bottom = min(left + grid.patch[1], scene.shape[1]), min(top + grid.patch[0], scene.shape[0])
        pen.rectangle([zoom * edge for edge in (left, top, right, bottom)], outline=OUTLINE_COLOUR, width=2)
        picture.paste(patch, corner)
        for x, y in (corner, (max(left, 0) * zoom, max(top, 0) * zoom)):
            pen.text((x + 5, y + 3), str(number + 1), "white", font_size=16, stroke_width=2, stroke_fill="black")
    return picture


def _with_gaps(overview: Pixels) -> Bytes:
    rows, cols = np.indices(overview.valid.shape) * 64 // max(overview.valid.shape)
    chequers = np.where((rows + cols) % 2, 200, 232).astype(np.uint8)
    colours = np.where(overview.valid, overview.rgb, chequers).transpose(1, 2, 0)
    colours[overview.cloud] = CLOUD_COLOUR
    return colours


def _some_patches(grid: PatchGrid, overview: Pixels) -> list[tuple[int, int]]:
    """Patches that hold valid ground, spread over the scene."""
    found = np.argwhere(overview.valid)
    # Steps of the golden ratio do not fall into step with the rows.
    spread = np.sort((0.3 + np.arange(PATCHES_SHOWN) * 0.618034) % 1)
    picked = found[(spread * len(found)).astype(int)] if len(found) else found
    pixels = (picked + 0.5) * grid.scene_shape / overview.valid.shape
    return list(dict.fromkeys((int(y) // grid.stride[0], int(x) // grid.stride[1]) for y, x in pixels))
