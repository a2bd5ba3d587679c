"""Ontologies as YAML text."""

import json

import yaml

from rsmap.ontology.names import is_cloud
from rsmap.ontology.schema import Ontology

_STARTER_HEAD = """\
# Check this file with `rsmap ontology check FILE`; map with it through `rsmap classify SCENE --ontology FILE`.
format_version: 1
name: {name}
# pixel_size: [10, 30]   # the imagery that the wording suits, in metres
# patch: 640m            # how much ground the model sees at once
# detail: fine           # or patch, for classes that are whole places, such as airports

# Only name and code are needed, but three to five descriptions a class help most.
# Each completes "a satellite photo of ...": say what is seen from above, in colour, texture and shape.
classes:
"""
_STARTER_CLASS = """\
  - name: {name}
    code: {code}
    colour: "{colour}"
    synonyms: []
    descriptions: []
    confusers: []
"""


def to_yaml(ontology: Ontology) -> str:
    """A file that loads as this very ontology."""
    content = ontology.model_dump(mode="json", exclude_defaults=True)
    for listed, one in zip(content["classes"], ontology.classes, strict=True):
        if one.unobserved != is_cloud(one.name):
            listed["unobserved"] = one.unobserved
    return yaml.safe_dump({"format_version": 1} | content, sort_keys=False, allow_unicode=True, width=120)


def starter(ontology: Ontology) -> str:
    """A file with these names, codes and colours, and room for the wording."""
    entries = (
        _STARTER_CLASS.format(name=_quoted(one.name), code=one.code, colour=one.colour) for one in ontology.classes
    )
    return _STARTER_HEAD.format(name=_quoted(ontology.name)) + "\n".join(entries)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
