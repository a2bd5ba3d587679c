"""Colours for classes that were given none."""

from collections.abc import Sequence
from itertools import product
from math import dist

from rsmap.ontology.names import words

Rgb = tuple[int, ...]

# The hues of the WorldCover and CORINE legends, which readers of land-cover maps know by sight.
USUAL = {
    "#006400": "tree forest woodland wood conifer coniferous broadleaf deciduous evergreen rainforest jungle",
    "#ffbb22": "shrub shrubland scrub bush heath heathland chaparral savanna",
    "#ffff4c": "grass grassland meadow pasture herbaceous prairie steppe rangeland lawn",
    "#f096ff": "crop cropland farm farmland agriculture agricultural arable paddy",
    "#e68000": "orchard vineyard plantation grove",
    "#fa0000": "built builtup urban building residential settlement city town village house housing developed",
    "#a64dcc": "industrial industry commercial factory",
    "#5a5a5a": "road highway freeway street railway runway asphalt parking",
    "#b4b4b4": "bare bareland barren rock rocky soil quarry mine",
    "#e6d2a0": "sand beach desert dune",
    "#f0f0f0": "snow ice glacier",
    "#0064c8": "water sea ocean lake river pond reservoir lagoon canal waterbody",
    "#0096a0": "wetland marsh swamp bog peatland fen",
    "#00cf75": "mangrove",
    "#fae6a0": "moss lichen tundra",
    "#50281e": "burn burnt burned",
    "#d2dcf0": "cloud",
}
_BY_WORD = {word: colour for colour, names in USUAL.items() for word in words(names)}
APART = 45  # The least distance in RGB at which two fills are told apart on a map.
_LEVELS = (30, 80, 130, 180, 230)


def fill_colours(names: Sequence[str], given: Sequence[str]) -> list[str]:
    """Keep the given colours; use the usual one where a name suggests it, or a shade of it; else a distinct one."""
    colours = list(given)
    taken = [_rgb(colour) for colour in colours if colour]
    usual = {index: _usual(names[index]) for index, colour in enumerate(colours) if not colour}
    if not usual:
        return colours
    spare = list(product(_LEVELS if len(names) < 100 else range(20, 241, 20), repeat=3))
    room = {rgb: min((dist(rgb, other) for other in taken), default=255.0) for rgb in spare}
    # Classes with a usual colour choose first, so that no other class takes it.
    for index in sorted(usual, key=lambda index: usual[index] is None):
        shades = _shades(wanted) if (wanted := usual[index]) else []
        free = [shade for shade in shades if all(dist(shade, other) >= APART for other in taken)]
        chosen = wanted if wanted and wanted not in taken else free[0] if free else max(room, key=room.__getitem__)
        taken.append(chosen)
        room = {rgb: min(distance, dist(rgb, chosen)) for rgb, distance in room.items()}
        colours[index] = "#" + bytes(chosen).hex()
    return colours


def _usual(name: str) -> Rgb | None:
    """The last word decides, as it is the noun in English: `urban forest` is green, `forest road` grey."""
    return next((_rgb(_BY_WORD[word]) for word in reversed(words(name)) if word in _BY_WORD), None)


def _shades(rgb: Rgb) -> list[Rgb]:
    blends = ((255, 0.3), (0, 0.35), (255, 0.55), (0, 0.6), (255, 0.75))
    return [tuple(round(value + (towards - value) * share) for value in rgb) for towards, share in blends]


def _rgb(colour: str) -> Rgb:
    return tuple(bytes.fromhex(colour[1:]))
