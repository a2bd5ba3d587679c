"""Fill holes with mirrored ground, so that the model sees texture and no black edge."""

import numpy as np

from rsmap.scene.frame import Bytes, Flags, Indices


def fill_margin(patch: int) -> int:
    """A filled pixel depends on nothing further away than this."""
    return sum(reach + _depth(reach) for reach in _reaches(patch))


def fill_holes(rgb: Bytes, valid: Flags, patch: tuple[int, int]) -> None:
    """In place, fill every pixel that could share a patch with a valid one. `rgb` must be contiguous."""
    height, width = valid.shape
    known, flat = valid.copy(), rgb.reshape(3, -1)
    for down, across in zip(_reaches(patch[0]), _reaches(patch[1]), strict=True):
        is_last = (down, across) == patch
        for is_vertical, reach in ((False, across), (True, down)):
            holes, sources = _mirror_rows(np.ascontiguousarray(known.T) if is_vertical else known, reach, is_last)
            if is_vertical:
                holes, sources = (at % height * width + at // height for at in (holes, sources))
            for band in flat:
                band[holes] = band[sources]
            known.ravel()[holes] = True


def _reaches(patch: int) -> tuple[int, ...]:
    # Short rounds first, so that a thin hole is closed across its width, whichever way it runs.
    return max(1, patch // 8), max(1, patch // 2), patch


def _depth(reach: int) -> int:
    """How much known ground is mirrored, at most."""
    return max(1, reach // 2)


def _mirror_rows(known: Flags, reach: int, is_last: bool) -> tuple[Indices, Indices]:
    """Flat indices of holes within `reach` of a known pixel in their row, and of their mirror images."""
    width = known.shape[1]
    begins = np.ones(known.shape, bool)
    np.not_equal(known[:, 1:], known[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    lengths = np.diff(starts, append=known.size)
    gaps = np.flatnonzero(~known.ravel()[starts])
    first, length = starts[gaps], lengths[gaps]
    left = np.minimum(lengths.take(gaps - 1, mode="clip"), _depth(reach)) * (first % width > 0)
    right = np.minimum(lengths.take(gaps + 1, mode="clip"), _depth(reach)) * ((first + length) % width > 0)
    # Until the last round a speck spreads no further than twice its size, or it would paint a flat square.
    most_left, most_right = (np.minimum(run * (reach if is_last else 2), reach) for run in (left, right))
    from_left = np.minimum(most_left, np.maximum((length + 1) // 2, length - most_right))
    from_right = np.minimum(most_right, length - from_left)

    holes, sources = [], []
    for count, run, edge, way in ((from_left, left, first, 1), (from_right, right, first + length - 1, -1)):
        step = np.arange(count.sum()) - np.repeat(np.cumsum(count) - count, count)
        # The mirror image runs to and fro where the known run is shorter than the gap.
        period = np.repeat(2 * run, count)
        phase, at = step % period, np.repeat(edge, count)
        holes.append(at + way * step)
        sources.append(at - way * (1 + np.minimum(phase, period - 1 - phase)))
    return np.concatenate(holes), np.concatenate(sources)
