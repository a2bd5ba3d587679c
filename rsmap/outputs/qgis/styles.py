"""Layer styles. Each is a run of XML elements that serves both a .qml file and the project."""

from collections.abc import Sequence
from functools import lru_cache

from markupsafe import Markup

from rsmap.ontology import Ontology
from rsmap.outputs.colours import ABSTAIN, NOVEL_COLOUR, RAMPS, rgb
from rsmap.outputs.markup import render

QGIS_VERSION = "3.22.0"


def qml(style: Markup) -> str:
    return f'<qgis version="{QGIS_VERSION}" labelsEnabled="1">\n{style}\n</qgis>\n'


def raster_style(name: str, ontology: Ontology) -> Markup:
    """The style of one of the five rasters. The shortlist shows its second band, as its first repeats the map."""
    if name in RAMPS:
        return render("ramp.xml", colours=RAMPS[name])
    entries = ABSTAIN if name == "abstain" else {one.code: (one.name, one.colour, 255) for one in ontology.classes}
    return render("palette.xml", entries=entries, band=2 if name == "top3" else 1)


def region_style(choices: Sequence[str], novel: bool = True) -> Markup:
    return render(
        "vector.xml",
        geometry="POLYGON",
        colour=rgb(NOVEL_COLOUR if novel else "#00e5ff"),
        label="concat(\"rank\" || ' ', coalesce(nullif(\"review\", ''), \"suggested_name\" || '?'))",
        field="review",
        choices=choices,
    )


@lru_cache(maxsize=8)  # a batch asks for the same ones for every scene
def label_style(ontology: Ontology, geometry: str) -> Markup:
    """Filled-in labels take the colour of their class; open spots stand out."""
    return render(
        "vector.xml",
        geometry=geometry,
        colour=rgb("#ffffff"),
        classes={one.name: rgb(one.colour) for one in ontology.classes},
        label="coalesce(nullif(\"class\", ''), \"rank\" || ' ' || \"guess\" || '?')",
        field="class",
        choices=ontology.names,
    )


def attribute_table(ontology: Ontology) -> str:
    """The content of class.tif.aux.xml, from which GDAL, QGIS and ArcGIS read the class names."""
    return render("attributes.xml", rows=[(one.code, one.name, *rgb(one.colour), 255) for one in ontology.classes])
