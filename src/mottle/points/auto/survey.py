"""What is known of a field before any cluster is named: density, repeats, background, regions."""

import numpy as np

from mottle.points.auto.background import field_sides, local_background, territory_level
from mottle.points.auto.groups import measure_groups
from mottle.points.auto.landscape import Landscape
from mottle.points.auto.neighbours import neighbour_graph, search_tree
from mottle.points.auto.regions import Regions, find_regions, scored, spread
from mottle.points.auto.repeats import Repeats, clump_shares, measure_repeats
from mottle.points.auto.suspicion import suspect_repeats

_NEIGHBOURS, _FEWEST_NEIGHBOURS = 6, 3
_FEW_POINTS = 20
"""Groups of fewer points hold no repeats to speak of, and need a sharper density."""
_OBJECT_MOLECULES = 8
_LIKELY = 3
"""The surprise above which a region is kept out of the background."""
_MOST_ROUNDS = 3


class Survey:
    """Of at least 8 distinct points, near ones together. The precision is that of one of them."""

    def __init__(self, xyz: np.ndarray, precision_nm: float | None, *, in_bursts: bool) -> None:
        self.xyz, self.sides = xyz, field_sides(xyz)
        tree = search_tree(xyz)
        flat = tree if tree.m == 2 else search_tree(xyz[:, :2])
        self.groups = measure_groups(flat, precision_nm)
        few = self.groups.points if self.groups and self.groups.points < _FEW_POINTS else None
        self.repeats = Repeats() if few else suspect_repeats(xyz, flat, precision_nm)
        if precision_nm and in_bursts and not self.repeats.are_many:
            # Molecules that blink may also return much later, even if the scatter hides it.
            self.repeats = Repeats(max(self.repeats.mean, 1.2), precision_nm)
        del flat
        count = round(_NEIGHBOURS * min(self.repeats.mean**0.8, 1.5 if in_bursts else 3.5))
        count = max(round(few / 3), _FEWEST_NEIGHBOURS) if few else count
        self.density, self.sharp_density, self._links = neighbour_graph(tree, count)
        self.is_peak = self.sharp_density[self._links[:, :2]].max(axis=1) <= self.sharp_density
        self.place = np.empty(len(xyz), np.int32)
        """A rank that is similar for points that are near."""
        self.place[tree.indices] = np.arange(len(xyz))
        self._clumps = clump_shares(tree, self.repeats)
        del tree
        landscape = Landscape(self.density, self._links)
        self._links = self._links[:, :4].copy()
        self._settle_background(landscape)

    def _settle_background(self, landscape: Landscape) -> None:
        """Where clusters hold most points, each one set aside lowers the background further."""
        suspected, left = self.repeats, np.inf
        self.background = territory_level(landscape, self.xyz, self.sides, suspected.mean)
        for done in range(_MOST_ROUNDS + 1):
            self.regions = self.regions_of(
                find_regions(landscape, self.background, self.repeats.mean)
            )
            scattered = self.regions.above(_LIKELY).labels == 0
            may_scatter = ~self._in_crowded_objects(scattered) if done == 0 else True
            scattered &= may_scatter
            if done == _MOST_ROUNDS or scattered.sum() >= 0.85 * left:
                break
            left = scattered.sum()
            self.repeats = measure_repeats(self.xyz[scattered], suspected)
            scattered |= _drawn(self.background / self.density) & may_scatter
            self.background = local_background(self.xyz, scattered, self.sides, self.repeats.mean)

    def _in_crowded_objects(self, scattered: np.ndarray) -> np.ndarray:
        """Regions of several molecules that hold most points, so the mean density is their own."""
        labels = self.regions.labels
        is_object = np.bincount(labels) >= _OBJECT_MOLECULES * self.repeats.mean
        inside = (labels > 0) & is_object[labels]
        return inside & (inside.mean() > max(0.65, 1.1 - scattered.mean()))

    @property
    def bar(self) -> float:
        """The surprise that scatter seldom reaches: it has more chances, the more points it has."""
        return np.log(len(self.xyz) / self.repeats.mean) + 0.5

    def regions_of(self, labels: np.ndarray) -> Regions:
        return scored(labels, self.background / self.density, self.repeats.mean, self._clumps)

    def background_among(self, rows: np.ndarray, share: np.ndarray) -> np.ndarray:
        """From points drawn by their chance `share` of being background, which leaves no holes."""
        return local_background(self.xyz[rows], _drawn(share), self.sides, self.repeats.mean)

    def with_fringes(
        self, labels: np.ndarray, contrast: float, within: np.ndarray | bool = True
    ) -> np.ndarray:
        """Labels grown over the points around them that are `contrast` times the background."""
        if not labels.any():
            return labels
        return spread(labels, self._links, within & (self.density > contrast * self.background))


def _drawn(chance: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).random(len(chance)) < chance
