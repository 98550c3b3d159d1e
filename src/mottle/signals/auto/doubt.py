"""The confidence in clusters whose number was given, and not found in the data.

A mixture is sure of any clusters, even of slices of noise. Two things hold it back: the noise that
must lie inside every cluster, and other partitions that fit about as well.
"""

import numpy as np

from mottle.signals.auto.cloud import Cloud
from mottle.signals.auto.mixture import Mixture, fit_mixture
from mottle.signals.kmeans import kmeans

_FEWEST_RIVALS, _MOST_RIVALS, _RIVAL_PIXELS = 2, 10, 200_000
_PIXELS_OF_EVIDENCE = 10
"""A rival is judged as by so few pixels. With more, the errors of the model itself would decide."""


def chance_under_noise(cloud: Cloud, labels: np.ndarray) -> np.ndarray:
    """The posterior of each pixel's label, if no cluster is narrower than the noise."""
    everyone = np.zeros_like(labels)
    total, within = cloud.scatter(everyone), cloud.scatter(labels)
    variances, axes = np.linalg.eigh(total)
    aspect = cloud.length * cloud.noise.grain() / len(labels)
    whiten = axes / np.sqrt(variances * noise_share(variances / cloud.noise.variance(), aspect))
    inside, turn = np.linalg.eigh(whiten.T @ within @ whiten)
    whiten = whiten @ turn
    # What the clusters gain in width, their means lose in spread.
    whole, widened = np.diag(whiten.T @ total @ whiten), np.maximum(inside, 1)
    shrink = np.sqrt(np.clip((whole - widened) / np.maximum(whole - inside, 1e-9), 0, 1))
    cloud = cloud.along(whiten / np.sqrt(widened)).around(everyone)
    means = cloud.means(labels) * shrink
    logs = (cloud.scores @ means.T - np.vecdot(means, means) / 2) * cloud.noise.precision[:, None]
    odds = np.exp(logs - logs.max(axis=1, keepdims=True)) * np.bincount(labels)
    return (odds[np.arange(len(labels)), labels] / odds.sum(axis=1)).astype(np.float32)


def noise_share(variances: np.ndarray, aspect: float) -> np.ndarray:
    """Of principal components with these variances, in units of the noise's (the spiked model).

    It is above 1 / variance, since components lean towards the noise of the sample that chose them.
    `aspect` is the ratio of variables to samples.
    """
    excess = np.maximum(variances - 1 - aspect, 0)
    root = np.sqrt(np.maximum(excess**2 - 4 * aspect, 0))
    spike = (excess + root) / 2
    return np.maximum(1 - root * spike / (spike + aspect) / variances, 1e-9)


def agreement_of_rivals(cloud: Cloud, labels: np.ndarray, pooling: int, seed: int) -> np.ndarray:
    """For each pixel, the weighted share of other mixtures that give it the same cluster.

    Each starts from k-means, on axes stretched at random and after `pooling` rounds of averaging.
    """
    from scipy.optimize import linear_sum_assignment

    noise, k, random = cloud.noise, int(labels.max()) + 1, np.random.default_rng(seed)

    def refined(start: np.ndarray) -> Mixture:
        model = cloud.scores, noise.precision, noise.neighbours
        return fit_mixture(*model, start, keep_places=True, rounds=15)

    own_fit, points = refined(labels).fit, noise.pooled(cloud.scores, pooling)
    votes, total = np.ones(len(labels), np.float32), 1.0
    for index in range(np.clip(_RIVAL_PIXELS // len(labels), _FEWEST_RIVALS, _MOST_RIVALS)):
        stretched = points * random.standard_exponential(points.shape[1], np.float32)
        rival = refined(kmeans(stretched, k, seed + index, restarts=1, tolerance=1).labels)
        theirs = rival.labels
        shared = np.bincount(theirs * k + labels, minlength=k * k).reshape(k, k)
        weight = float(np.exp(_PIXELS_OF_EVIDENCE * min(rival.fit - own_fit, 0)))
        votes[linear_sum_assignment(shared, maximize=True)[1][theirs] == labels] += weight
        total += weight
    return votes / total
