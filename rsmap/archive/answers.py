"""What the worker says about a scene."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from rsmap.archive.entry import printable
from rsmap.errors import MissedError, OutputError, RsmapError, SceneError
from rsmap.scene import redact

# How GDAL, curl, urllib and the system say that a file could not be reached, and not that it is bad.
OUT_OF_REACH = re.compile(
    r"HTTP (response code|error code|error)[^\d(]{0,3}(0|40[0138]|429|5\d\d)\b|response_code=(0|40[0138]|429|5\d\d)\b"
    r"|CURL error|urlopen error|timed out|connection (refused|reset)|closed connection|could not resolve"
    r"|credentials|token has expired|ExpiredToken|Access ?Denied|AWS_SECRET_ACCESS_KEY|Access Key Id"
    r"|Input/output error|Stale file handle|Transport endpoint|Host is down",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Mapped:
    result: dict[str, Any]
    up_to_date: bool
    seconds: float


@dataclass(frozen=True)
class NeedsPool:
    """No pool has been drawn yet for scenes of this kind."""

    kind: str
    has_examples: bool


@dataclass(frozen=True)
class Fault:
    """`unreadable` may pass, and `crash` may be another scene's doing; if they last, they are as `bad`.

    `out of reach` and `held` are not the scene's fault, so it stays pending.
    """

    kind: Literal["bad", "unreadable", "crash", "out of reach", "held"]
    cause: str

    @property
    def blames_scene(self) -> bool:
        return self.kind not in ("out of reach", "held")


def fault_of(error: Exception, address: str) -> Fault:
    cause = printable(" ".join(redact(str(error)).split()))
    if isinstance(error, SceneError):
        # A folder called "credentials" says nothing about the fault.
        reason = cause.replace(redact(address), "")
        return Fault("out of reach" if OUT_OF_REACH.search(reason) else "unreadable", cause)
    if isinstance(error, MissedError):
        return Fault("bad", f"{cause}. To learn from examples on other scenes, use --pool archive or rsmap fit")
    if isinstance(error, OutputError | OSError):
        return Fault("held", cause)
    return Fault("bad", cause if isinstance(error, RsmapError) else f"{type(error).__name__}: {cause}")
