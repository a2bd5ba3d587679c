"""The classes that a map may hold, and the words that describe them."""

from rsmap.ontology.load import bundled_ontologies, load_ontology, ontology_of_names
from rsmap.ontology.schema import LandClass, Ontology

__all__ = ["LandClass", "Ontology", "bundled_ontologies", "load_ontology", "ontology_of_names"]
