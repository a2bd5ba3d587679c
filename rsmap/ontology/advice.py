"""What is valid in an ontology, yet likely to give a poor map."""

from collections import defaultdict
from collections.abc import Iterator

from rsmap.ontology.names import words
from rsmap.ontology.schema import Ontology

LONG_PHRASE = 45
"""Words. CLIP reads 77 tokens, the template's included, and drops the rest."""
_CATCH_ALLS = {"other", "unknown", "unclassified", "background", "misc", "miscellaneous", "nodata"}
_NEGATIONS = {"no", "not", "non", "without"}


def advise(ontology: Ontology) -> Iterator[str]:
    """One line for each weakness."""
    if bare := [one.name for one in ontology.classes if not one.descriptions]:
        yield f"no descriptions for {', '.join(bare)}; add a few of how each looks from above"
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for one in ontology.classes:
        if "".join(words(one.name)) in _CATCH_ALLS:
            yield f"{one.name!r} has no look of its own; drop it, as ground that fits no class is reported as novel"
        elif _NEGATIONS & set(words(one.name)[:-1]):
            yield f"the model overlooks the negation in {one.name!r}; name what is there instead"
        if any(len(phrase.split()) > LONG_PHRASE for phrase in one.descriptions):
            yield f"a description of {one.name} is longer than the model reads; split it"
        for phrase in (one.name, *one.synonyms, *one.descriptions):
            users[phrase.casefold()][one.name] = None
    for phrase, names in users.items():
        if len(names) > 1:
            yield f"{' and '.join(names)} share the wording {phrase!r}, which cannot tell them apart; keep it in one"
