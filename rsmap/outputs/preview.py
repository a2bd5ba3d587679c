"""preview.png: the imagery beside the map, with a legend."""

import io
import math
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rsmap.outputs.areas import Areas, measure_areas
from rsmap.outputs.colours import NOVEL_COLOUR
from rsmap.outputs.result import MapResult
from rsmap.outputs.view import NODATA_GREY, Viewer
from rsmap.outputs.wording import area_text, length_text, scene_facts, share_text

PANEL, LEGEND, MARGIN, HEADER, LINE = 640, 330, 20, 76, 26
LEGEND_ROWS, NUMBERED_REGIONS = 18, 9
INK, MUTED, RULE = "#1c2430", "#66707d", "#c4cad2"


def draw_preview(result: MapResult) -> Image.Image:
    """The picture that preview.png holds."""
    return _draw(Viewer.of(result), measure_areas(result.layers, result.ontology, result.scene))


def preview_png(viewer: Viewer, areas: Areas) -> bytes:
    buffer = io.BytesIO()
    _draw(viewer, areas).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def _draw(viewer: Viewer, areas: Areas) -> Image.Image:
    result = viewer.result
    width, height = viewer.fitted(viewer.whole, PANEL, PANEL)
    stacked = width > 2 * height
    size = width, height = viewer.fitted(viewer.whole, 2 * PANEL, PANEL / 1.5) if stacked else (width, height)
    imagery = viewer.outline(viewer.imagery(viewer.whole, size), viewer.whole)
    _number_regions(imagery, result)
    _scale_bar(imagery, result)
    classes, mapped = viewer.layer("class", size).convert("RGBA"), Image.new("RGB", size, NODATA_GREY)
    mapped.paste(classes, mask=classes)

    second = (MARGIN, HEADER + height + MARGIN) if stacked else (2 * MARGIN + width, HEADER)
    legend, left = _legend(areas, len(result.regions)), second[0] + width + MARGIN
    canvas = Image.new(
        "RGB", (left + LEGEND + MARGIN, max(second[1] + height, HEADER + legend.height) + MARGIN), "white"
    )
    canvas.paste(imagery, (MARGIN, HEADER))
    canvas.paste(viewer.outline(mapped, viewer.whole, hatched=True), second)
    canvas.paste(legend, (left, HEADER))
    draw, room = ImageDraw.Draw(canvas), canvas.width - 2 * MARGIN
    for x, y in ((MARGIN, HEADER), second):  # cloud is as white as the page
        draw.rectangle((x - 1, y - 1, x + width, y + height), None, RULE)
    draw.text((MARGIN, 16), _shortened(result.scene.name, 22, room), INK, _font(22))
    draw.text((MARGIN, 47), _shortened(scene_facts(result), 14, room), MUTED, _font(14))
    return canvas


def _legend(areas: Areas, regions: int) -> Image.Image:
    entries = areas.legend()
    rows = [(one["colour"], one["name"], one["share"], one["area"]) for one in entries[:LEGEND_ROWS]]
    if rest := entries[LEGEND_ROWS:]:
        rows.append((None, f"{len(rest)} more", sum(one["share"] for one in rest), sum(one["area"] for one in rest)))
    summary, total = areas.summary(), areas.total or 1
    rows.append((None, "unsure", summary["unsure"] / total, summary["unsure"]))
    rows.append((None, f"novel: {regions} region{'s' * (regions != 1)}", summary["novel"] / total, summary["novel"]))

    image = Image.new("RGB", (LEGEND, (len(rows) + 1) * LINE), "white")
    draw = ImageDraw.Draw(image)
    for number, (colour, name, share, area) in enumerate(rows):
        middle = number * LINE + (LINE if number >= len(rows) - 2 else LINE // 2)
        swatch = (0, middle - 9, 18, middle + 9)
        if colour:
            draw.rounded_rectangle(swatch, 3, colour, MUTED)
        draw.text((28, middle), _shortened(name, 14, 150), INK, _font(14), "lm")
        draw.text((232, middle), share_text(share), INK, _font(14), "rm")
        draw.text((LEGEND, middle), area_text(area, areas.unit.replace("pixels", "px")), MUTED, _font(12), "rm")
    draw.rounded_rectangle(swatch, 3, None, NOVEL_COLOUR, 2)
    rule = (len(rows) - 2) * LINE + LINE // 4
    draw.line((0, rule, LEGEND, rule), RULE)
    return image


def _number_regions(image: Image.Image, result: MapResult) -> None:
    draw, (height, width) = ImageDraw.Draw(image), result.scene.shape
    for region in result.regions[:NUMBERED_REGIONS]:
        col, row = ~result.scene.transform @ region.geometry.point_on_surface().coords[0]
        place = min(col / width * image.width, image.width - 8), min(row / height * image.height, image.height - 8)
        draw.text(place, str(region.rank), "white", _font(14), "mm", stroke_width=2, stroke_fill=INK)


def _scale_bar(image: Image.Image, result: MapResult) -> None:
    if not result.scene.pixel_size or min(image.size) < 100:
        return
    across = result.scene.pixel_size[1] * result.scene.shape[1]
    power = 10 ** math.floor(math.log10(across / 4))
    metres = max(step * power for step in (1, 2, 5) if step * power <= across / 4)
    draw, bottom = ImageDraw.Draw(image), image.height - 12
    draw.rectangle((12, bottom - 5, 12 + metres / across * image.width, bottom), "white", INK)
    draw.text((12, bottom - 10), length_text(metres), "white", _font(13), "ls", stroke_width=2, stroke_fill=INK)


def _shortened(text: str, size: int, width: int) -> str:
    while _font(size).getlength(text) > width:
        text = text[:-2] + "…"
    return text


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """matplotlib's copy of DejaVu, which has far more letters than Pillow's own font. It is found, not imported."""
    package = find_spec("matplotlib")
    assert package is not None
    file = Path(str(package.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(file, size, layout_engine=ImageFont.Layout.BASIC)
