"""Reading scenes: sources, bands, radiometry, validity, geometry and the patch grid."""

from rsmap.scene.block import Block, chunk_shape, cloud_cells, read_block
from rsmap.scene.chips import CHIP_SUFFIXES, read_chip
from rsmap.scene.find import SceneFiles, group_files
from rsmap.scene.frame import cell_areas
from rsmap.scene.grid import PatchGrid, plan_grid
from rsmap.scene.opening import open_scene
from rsmap.scene.remote import redact
from rsmap.scene.scene import Pixels, Scene

__all__ = [
    "CHIP_SUFFIXES",
    "Block",
    "PatchGrid",
    "Pixels",
    "Scene",
    "SceneFiles",
    "cell_areas",
    "chunk_shape",
    "cloud_cells",
    "group_files",
    "open_scene",
    "plan_grid",
    "read_block",
    "read_chip",
    "redact",
]
