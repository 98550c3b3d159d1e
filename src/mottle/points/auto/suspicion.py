"""A first guess at the repeats, made before any cluster is set aside."""

from typing import Any

import numpy as np

from mottle.points.auto.neighbours import search_tree, some_of
from mottle.points.auto.repeats import REACH, Repeats

_SAMPLE = 30_000
_SPARSEST_SHARES = 0.12, 0.04, 0.01
_STANDARD_ERRORS = 4.8
_LABEL_NM = 10


def suspect_repeats(xyz: np.ndarray, flat: Any, precision_nm: float | None) -> Repeats:
    """`flat` is the tree in x and y, along which detections are most precise."""
    repeats = _among_the_loneliest(flat)
    if repeats.mean == 1 and xyz.shape[1] == 3:
        # In a crowded volume, clumps hide each other unless a layer is looked at.
        low, high = np.quantile(xyz[:, 2], [0.4, 0.6])
        layer = _among_the_loneliest(search_tree(xyz[(xyz[:, 2] >= low) & (xyz[:, 2] <= high), :2]))
        if layer.mean > 1 and _is_crowded(flat, 0.6 * layer.spread_nm):
            repeats = layer
    if precision_nm is None:
        return repeats
    if repeats.mean == 1:
        is_unsure = _is_crowded(flat, precision_nm)
    else:
        # The more points a clump has, the closer are the nearest for its width.
        is_unsure = repeats.spread_nm * (repeats.mean / 3) ** 0.5 > widest_molecule(precision_nm)
    return _at_the_precision(flat, precision_nm) if is_unsure else repeats


def _is_crowded(tree: Any, spread_nm: float) -> bool:
    """Whether no clump of this spread could stand apart, even where the points are sparsest."""
    reach = tree.query(some_of(tree.data, _SAMPLE // 10), [min(13, tree.n)])[0]
    return bool(np.quantile(reach, 0.96) < 6 * spread_nm)


def _among_the_loneliest(tree: Any) -> Repeats:
    """From whether even the loneliest points of a tree in x and y come in clumps.

    Whatever the local density, scattered points lie evenly within the distance of the 12th
    neighbour. Clusters leave the sparsest places alone, and repeats do not.
    """
    if tree.n < 50:
        return Repeats()
    sample = some_of(tree.data, _SAMPLE)
    distance = tree.query(sample, [2, 13])[0] + 1e-300
    sparsest = np.argsort(-distance[:, 1], kind="stable")
    closest, farthest = distance[sparsest].T
    closeness = (1 - (closest / farthest) ** 2) ** 11  # Even between 0 and 1, in scatter.
    counts = [max(int(share * len(sample)), 25) for share in _SPARSEST_SHARES]
    if max((closeness[:n].mean() - 0.5) * np.sqrt(12 * n) for n in counts) < _STANDARD_ERRORS:
        return Repeats()
    clumped = closest[: counts[1]][closeness[: counts[1]] > 0.5]
    spread = float(np.quantile(clumped if len(clumped) else closest, 0.45))
    others = tree.query(some_of(sample[sparsest[: len(sample) // 2]], 1000), 50)[0]
    mean = np.sum(others < REACH * spread, axis=1).mean()
    return Repeats(float(np.clip(mean, 1.2, 5)), spread)


def _at_the_precision(tree: Any, precision_nm: float) -> Repeats:
    """From the neighbours within a few precisions, beyond those in a ring of equal area around."""
    sample = some_of(tree.data, _SAMPLE // 5)
    near, around = (
        tree.query_ball_point(sample, radius, return_length=True) - 1
        for radius in 2.5 * precision_nm * np.sqrt([1, 2])
    )
    surplus = np.clip(2 * near - around, -10, 10)
    if np.mean(np.sign(surplus)) < max(0.12, _STANDARD_ERRORS / len(sample) ** 0.5):
        return Repeats()
    return Repeats(float(np.clip(1 + surplus.mean() / 1.2, 1.2, 5)), 1.2 * precision_nm)


def widest_molecule(precision_nm: float) -> float:
    """Of one molecule's detections: stated precisions flatter, and a label has a size."""
    return float(np.hypot(1.7 * precision_nm, _LABEL_NM))
