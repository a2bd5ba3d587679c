"""YAML files that people type: every value keeps its spelling, and every fault gets its line."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from rsmap.errors import RsmapError

FORMAT_VERSION = 1
MAX_BYTES = 4_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000

Place = tuple[str | int, ...]


@dataclass(frozen=True)
class YamlFile:
    """The content of a file as dicts, lists, strings and None, with the line of each value."""

    path: Path
    content: dict[str, Any]
    lines: dict[Place, int]

    def locate(self, place: Place) -> str:
        """The file and line of a value, or of the nearest value around it."""
        while place and place not in self.lines:
            place = place[:-1]
        return f"{self.path}, line {self.lines[place]}" if place else str(self.path)


class _Fault(yaml.MarkedYAMLError):
    """Well-formed YAML that rsmap does not accept."""


def read_yaml(path: Path, error: type[RsmapError]) -> YamlFile:
    """Read a mapping. Scalars stay text, so `no` is not false and `010` is not eight; the schema gives them types."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise error(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB; check that it is the right file")
        _check_depth(data)
        lines: dict[Place, int] = {}
        root = yaml.compose(data, yaml.CSafeLoader)
        content = _plain(root, (), lines) if root else None
    except OSError as cause:
        raise error(f"cannot read {path}: {cause.strerror}; check the path") from cause
    except yaml.reader.ReaderError as cause:
        raise error(f"{path} is not UTF-8 text (byte {cause.position}); save it as UTF-8") from cause
    except yaml.MarkedYAMLError as cause:
        raise error(_syntax_message(path, data, cause)) from cause
    if not isinstance(content, dict | None):
        raise error(f"{path} does not hold `key: value` lines at its top level; check that it is the right file")
    document = YamlFile(path, content or {}, lines)
    version = document.content.pop("format_version", None) or str(FORMAT_VERSION)
    if version not in (str(FORMAT_VERSION), f"{FORMAT_VERSION}.0"):
        raise error(
            f"{document.locate(('format_version',))}: format_version is {version!r}, but this rsmap reads "
            f"version {FORMAT_VERSION}; upgrade rsmap if the file comes from a newer one"
        )
    return document


def _syntax_message(path: Path, data: bytes, cause: yaml.MarkedYAMLError) -> str:
    where = f"{path}, line {cause.problem_mark.line + 1}" if cause.problem_mark else str(path)
    if isinstance(cause, _Fault):
        return f"{where}: {cause.problem}"
    for number, line in enumerate(data.decode("utf-8-sig", "replace").splitlines(), 1):
        # What comes along with text that is copied from a web page or a chat.
        if re.match(r"[ -]*(\w+:)?\xa0", line):
            return f"{path}, line {number}: YAML takes no no-break space here; type an ordinary space"
        if line.startswith("```"):
            return f"{path}, line {number}: a code fence is no YAML; remove the lines that start with ```"
    context = f" {cause.context} from line {cause.context_mark.line + 1}" if cause.context_mark else ""
    return (
        f"{where}: not valid YAML ({cause.problem}{context}); "
        "indent with spaces, not tabs, and put quotes around text that holds ': '"
    )


def _check_depth(data: bytes) -> None:
    """Count on the event stream, since building the tree recurses in C and would crash."""
    depth = 0
    for event in yaml.parse(data, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            mark: Any = event.start_mark  # the C parser has a class of its own for it
            raise _Fault(problem=f"nested past the limit of {MAX_DEPTH} levels", problem_mark=mark)


def _plain(node: yaml.Node, place: Place, lines: dict[Place, int]) -> Any:
    lines.setdefault(place, node.start_mark.line + 1)
    if len(place) > MAX_DEPTH or len(lines) > MAX_VALUES:
        problem = f"expands past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels; use fewer aliases"
        raise _Fault(problem=problem, problem_mark=node.start_mark)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*place, index), lines) for index, item in enumerate(node.value)]
    if isinstance(node, yaml.ScalarNode):
        return None if node.tag.endswith(":null") else node.value
    mapping: dict[str, Any] = {}
    for key_node, value in node.value:
        if not isinstance(key_node, yaml.ScalarNode):
            raise _Fault(problem="a key must be a plain word", problem_mark=key_node.start_mark)
        # Options are spelt max-risk and their keys max_risk; either will do.
        key = re.sub(r"(?<=[a-z])-(?=[a-z])", "_", key_node.value.strip())
        if key in mapping:
            problem = f"{key!r} was already given on line {lines[*place, key]}; remove one, or start a new entry with -"
            raise _Fault(problem=problem, problem_mark=key_node.start_mark)
        lines[*place, key] = key_node.start_mark.line + 1
        mapping[key] = _plain(value, (*place, key), lines)
    merged = mapping.pop("<<", [])
    for shared in merged if isinstance(merged, list) else [merged]:
        if not isinstance(shared, dict):
            raise _Fault(problem="<< must point to `key: value` lines", problem_mark=node.start_mark)
        mapping = shared | mapping
    return mapping
