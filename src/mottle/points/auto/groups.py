"""Fields of small groups, such as sparsely labelled pores, which are not repeats of molecules."""

from typing import Any, NamedTuple

import numpy as np

from mottle.points.auto.assemblies import assemble
from mottle.points.auto.linkage import join
from mottle.points.auto.moments import moments
from mottle.points.auto.neighbours import ball, some_of
from mottle.points.auto.regions import numbered
from mottle.points.auto.suspicion import widest_molecule
from mottle.points.dbscan import dbscan

_FEWEST_POINTS, _SAMPLE, _NEIGHBOURS = 30, 1000, 80
_FEWEST_IN_A_GROUP, _MOST_IN_A_GROUP = 3, 45
_OWN_SHARE = 0.6
"""Of a point's neighbours, those that the ring around does not explain. A line has 0.59."""
_TOO_MANY_TO_BE_EVEN = 9
"""A molecule bleaches at random: the quartiles of this many repeats would lie 2.8-fold apart."""
_MEDIAN_PAIR = 1.665
"""The distance of two points of a Gaussian, in its standard deviations."""


class Groups(NamedTuple):
    reach_nm: float
    points: float
    """In a usual one."""


def measure_groups(tree: Any, precision_nm: float | None) -> Groups | None:
    """None unless most points of a tree in x and y lie in small groups that are not molecules.

    Their reach is where a disc around a point most clearly outnumbers the ring of equal area.
    """
    if tree.n < _FEWEST_POINTS:
        return None
    distance = tree.query(some_of(tree.data, _SAMPLE), range(2, min(_NEIGHBOURS, tree.n)))[0] + 1e-9
    pairs = np.sort(distance, axis=None)
    radii = np.geomspace(np.median(distance[:, 0]), np.quantile(distance[:, -1], 0.1) / 2**0.5, 40)
    inside, with_ring, farther = np.searchsorted(pairs, np.outer([1, 2**0.5, 2], radii)) / len(
        distance
    )
    surplus = 2 * inside - with_ring
    clarity = surplus / np.sqrt(with_ring + 1)
    # The first clear peak: a later one is of groups that chance or a lattice put close together.
    levelled = np.append(clarity[2:] < 1.01 * clarity[:-2], [True, True])
    best = np.argmax(levelled & ((clarity >= 0.75 * clarity.max()) | (farther < 1.05 * inside)))
    reach, others = radii[best], surplus[best]
    low, usual, high = np.quantile(np.sum(distance < reach, axis=1) + 1, [0.25, 0.5, 0.75])
    if others < max(1.5, _OWN_SHARE * inside[best]):
        return None
    if not 0.8 * inside[best] < usual <= _MOST_IN_A_GROUP:
        return None
    are_clusters = others + 1 >= _TOO_MANY_TO_BE_EVEN and high < (2.3 if others > 18 else 2) * low
    if precision_nm:
        least = 1.4 * precision_nm if are_clusters else widest_molecule(precision_nm)
        are_clusters = _width(pairs[pairs < reach] / reach, others / inside[best]) * reach > least
    return Groups(float(reach), float(usual)) if are_clusters else None


def _width(pairs: np.ndarray, own_share: float) -> float:
    """A group's standard deviation, from sorted distances up to 1, of which the rest lie evenly."""
    own = np.linspace(0, 1, len(pairs)) - (1 - own_share) * pairs**2
    return pairs[np.argmax(own > own_share / 2)] / _MEDIAN_PAIR


def label_groups(
    xyz: np.ndarray, groups: Groups, area_nm2: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Labels, each point's chance to be no stray, and from label 0 each group's to be real.

    None unless the groups stand apart on a nearly empty field, where no density is needed.
    """
    xyz = xyz / [1, 1, 2][: xyz.shape[1]]
    # A large object among the groups is not cut to their size.
    island = dbscan(xyz, groups.reach_nm / 2, 1)[0]
    is_large = np.bincount(island)[island] > 6 * groups.points
    group = np.where(is_large, len(xyz) + island, join(xyz, groups.reach_nm).group)
    count = np.bincount(group)
    is_lone = count < max(_FEWEST_IN_A_GROUP, groups.points / 5)
    lone = count[is_lone].sum()
    if np.sum(~is_lone) < 4 or lone > (0.2 if groups.points < 10 else 0.08) * len(xyz):
        return None
    objects = moments(xyz, numbered(np.where(is_lone[group], -1, group)))
    touching = len(join(objects.centres, 1.3 * groups.reach_nm).heights) / len(objects.count)
    if max(touching, is_large.mean()) > 0.1 or assemble(objects) is not None:
        return None
    from scipy.special import gammaln

    strays = (lone + 1) / area_nm2 * ball(groups.reach_nm, 2)
    by_chance = lone * np.exp((count - 1) * np.log(strays) - gammaln(count + 1))
    chance = 1 - by_chance / np.bincount(count)[count]
    kept = ~is_lone & (chance > 0.5)
    if not kept.any():
        return None
    confidence = np.clip(1 - strays / count[group], 0.01, 1)
    return numbered(np.where(kept[group], group, -1)), confidence, np.append(0, chance[kept])
