"""Ways to make one cluster more, by cutting one in two."""

import numpy as np

from mottle.signals.kmeans import kmeans

_FEWEST = 16
_CHANCE_GAIN = 2 / np.pi
"""The share of a Gaussian's variance that a cut through its middle explains."""


def halvings(
    points: np.ndarray, labels: np.ndarray, noise_variance: float, seed: int
) -> list[np.ndarray]:
    """`labels` with one cluster cut by k-means, for each cluster. The most promising come first."""
    offers = []
    for cluster in np.flatnonzero(np.bincount(labels) >= _FEWEST):
        members = np.flatnonzero(labels == cluster)
        halves = kmeans(points[members], 2, seed, restarts=4, tolerance=1e-3)
        explained = points[members].var(axis=0).sum() - halves.inertia / len(members)
        cut = labels.copy()
        cut[members[halves.labels == 1]] = labels.max() + 1
        offers.append(((explained - _CHANCE_GAIN * noise_variance) * np.sqrt(len(members)), cut))
    return [cut for _, cut in sorted(offers, key=lambda offer: -offer[0])]
