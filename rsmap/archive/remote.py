"""Buckets and servers: what they hold, and which version of it."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any, TypeVar

from rsmap.archive.entry import Entry, Version
from rsmap.archive.wanted import Wanted, fixed_part, scenes_among
from rsmap.errors import ArchiveError, SceneError, UsageError
from rsmap.scene import redact
from rsmap.scene.remote import fetch, file_system, is_bucket, is_remote

REQUESTS_AT_ONCE = 16

Answer = TypeVar("Answer")


def in_parallel(ask: Callable[[str], Answer], addresses: Sequence[str]) -> list[Answer]:
    if not any(map(is_remote, addresses)):
        return list(map(ask, addresses))
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
        return list(threads.map(ask, addresses))


def list_bucket(url: str) -> list[Entry]:
    """The scenes under a prefix, or those that a glob matches, from the listing alone."""
    if not is_bucket(url):
        raise UsageError(f"{redact(url)} cannot be listed; give an s3:// prefix, a catalog.json or a list of URLs")
    path = url.removeprefix("s3://").rstrip("/")
    root = "/".join(fixed_part(path.split("/")))
    with _bucket(url) as bucket:
        objects = bucket.find(root, detail=True)
        matches = ["."] if root == path else bucket.glob(path)
    files = {key.removeprefix(f"{root}/"): facts for key, facts in objects.items() if key.startswith(f"{root}/")}
    wanted = Wanted(match.removeprefix(f"{root}/") for match in matches)
    return [
        Entry(f"s3://{PurePosixPath(root, one.source)}", name, [_version(files[file]) for file in one.files])
        for one, name in scenes_among(files, wanted, PurePosixPath(root).name)
    ]


def versions_at(url: str) -> list[Version]:
    """The version of one file; none if it is out of reach."""
    try:
        if not is_bucket(url):
            return [Version(0, 0, fetch(url, 1)[1])]
        with _bucket(url) as bucket:
            return [_version(facts) for facts in bucket.find(url, detail=True).values()]
    except (SceneError, ArchiveError):
        return []


def _version(facts: dict[str, Any]) -> Version:
    modified = facts.get("LastModified")
    return Version(facts["size"], modified.timestamp() if modified else 0, facts.get("ETag", ""))


@contextmanager
def _bucket(url: str) -> Iterator[Any]:
    if (bucket := file_system(url)) is None:
        raise UsageError(f"{url} needs s3fs; install it with pip install s3fs")
    try:
        yield bucket
    except Exception as error:  # botocore's errors share no class with those of s3fs
        raise ArchiveError(
            f"{redact(url)} cannot be listed ({redact(str(error))}); check the address and the credentials"
        ) from error
