"""Figures as people read them."""

from rsmap.outputs.layers import cell_pixels
from rsmap.outputs.result import MapResult


def area_text(area: float, unit: str) -> str:
    return f"{area:,.0f} {unit}" if area >= 99.5 or unit == "pixels" else f"{round(area, 4):.3g} {unit}"


def share_text(share: float) -> str:
    return "<0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def length_text(metres: float) -> str:
    return f"{metres / 1000:,.4g} km" if metres >= 1000 else f"{metres:.3g} m"


def scene_facts(result: MapResult) -> str:
    """One line under the scene's name."""
    scene = result.scene
    facts = [f"{scene.acquired:%Y-%m-%d}"] if scene.acquired else []
    facts.append(f"{scene.shape[1]:,} \N{MULTIPLICATION SIGN} {scene.shape[0]:,} pixels")
    if scene.pixel_size:
        cell = scene.pixel_size[0] * cell_pixels(result.layers, scene)[1]
        facts[-1] += f" of {length_text(scene.pixel_size[0])}"
        facts.append(f"cells of {length_text(cell)}")
    return " · ".join([*facts, f"ontology {result.ontology.name}"])
