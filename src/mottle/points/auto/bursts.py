"""Detections of one molecule, known from a trace's id or found from the frames."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from mottle.points.auto.neighbours import search_tree, some_of
from mottle.points.dbscan import dbscan
from mottle.points.delaunay import distinct
from mottle.points.sample import Sample
from mottle.points.tracks import link

_FEWEST_POINTS = 50
_SAMPLE = 30_000
_RADIUS_IN_PRECISIONS = 4.5
_LONGEST_GAP = 0.05
"""As a share of the movie."""
_WIDEST_TRACE_NM = 20
"""Ids that span more are not those of resting molecules."""


class Bursts(NamedTuple):
    of: np.ndarray
    """The burst of each detection, from 0."""
    precision_nm: float
    """Of one detection."""
    gap_frames: int | None = None
    """The longest dark time within a burst; None for traces."""

    @property
    def radius_nm(self) -> float:
        return _RADIUS_IN_PRECISIONS * self.precision_nm

    @property
    def spread_nm(self) -> float:
        """The precision of a burst's mean place."""
        return self.precision_nm * np.mean(1 / np.bincount(self.of)) ** 0.5

    def means(self, columns: np.ndarray) -> np.ndarray:
        sums = np.column_stack([np.bincount(self.of, column) for column in columns.T])
        return sums / np.bincount(self.of)[:, None]


def find_bursts(sample: Sample) -> Bursts | None:
    return _from_traces(sample) or _from_frames(sample)


def _from_traces(sample: Sample) -> Bursts | None:
    """A trace is cut where it jumps to another molecule."""
    if sample.trace is None or not np.isfinite(sample.trace).all():
        return None
    xy, trace = sample.xyz[:, :2], np.unique(sample.trace, return_inverse=True)[1]
    precision = float(pd.DataFrame(xy).groupby(trace).var().mean(axis=1).median()) ** 0.5
    if not 0 < precision < _WIDEST_TRACE_NM:
        return None
    jump = 2 * _RADIUS_IN_PRECISIONS * precision
    pieces = dbscan(np.column_stack([xy, 2 * jump * trace]), jump, 1)[0]
    return Bursts(np.unique(pieces, return_inverse=True)[1], precision)


def _from_frames(sample: Sample) -> Bursts | None:
    """The lags at which neighbours are over twice as common as with the frames shuffled."""
    if sample.frame is None or not np.isfinite(sample.frame).all():
        return None
    order = distinct(np.column_stack([sample.xyz, sample.frame]))[0]
    if len(order) < _FEWEST_POINTS:
        return None
    xy, frame = sample.xyz[order, :2], sample.frame[order]
    rows = some_of(np.arange(len(order)), _SAMPLE)
    distance, other = search_tree(xy).query(xy[rows], range(2, 14))
    lag = np.abs(frame[other] - frame[rows, None])
    by_chance = np.abs(np.random.default_rng(0).choice(frame, lag.shape) - frame[rows, None])
    longest = 2 ** np.arange(int(np.log2(max(_LONGEST_GAP * np.ptp(frame), 2))) + 1)
    seen, expected = (
        np.histogram(each, np.append(0, longest) + 0.5)[0] for each in (lag, by_chance)
    )
    # A longer gap has to gain something, and the whole has to be more than a trace.
    surplus = np.cumsum(seen - 2 * expected - 0.002 * len(rows))
    last = surplus.argmax()
    if surplus[last] < 5 * np.sqrt(expected[: last + 1].sum() + 4) + 0.02 * len(rows):
        return None
    close = [(each > 0) & (each <= longest[last]) for each in (lag, by_chance)]
    seen_nm, stated = _median_surplus(distance, *close), stated_precision(sample)
    # Stated precisions often flatter. In a crowd the nearest neighbours do, hence a lower divisor.
    precision = max(stated, seen_nm / 1.5) if stated else seen_nm / 1.2
    if not precision:
        return None
    gap, radius = int(longest[last]) - 1, _RADIUS_IN_PRECISIONS * precision
    return Bursts(link(sample.xyz, sample.frame, radius, gap), precision, gap)


def _median_surplus(distance: np.ndarray, seen: np.ndarray, by_chance: np.ndarray) -> float:
    """Of the distances of the pairs that are `seen` beyond those `by_chance`."""
    order = np.argsort(distance, axis=None)
    surplus = np.cumsum((seen.astype(int) - by_chance).ravel()[order])
    return float(distance.ravel()[order[np.argmax(surplus >= surplus[-1] / 2)]])


def stated_precision(sample: Sample) -> float | None:
    if (precision := sample.precision_nm) is None:
        return None
    known = precision[(precision > 0) & (precision < np.inf)]
    return float(np.quantile(known, 0.7)) if len(known) else None
