"""Local hierarchical agglomerative clustering (L-HAC): bins that follow the signal's own edges."""

import numpy as np
from scipy import sparse

from mottle.core.graphs import linked_sets
from mottle.signals.blocks import Signals


def local_bins(points: np.ndarray, pairs: np.ndarray, rounds: int) -> np.ndarray:
    """The bin of each point. In each round every bin joins its most similar neighbour."""
    bins = np.arange(len(points))
    for _ in range(rounds):
        means = _averager(bins) @ points
        first, second = bins[pairs[:, bins[pairs[0]] != bins[pairs[1]]]]
        squares = np.zeros(len(first))
        for column in means.T:
            squares += (column[first] - column[second]) ** 2
        sources, targets = np.r_[first, second], np.r_[second, first]
        order = np.lexsort((np.r_[squares, squares], sources))
        best = order[np.diff(sources[order], prepend=-1) != 0]
        bins = linked_sets(sources[best], targets[best], len(means))[bins]
    return bins


def _averager(bins: np.ndarray, weights: np.ndarray | None = None) -> sparse.csc_array:
    shares = (1 if weights is None else weights) / np.bincount(bins, weights)[bins]
    return sparse.csc_array((shares.astype(np.float32), (bins, np.arange(len(bins)))))


def bin_means(signals: Signals, bins: np.ndarray, weights: np.ndarray | None = None) -> Signals:
    averager = _averager(bins, weights)

    def partial(block: np.ndarray, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        present = np.unique(bins[rows])
        return present, averager[:, rows].tocsr()[present] @ block

    means = np.zeros((averager.shape[0], signals.length), np.float32)
    for present, part in signals.stream(partial):
        means[present] += part
    return Signals.from_array(means)
