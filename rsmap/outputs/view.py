"""Pictures of the imagery and the layers, for any window of the scene."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from rasterio.windows import Window

from rsmap.outputs.colours import ABSTAIN, CLOUD_COLOUR, NOVEL_COLOUR, ramp, rgb
from rsmap.outputs.layers import NOVEL, cell_pixels
from rsmap.outputs.result import BACKDROP_SIDE, MapResult
from rsmap.scene import Pixels

NODATA_GREY = (226, 229, 233)
MOST_HAZE = (30, 48, 66)  # red, green, blue; a limit, so that a scene of one colour keeps it
RAMP_STEPS = 32
Size = tuple[int, int]
"""Width and height, in Pillow's order."""


@dataclass(frozen=True)
class Viewer:
    result: MapResult
    backdrop: Pixels
    picture: Image.Image
    """The backdrop, brightened for the eye: land is dark as the model sees it."""
    brighten: list[int]

    @classmethod
    def of(cls, result: MapResult) -> "Viewer":
        backdrop = result.backdrop or result.scene.overview(BACKDROP_SIDE)
        brighten = _brightening(backdrop)
        return cls(result, backdrop, _picture(backdrop, brighten), brighten)

    @property
    def whole(self) -> Window:
        return Window(0, 0, *self.result.scene.shape[::-1])

    def fitted(self, window: Window, width: float, height: float) -> Size:
        """The size at which `window` fills a box and has its shape on the ground."""
        down, across = np.multiply((window.height, window.width), self.result.scene.pixel_size or 1)
        scale = min(width / across, height / down)
        return max(1, round(across * scale)), max(1, round(down * scale))

    def imagery(self, window: Window, size: Size) -> Image.Image:
        """From the backdrop where that is sharp enough, else from the scene."""
        across, down = np.divide(self.picture.size, self.result.scene.shape[::-1])
        if across < 1 and window.width * across < size[0] / 2 and window != self.whole:
            shape = min(int(window.height), 2 * size[1]), min(int(window.width), 2 * size[0])
            return _picture(self.result.scene.read(window, shape), self.brighten).resize(size)
        (top, bottom), (left, right) = window.toranges()
        box = np.minimum((left * across, top * down, right * across, bottom * down), self.picture.size * 2)
        return self.picture.resize(size, Image.Resampling.BILINEAR, tuple(box))

    def cells(self, values: NDArray[Any], window: Window, size: Size) -> NDArray[Any]:
        """The value of the cell under each pixel of the picture."""
        across, down = cell_pixels(self.result.layers, self.result.scene)
        cols = (window.col_off + (np.arange(size[0]) + 0.5) * window.width / size[0]) / across
        rows = (window.row_off + (np.arange(size[1]) + 0.5) * window.height / size[1]) / down
        return np.asarray(values.take(rows.astype(int), 0, mode="clip").take(cols.astype(int), 1, mode="clip"))

    def layer(self, name: str, size: Size) -> Image.Image:
        """One of class, confidence, ood and abstain over the whole scene, clear where there is nothing to show."""
        layers = self.result.layers
        values = self.cells(layers.classes if name == "class" else getattr(layers, name), self.whole, size)
        if name in ("confidence", "ood"):
            colours = {step + 1: (*colour, 255) for step, colour in enumerate(ramp(name, RAMP_STEPS))}
            values = np.fmax(np.clip(values * RAMP_STEPS + 1, 1, RAMP_STEPS), 0).astype(np.uint8)
        elif name == "abstain":
            colours = {value: (*rgb(colour), alpha) for value, (_, colour, alpha) in ABSTAIN.items()}
        else:
            classes = self.result.ontology.classes
            colours = {one.code: (*rgb(one.colour), 255) for one in classes}
            spare = min(set(range(1, len(classes) + 2)) - set(colours))
            colours[spare] = (*rgb(CLOUD_COLOUR), 255)
            cloud = self.cells(layers.unobserved, self.whole, size)
            cloud[cloud] = ~np.isin(values[cloud], [one.code for one in classes if one.unobserved])
            values = np.where(cloud, np.uint16(spare), values)
        palette = np.zeros((max(255, *colours) + 1, 4), np.uint8)
        palette[list(colours)] = list(colours.values())
        if len(palette) > 256:
            return Image.fromarray(palette[values])
        image = Image.fromarray(values.astype(np.uint8))
        image.putpalette(palette.tobytes(), "RGBA")
        return image

    def outline(self, image: Image.Image, window: Window, hatched: bool = False) -> Image.Image:
        """Draw the borders of the novel regions onto a picture of `window`."""
        if self.result.regions:
            novel = np.pad(self.cells(self.result.layers.abstain, window, image.size) == NOVEL, 2)
            inner = novel[:-4, 2:-2] & novel[4:, 2:-2] & novel[2:-2, :-4] & novel[2:-2, 4:]
            if hatched:
                inner &= np.add.outer(np.arange(image.height), np.arange(image.width)) % 8 > 0
            image.paste(NOVEL_COLOUR, mask=Image.fromarray(novel[2:-2, 2:-2] & ~inner))
        return image


def _brightening(pixels: Pixels) -> list[int]:
    """A table per band that takes off some haze and lifts the middle tones."""
    sample = pixels.rgb[:, ::8, ::8][:, pixels.valid[::8, ::8]]
    if not sample.size:
        return list(range(256)) * 3
    black = np.minimum(0.8 * np.percentile(sample, 0.5, axis=1), MOST_HAZE)[:, None]
    middle = np.median((sample - black) / (255 - black))
    gamma = np.clip(np.log(0.45) / np.log(np.clip(middle, 0.01, 0.99)), 0.6, 1)
    curves = np.clip((np.arange(256) - black) / (255 - black), 0, 1) ** gamma
    return [round(255 * value) for value in curves.ravel().tolist()]


def _picture(pixels: Pixels, brighten: list[int]) -> Image.Image:
    image = Image.merge("RGB", [Image.fromarray(band) for band in pixels.rgb]).point(brighten)
    image.paste(NODATA_GREY, mask=Image.fromarray(~pixels.valid))
    image.paste(CLOUD_COLOUR, mask=Image.fromarray(pixels.cloud))
    return image
