"""The user's labels: read from files, matched to classes and placed on a scene."""

from rsmap.examples.chips import chip_size, find_chips, list_images
from rsmap.examples.footprint import Footprint
from rsmap.examples.placing import Placed, labels_on, place_examples
from rsmap.examples.reading import Examples, class_of, read_examples
from rsmap.examples.vectors import LabelledLayer, read_labels

__all__ = [
    "Examples",
    "Footprint",
    "LabelledLayer",
    "Placed",
    "chip_size",
    "class_of",
    "find_chips",
    "labels_on",
    "list_images",
    "place_examples",
    "read_examples",
    "read_labels",
]
