"""Sets of numbers that pairs link together."""

import numpy as np


def linked_sets(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """The set of each number below `count`. Sets are numbered from 0, by their lowest member."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    graph = coo_array((np.ones(len(first)), (first, second)), shape=(count, count))
    return connected_components(graph, directed=False)[1]
