"""Which profile a run uses."""

import math
from pathlib import Path

from rsmap.errors import ProfileError
from rsmap.ontology import Ontology
from rsmap.profile.file import Header, load_profile, read_header
from rsmap.profile.model import Profile

BUNDLED = Path(__file__).parent / "bundled"


def choose_profile(
    spec: str, ontology: Ontology, encoder: str, pixel_size: float | None, folder: Path = BUNDLED
) -> Profile | None:
    """Resolve `--profile`: none, auto, the name of a bundled profile, or a file.

    `encoder` is the encoder's fingerprint and `pixel_size` is in metres. Auto takes, of the bundled profiles for
    this encoder and pixel size, the one that knows most of the ontology's classes, and then the broadest.
    """
    if spec == "none":
        return None
    if spec != "auto" and Path(spec).is_file():
        return load_profile(Path(spec), encoder)
    headers = {path: read_header(path) for path in sorted(folder.glob("*.safetensors"))}
    if spec == "auto":
        suited = [path for path, h in headers.items() if h.encoder == encoder and _covers(h, pixel_size)]
        return load_profile(max(suited, key=lambda path: _merit(headers[path], ontology))) if suited else None
    named = [path for path, header in headers.items() if header.name == spec]
    if not named:
        names = ", ".join(["auto", "none", *sorted({header.name for header in headers.values()})])
        raise ProfileError(f"the profile {spec} is neither a file nor bundled; give a file or one of {names}")
    return load_profile(max(named, key=lambda path: headers[path].encoder == encoder), encoder)


def _covers(header: Header, pixel_size: float | None) -> bool:
    return pixel_size is None or not header.pixel_size or header.pixel_size[0] <= pixel_size <= header.pixel_size[1]


def _merit(header: Header, ontology: Ontology) -> tuple[int, float]:
    known = {fingerprint for classes in header.classes.values() for fingerprint in classes}
    breadth = header.pixel_size[1] / header.pixel_size[0] if header.pixel_size else math.inf
    return sum(land.fingerprint in known for land in ontology.classes), breadth
