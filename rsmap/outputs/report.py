"""report.html: one file that needs no network."""

import base64
import io
from collections.abc import Iterator, Mapping
from typing import Any

from PIL import Image

from rsmap.outputs.areas import STATES, Areas
from rsmap.outputs.colours import ABSTAIN, NOVEL_COLOUR, RAMPS
from rsmap.outputs.gallery import region_window, typical_windows
from rsmap.outputs.markup import render
from rsmap.outputs.rasters import RASTERS
from rsmap.outputs.view import Viewer
from rsmap.outputs.wording import area_text, scene_facts, share_text

MAP_SIDE, REGION_SIDE, PATCH_SIDE = 1400, 280, 96
SHOWN_REGIONS, SHOWN_CLASSES = 12, 16
OVERLAYS = ("class", "confidence", "ood", "abstain")
NOT_DETAILS = ("format_version", "classes", "summary", "key", "scene")


def report_html(viewer: Viewer, areas: Areas, run: Mapping[str, Any]) -> str:
    result, legend = viewer.result, areas.legend()
    side = min(MAP_SIDE, max(*result.scene.shape, 256))
    size = viewer.fitted(viewer.whole, side, side)
    codes = [one["code"] for one in legend[:SHOWN_CLASSES] if one["code"]]
    typical = {
        code: [_address(viewer.imagery(window, viewer.fitted(window, PATCH_SIDE, PATCH_SIDE))) for window in windows]
        for code, windows in typical_windows(result, codes).items()
    }
    regions = []
    for region in result.regions[:SHOWN_REGIONS]:
        window = region_window(result, region)
        picture = viewer.imagery(window, viewer.fitted(window, REGION_SIDE, REGION_SIDE))
        regions.append((region, _address(viewer.outline(picture, window))))
    spread = areas.by_confidence[:, : STATES.index("unobserved")]
    return render(
        "report.html",
        name=result.scene.name,
        facts=scene_facts(result),
        size=size,
        imagery=_address(viewer.imagery(viewer.whole, size)),
        overlays={name: (RASTERS[name], _address(viewer.layer(name, size))) for name in OVERLAYS},
        outlines=_address(viewer.outline(Image.new("RGBA", size), viewer.whole)) if regions else None,
        legend=legend,
        summary=run["summary"],
        spread=(spread / (spread.sum(1).max() or 1)).tolist(),
        regions=regions,
        typical=typical,
        reading=list(_flattened(result.scene.describe())),
        details=list(_flattened({name: value for name, value in run.items() if name not in NOT_DETAILS})),
        ramps=RAMPS,
        abstain=ABSTAIN,
        novel_colour=NOVEL_COLOUR,
        area=lambda value: area_text(value, areas.unit),
        share=share_text,
    )


def _address(image: Image.Image) -> str:
    """A data URL: JPEG for imagery, PNG for layers."""
    buffer, kind = io.BytesIO(), "jpeg" if image.mode == "RGB" else "png"
    image.save(buffer, kind, quality=82, compress_level=2)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"


def _flattened(values: Mapping[str, Any], within: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        title = within + str(name).replace("_", " ")
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{title}: ")
        elif parts := [part for part in (value if isinstance(value, list | tuple) else [value]) if part is not None]:
            yield title, ", ".join(f"{part:.7g}" if isinstance(part, float) else str(part) for part in parts)
