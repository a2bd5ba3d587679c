"""Fill holes with mirrored ground, so that the model sees texture and no black edge."""

from dataclasses import dataclass

import numpy as np

from rsmap.scene.frame import Bytes, Flags, Indices


@dataclass(frozen=True)
class Round:
    reach: int
    """How far into a hole the mirror image goes."""
    depth: int
    """How much known ground is mirrored. The image runs to and fro if that is less than the reach."""
    spread: int
    """A known run fills at most this many times its length."""
    only_thin: bool = False


def fill_margin(patch: int) -> int:
    """A filled pixel depends on nothing further away than this."""
    return sum(one.reach + one.depth for one in _rounds(patch))


def fill_holes(rgb: Bytes, valid: Flags, patch: tuple[int, int]) -> None:
    """In place, fill every pixel that could share a patch with a valid one, except within `fill_margin` of the edge.

    `rgb` must be contiguous.
    """
    height, width = valid.shape
    known, flat = valid.copy(), rgb.reshape(3, -1)
    needed = known[tuple(slice(fill_margin(side), -fill_margin(side)) for side in patch)]
    for down, across in zip(_rounds(patch[0]), _rounds(patch[1]), strict=True):
        for is_vertical, one in ((False, across), (True, down)):
            if needed.all():
                return
            holes, sources = _mirror_rows(np.ascontiguousarray(known.T) if is_vertical else known, one)
            if is_vertical:
                holes, sources = (at % height * width + at // height for at in (holes, sources))
            for band in flat:
                band[holes] = band[sources]
            known.ravel()[holes] = True


def _rounds(patch: int) -> tuple[Round, ...]:
    thin = max(1, patch // 8)
    return (
        # A thin hole is closed across its width, whichever way it runs.
        Round(thin, thin, thin, only_thin=True),
        # One true mirror image, since a repeated one looks like crops. A speck would paint a flat square: it waits.
        Round(patch, patch, 4),
        Round(patch, thin, patch),
    )


def _mirror_rows(known: Flags, one: Round) -> tuple[Indices, Indices]:
    """Flat indices of the holes that this round fills along their row, and of their mirror images."""
    width = known.shape[1]
    begins = np.ones(known.shape, bool)
    np.not_equal(known[:, 1:], known[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=known.size)
    gaps = np.flatnonzero(~known.ravel()[starts] & (lengths <= (one.reach if one.only_thin else width)))
    first, length = starts[gaps], lengths[gaps]
    left = np.minimum(lengths.take(gaps - 1, mode="clip"), one.depth) * (first % width > 0)
    right = np.minimum(lengths.take(gaps + 1, mode="clip"), one.depth) * ((first + length) % width > 0)
    most_left, most_right = (np.minimum(run * one.spread, one.reach) for run in (left, right))
    from_left = np.minimum(most_left, np.maximum((length + 1) // 2, length - most_right))
    from_right = np.minimum(most_right, length - from_left)

    holes, sources = [], []
    for count, run, edge, way in ((from_left, left, first, 1), (from_right, right, first + length - 1, -1)):
        step = np.arange(count.sum()) - np.repeat(np.cumsum(count) - count, count)
        period = np.repeat(2 * run, count)
        phase, at = step % period, np.repeat(edge, count)
        holes.append(at + way * step)
        sources.append(at - way * (1 + np.minimum(phase, period - 1 - phase)))
    return np.concatenate(holes), np.concatenate(sources)
