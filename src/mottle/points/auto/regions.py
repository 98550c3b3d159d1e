"""Islands of any shape that hold more points than the background explains."""

from typing import Any, NamedTuple

import numpy as np

from mottle.points.auto.landscape import Landscape

_LEAST_CONTRAST = 1.8


class Regions(NamedTuple):
    labels: np.ndarray
    """1..k, and 0 outside."""
    surprise: np.ndarray
    """For each label from 0, minus the log of the chance that scatter gives such a region."""

    def where(self, kept: np.ndarray) -> "Regions":
        kept = np.append(False, kept[1:])
        number = np.cumsum(kept, dtype=np.int32) * kept
        return Regions(number[self.labels], np.append(0, self.surprise[kept]))

    def above(self, least: float) -> "Regions":
        return self.where(self.surprise > least)


def surprise(count: Any, expected: Any, repeats: float) -> Any:
    """Chernoff's exponent for the count of scattered molecules with geometric repeats."""
    expected = np.maximum(expected, 1e-9 * count)  # Less would be lost to rounding.
    again, molecules = 1 - 1 / repeats, expected / repeats
    count = np.maximum(count, expected)
    middle = 2 * again * count + molecules / repeats
    tilt = 2 * count / (middle + np.sqrt(np.maximum(middle**2 - (2 * again * count) ** 2, 0)))
    return count * np.log(tilt) - molecules * (tilt / repeats / (1 - again * tilt) - 1)


def numbered(shore: np.ndarray) -> np.ndarray:
    """Labels 1..k from the index of each point's shore point, and 0 for -1."""
    used = np.zeros(shore.max() + 2, np.bool_)
    used[shore + 1] = True
    used[0] = False
    return np.cumsum(used, dtype=np.int32)[shore + 1]


def find_regions(landscape: Landscape, background: np.ndarray, repeats: float) -> np.ndarray:
    """Label the widest islands whose shore is likelier at their density than the background's.

    That holds down to the logarithmic mean of the two densities.
    """
    shore = landscape.widest(landscape.density >= _level(landscape.typical(), background))
    ends = np.flatnonzero(shore == np.arange(len(shore), dtype=np.int32))
    return _without_bumps(landscape, numbered(shore), ends, background, repeats)


def _level(typical: np.ndarray, background: np.ndarray) -> np.ndarray:
    contrast = np.maximum(typical / background, 1.001, out=typical)
    return background * np.maximum((contrast - 1) / np.log(contrast), _LEAST_CONTRAST)


def scored(
    labels: np.ndarray, background_share: np.ndarray, repeats: float, clumps: np.ndarray | None
) -> Regions:
    """`background_share` is the background over the density: summed, the count to expect."""
    expected = np.bincount(labels, background_share)[1:] + 1e-100
    odds = _island_surprise(np.bincount(labels)[1:], expected, repeats)
    if clumps is not None:
        # One molecule may give many detections, but not many separate clumps of them.
        odds = np.maximum(
            odds, _island_surprise(np.bincount(labels, clumps)[1:], expected / repeats, 1)
        )
    return Regions(labels, np.append(0, odds))


def _island_surprise(count: np.ndarray, expected: np.ndarray, repeats: float) -> np.ndarray:
    """An island is drawn around points that chance put close, so each counts a little less."""
    return surprise(count, expected, repeats) - 0.3 * count / (2 * repeats - 1)


def _without_bumps(
    landscape: Landscape,
    labels: np.ndarray,
    ends: np.ndarray,
    background: np.ndarray,
    repeats: float,
) -> np.ndarray:
    """A region that does not stand out from the pass to a larger one is a part of that one."""
    saddles, summits = landscape.tributaries()
    saddle, volume = saddles[ends], landscape.total(1 / landscape.density)[ends]
    level, larger = landscape.density[saddle], labels[summits[saddle]]
    is_bump = (saddle >= 0) & (larger > 0) & (level > 3 * background[ends])
    slight = _island_surprise(landscape.count[ends], level * volume, repeats) < 4
    shallow = (4 * level > landscape.typical()[ends]) & (level > 6 * background[ends])
    is_bump &= slight | shallow
    into = np.append(0, np.where(is_bump, larger, labels[ends]))
    for _ in range(20):
        into = into[into]
    return numbered(into - 1)[labels]


def spread(labels: np.ndarray, links: np.ndarray, open_to: np.ndarray) -> np.ndarray:
    """Let labels creep, from nearest neighbour to nearest neighbour, over the points `open_to`."""
    labels, rows = labels.copy(), np.flatnonzero(open_to & (labels == 0))
    for _ in range(8):
        around = labels[links[rows]]
        reached = around.any(axis=1)
        if not reached.any():
            break
        around = around[reached]
        labels[rows[reached]] = around[np.arange(len(around)), (around > 0).argmax(axis=1)]
        rows = rows[~reached]
    return labels
