"""Scattered populations that overlap too much for a dip to show in many dimensions at once.

A Gaussian mixture says where to look: along the line between two of its components.
"""

from itertools import combinations

import numpy as np

from mottle.signals.auto.cloud import Cloud
from mottle.signals.auto.halving import halvings
from mottle.signals.auto.mixture import fit_mixture
from mottle.signals.kmeans import nearest_centre
from mottle.signals.neighbours import Neighbours

_MOST_POINTS = 5000
_MOST_COMPONENTS = 12
_LEAST_VARIANCE = 1.2
"""Over that of the noise. Below it there is no room for a second population."""
_PENALTY = 2.5
"""The log-likelihood that each parameter of a component must earn."""
_MOST_LOPSIDED = 3
_LEAST_DIP = 1.6
"""Between the square roots of two counts, whose error is near 0.55 however large they are."""


def overlapping(cloud: Cloud, seed: int) -> np.ndarray:
    """The population of each pixel, from 0. The cloud must be in its principal axes."""
    n = len(cloud.scores)
    sample = cloud.among(np.random.default_rng(seed).choice(n, min(n, _MOST_POINTS), replace=False))
    if sample.scores.var(axis=0).max() < _LEAST_VARIANCE * sample.noise.variance():
        return np.zeros(n, np.intp)
    labels = _components(sample, seed)
    if not labels.any():
        return np.zeros(n, np.intp)
    whiten = sample.whitening(labels)
    points, means = sample.scores @ whiten, sample.means(labels) @ whiten
    group = np.arange(len(means))
    for a, b in combinations(range(len(means)), 2):
        if not _has_dip(points[(labels == a) | (labels == b)], means[a], means[b]):
            group[group == group[a]] = group[b]
    # Components that mostly run into each other trace a shape, and its gaps are accidents.
    if len(means) >= 2 * len(set(group)):
        group[:] = 0
    found = group[nearest_centre(cloud.scores @ whiten, means)]
    return np.unique(found, return_inverse=True)[1]


def _components(cloud: Cloud, seed: int) -> np.ndarray:
    """Labels by the mixture with the most evidence. One cut may only pay after the next."""
    n, dimensions = cloud.scores.shape
    start = best = np.zeros(n, np.intp)
    top = -np.inf
    for k in range(1, _MOST_COMPONENTS + 1):
        mixture = fit_mixture(cloud.scores, cloud.noise.precision, Neighbours.none(n), start)
        if (score := n * mixture.fit - _PENALTY * (dimensions + 1) * k) > top:
            best, top = mixture.labels, score
        if k > best.max() + 2:
            break
        cuts = halvings(cloud.scores @ cloud.whitening(mixture.labels), mixture.labels, 1, seed)
        if not cuts:
            break
        start = cuts[0]
    return best


def _has_dip(points: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
    """Midway between two places, one population is as dense as their geometric mean, or denser."""
    distance = np.linalg.norm(other - one) + 1e-30
    along = (points - one) @ (other - one) / distance
    offsets = (along - distance * np.array([[0], [1], [0.5]])) / max(0.5, distance / 10)
    *ends, middle = np.exp(-np.minimum(offsets**2 / 2, 40)).sum(axis=1)
    low, high = sorted(ends)
    # A long tail is thinner than that, so a far denser end counts only so much.
    expected = np.sqrt(low * min(high, _MOST_LOPSIDED * low))
    return bool(middle < low and np.sqrt(expected) - np.sqrt(middle + 1) > _LEAST_DIP)
