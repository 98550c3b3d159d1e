"""Objects in pieces, such as a pore's corners or a broken filament, and like objects that touch."""

import numpy as np

from mottle.core.graphs import linked_sets
from mottle.points.auto.linkage import join
from mottle.points.auto.moments import Moments, moments
from mottle.points.auto.neighbours import ball, search_tree, some_of
from mottle.points.auto.regions import numbered
from mottle.points.dbscan import dbscan
from mottle.points.labels import members_of

_FEWEST_PIECES, _MOST_PIECES = 2.4, 16
"""In the mean assembly. Pairs of clusters are two clusters each."""
_WIDEST = 40
"""The greatest distance at which pieces are joined, in their own radii."""
_STEP = 1.4
_POINTS_IN_A_GAP = 70
_KNOT_POINTS = 40
_POINTS_IN_A_PATCHY_GAP = 40
_FEWEST_ALIKE = 8
_OVERSIZED = 1.3
_MOST_POINTS = 600
"""Objects of more points than this have outlines that need no help."""
_DIRECTIONS = np.exp(1j * np.pi * np.arange(12) / 12)


def assemble(pieces: Moments) -> np.ndarray | None:
    """The assembly of each label from 0, if the pieces come in groups.

    As the distance at which centres are joined grows, random ones join ever faster. Those of
    assemblies join and then stop, and the distance is set in that lull.
    """
    centres, distances = pieces.centres, np.median(pieces.radii) * np.geomspace(1, _WIDEST, 70)
    heights = np.sort(join(centres, _STEP * distances[-1]).heights)
    before, at, after = (
        len(centres) - np.searchsorted(heights, distances * step) for step in (0.5, 1, _STEP)
    )
    seen, expected = at - after, (at - 1) * (1 - (at / before) ** np.log2(_STEP)) + 1e-9
    lull = expected - seen + seen * np.log(np.maximum(seen, 1e-9) / expected)
    lull *= (
        (seen < 0.6 * expected)
        & (_FEWEST_PIECES * at <= len(centres))
        & (len(centres) <= _MOST_PIECES * at)
    )
    if lull.max() < 5 or np.median(pieces.count) > _MOST_POINTS:
        return None
    return np.append(0, join(centres, distances[lull.argmax()] * _STEP**0.4).group + 1)


def bridge(xyz: np.ndarray, labels: np.ndarray, density: np.ndarray) -> np.ndarray:
    """Close the gaps of a few spacings that chance leaves in a line, or around a knot in a disc."""
    regions = moments(xyz, labels)
    variances = np.linalg.eigvalsh(regions.covariance)
    is_long = np.append(False, variances[:, -1] > 9 * variances[:, -2])
    is_knot = np.append(False, regions.count < min(_KNOT_POINTS, regions.count.max() / 10))
    if len(regions.count) < 2 or not (is_long | is_knot).any():
        return labels
    rows = np.flatnonzero(labels)[::2]
    ends = some_of(rows[(is_long | is_knot)[labels[rows]]], 100_000)
    distance, other = search_tree(xyz[rows]).query(xyz[ends], [*range(1, min(len(rows), 24) + 1)])
    typical = np.exp(np.bincount(labels, np.log(density))[1:] / regions.count)
    first, second = np.broadcast_arrays(labels[ends, None], labels[rows[other]])
    in_larger = is_knot[first] & (regions.count[second - 1] > 10 * regions.count[first - 1])
    gap = ball(distance, xyz.shape[1]) * typical[np.where(in_larger, second, first) - 1]
    close = (gap < _POINTS_IN_A_GAP) & (is_long[first] | in_larger)
    return linked_sets(first[close], second[close], len(is_long))[labels]


def close_outlines(
    xyz: np.ndarray, labels: np.ndarray, density: np.ndarray, volume: float
) -> np.ndarray:
    """On an empty field, join large and patchy lines, as of membranes, across their wider gaps."""
    pieces, inside, dimensions = moments(xyz, numbered(labels - 1)), labels > 0, xyz.shape[1]
    variances = np.linalg.eigvalsh(pieces.covariance)
    is_line = (variances[:, -1] > 6 * variances[:, -2]) & (pieces.count > _MOST_POINTS)
    if pieces.count[is_line].sum() < len(xyz) / 2:
        return labels
    sparsest = np.quantile(density[inside], 0.002)
    # A gap may be a little wider than the lines' own, if no stray is likely to fall in it.
    room = min(_POINTS_IN_A_PATCHY_GAP / sparsest, 0.2 * volume / (np.sum(~inside) + 1))
    island = dbscan(xyz, (room / ball(1, dimensions)) ** (1 / dimensions), 1)[0] + labels.max()
    joined = linked_sets(labels[inside], island[inside], island.max() + 1)[island]
    return numbered(np.where(np.isin(island, island[inside]), joined, -1))


def to_common_size(
    xy: np.ndarray, labels: np.ndarray, dense: np.ndarray, clump: float
) -> np.ndarray:
    """Where most objects are round and of one size: part those that touch, and join halves.

    Strays are trimmed, and `dense` points within an object are taken in. One stray molecule gives
    about `clump` points.
    """
    objects = moments(xy, labels)
    radii = objects.radii * 2**0.5
    low, radius, high = np.quantile(
        radii, [0.15, 0.35, 0.55], weights=objects.count**0.5, method="inverted_cdf"
    )
    short, long = np.linalg.eigvalsh(objects.covariance).T
    if len(radii) < _FEWEST_ALIKE or high > 1.45 * low or np.median(long / short) > 4:
        return labels
    usual = np.median(objects.count[radii >= low])
    if usual > _MOST_POINTS:
        return labels
    labels = _parted(xy, labels, radii > _OVERSIZED * radius, radius, usual)
    strays = np.count_nonzero(labels == 0) / np.ptp(xy, axis=0).prod() * ball(3 * radius, 2)
    for _ in range(2):
        labels = np.append(0, join(moments(xy, labels).centres, 1.85 * radius).group + 1)[labels]
        objects = moments(xy, labels)
        # An object with more than the usual count may really be larger.
        reach = np.maximum(1.7 * radius, 3 * objects.radii * (objects.count > 1.6 * usual))
        near = np.hypot(*(xy - objects.centres[labels - 1]).T) <= reach[labels - 1]
        # Strays are few: an object with many points out there really is that wide.
        most = np.minimum(0.3 * objects.count, 3 * strays + 1.5 * clump)
        near |= (np.bincount(labels, ~near)[1:] > most)[labels - 1]
        labels = numbered(labels * near - 1)
    loose = np.flatnonzero(dense & (labels == 0))
    distance, closest = search_tree(moments(xy, labels).centres).query(xy[loose])
    labels[loose] = (closest + 1) * (distance < 1.35 * radius)
    return labels


def _parted(
    xy: np.ndarray, labels: np.ndarray, oversized: np.ndarray, radius: float, usual: float
) -> np.ndarray:
    labels, members = labels.copy(), members_of(labels)
    waiting, highest = [members[each] for each in np.flatnonzero(oversized)], len(members)
    while waiting:
        rows = waiting.pop()
        if (beyond := _beyond_gap(xy[rows], radius, usual)) is not None:
            labels[rows[beyond]] = highest = highest + 1
            waiting += [rows[beyond], rows[~beyond]]
    return labels


def _beyond_gap(xy: np.ndarray, radius: float, usual: float) -> np.ndarray | None:
    """The points past the widest gap that crosses an oversized object and leaves two of a size."""
    least, strays = max(int(0.35 * usual), 2), 1 + int(0.06 * usual)
    if len(xy) < 2 * least + strays or xy.var(axis=0).sum() < (_OVERSIZED * radius) ** 2:
        return None
    along = xy @ np.array([_DIRECTIONS.real, _DIRECTIONS.imag])
    inner = np.sort(along, axis=0)[least - 1 : len(xy) - least + 1]
    widths = inner[strays:] - inner[:-strays]
    start, direction = np.unravel_index(widths.argmax(), widths.shape)
    if widths[start, direction] < 0.5 * radius:
        return None
    return along[:, direction] > inner[start, direction] + widths[start, direction] / 2
