"""Repeated detections of one molecule, measured from their places alone."""

from typing import Any, NamedTuple

import numpy as np

from mottle.core.threads import parallel_map, spans
from mottle.points.auto.neighbours import search_tree, some_of

_SAMPLE = 6000
_MOST_REPEATS = 12
REACH = 3.5
"""In spreads: the distance within which most repeats of a detection lie."""


class Repeats(NamedTuple):
    """The mean detections of one molecule, and their standard deviation along an axis."""

    mean: float = 1
    spread_nm: float = 0

    @property
    def are_many(self) -> bool:
        return self.mean >= 2

    @property
    def dispersion(self) -> float:
        """The variance of a count of scattered points over its mean, for geometric repeats."""
        return 2 * self.mean - 1


def clump_shares(tree: Any, repeats: Repeats) -> np.ndarray | None:
    """One over the size of each point's clump: their sum counts the clumps of a region."""
    if repeats.mean == 1:
        return None
    ranks = np.array([1, 2, 3, 4, 6, 9, 14, 22, 40])
    reach = REACH * repeats.spread_nm * (1.5 if tree.m == 3 else 1)

    def shares(rows: slice) -> np.ndarray:
        distances = tree.query(tree.data[rows], ranks[:-1], distance_upper_bound=reach)[0]
        inside = np.isfinite(distances).sum(axis=1)
        return 2 / (ranks[inside - 1] + ranks[inside] - 1)

    return np.concatenate(parallel_map(shares, spans(tree.n, 1 << 14)))


def measure_repeats(scatter: np.ndarray, suspected: Repeats) -> Repeats:
    """From the neighbours of a scattered point, beyond those in a ring of equal area around."""
    if suspected.mean == 1 or len(scatter) < 50:
        return suspected
    tree, sample = search_tree(scatter[:, :2]), search_tree(some_of(scatter[:, :2], _SAMPLE))
    radii = suspected.spread_nm * REACH * np.sqrt([1, 2])
    near, around = sample.count_neighbors(tree, radii) / sample.n - 1
    # With geometric repeats, a detection has twice the mean number of others. A sixth are missed.
    mean = 1 + max(2 * near - around, 0) / 2 * 1.2
    return Repeats(float(min(mean, _MOST_REPEATS)), suspected.spread_nm)
