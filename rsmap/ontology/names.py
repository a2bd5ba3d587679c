"""Finding a class from the way someone spelt it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence


def spelling(name: str) -> str:
    """A name without its case and word breaks: `AnnualCrop` and `annual_crop` are one."""
    return re.sub(r"[\s_\-]+", "", unicodedata.normalize("NFKC", name).casefold())


def words(name: str) -> list[str]:
    """The words of a name in lower case, less accents, joining words and plural endings."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    found = re.findall(r"[^\W_]+|[<>+]", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold())
    return [re.sub(r"(?<=[^\Ws]{2})s$", "", word) for word in found if word not in ("and", "or")]


def is_cloud(name: str) -> bool:
    """True for `clouds` and `cloud shadow`, but not for `cloud forest`."""
    return set(words(name)) - {"shadow", "cover"} == {"cloud"}


def _gist(name: str) -> str:
    return "".join(word for word in words(name) if word != "area")


class NameIndex:
    """Tries the code, the name, the name more loosely, then the synonyms. A match must be the only one of its kind."""

    def __init__(self, codes: Sequence[int], names: Sequence[str], synonyms: Sequence[Iterable[str]]) -> None:
        self._positions: dict[tuple[str, str], set[int]] = defaultdict(set)
        for position, (code, name, others) in enumerate(zip(codes, names, synonyms, strict=True)):
            keys = [("code", str(code)), ("name", spelling(name)), ("gist", _gist(name))]
            for key in keys + [("synonym", _gist(other)) for other in others]:
                self._positions[key].add(position)

    def find(self, given: str | float) -> int | None:
        """The position of a class, or None."""
        text = str(given).strip()
        # Tables turn a column of codes into floats as soon as one row is empty.
        code = re.sub(r"^0*(\d+)(?:[.,]0*)?$", r"\1", text)
        for key in (("code", code), ("name", spelling(text)), ("gist", _gist(text)), ("synonym", _gist(text))):
            if key[1] and (positions := self._positions.get(key)):
                return next(iter(positions)) if len(positions) == 1 else None
        return None
