"""The profile file: safetensors with a JSON header, so that opening one runs no code."""

import json
from pathlib import Path

from pydantic import BaseModel, PositiveFloat
from safetensors import SafetensorError, safe_open
from safetensors.torch import load, save

from rsmap.errors import ProfileError
from rsmap.paths import replacing
from rsmap.profile.model import Group, Profile

FORMAT_VERSION = 1
MAX_BYTES = 5_000_000
HEADER_KEY = "rsmap_profile"


class Header(BaseModel):
    """What a profile says about itself."""

    name: str
    encoder: str
    ontology: str
    pixel_size: tuple[PositiveFloat, PositiveFloat] | None
    credit: str
    classes: dict[str, tuple[str, ...]]
    fingerprint: str


def save_profile(profile: Profile, path: Path) -> None:
    """Write the profile in one step; a file already there stays whole if that fails."""
    header = {"format_version": FORMAT_VERSION, "fingerprint": profile.fingerprint, **profile.header()}
    content = save(profile.flat_tensors(), {HEADER_KEY: json.dumps(header, sort_keys=True)})
    if len(content) > MAX_BYTES:
        raise ProfileError(f"{path} would take {len(content) / 1e6:.1f} MB and the limit is 5 MB; use fewer classes")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            temporary.write_bytes(content)
    except OSError as error:
        raise ProfileError(f"cannot write {path} ({error.strerror}); choose another place") from error


def read_header(path: Path) -> Header:
    """The header alone, which is enough to choose among profiles."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ProfileError(f"{path} is no profile: it is larger than 5 MB; make one with rsmap fit")
        with safe_open(path, "pt") as file:
            header = json.loads(file.metadata()[HEADER_KEY])
        if header["format_version"] > FORMAT_VERSION:
            raise ProfileError(
                f"{path} has profile format {header['format_version']} and this rsmap reads up to "
                f"{FORMAT_VERSION}; upgrade rsmap"
            )
        return Header.model_validate(header)
    except OSError as error:
        raise ProfileError(f"cannot read the profile {path} ({error.strerror or error}); check the path") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ProfileError(f"{path} is damaged or is no profile; make one with rsmap fit") from error


def load_profile(path: Path, encoder: str | None = None) -> Profile:
    """Read a profile. With `encoder`, a fingerprint, one that was made for another encoder is refused."""
    header = read_header(path)
    if encoder is not None and header.encoder != encoder:
        raise ProfileError(
            f"{path} was made for another model or preprocessing ({header.encoder}, not {encoder}); use the "
            "--model that it was fitted with, or fit it again with rsmap fit"
        )
    flat = load(path.read_bytes())
    groups = {
        name: Group({key.removeprefix(f"{name}/"): t for key, t in flat.items() if key.startswith(f"{name}/")}, classes)
        for name, classes in header.classes.items()
    }
    profile = Profile(header.name, header.encoder, groups, header.ontology, header.pixel_size, header.credit)
    if profile.fingerprint != header.fingerprint:
        raise ProfileError(f"{path} is damaged: its content does not match its checksum; copy or fit it again")
    return profile
