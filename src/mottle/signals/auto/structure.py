"""What a cloud holds: only noise, distinct populations, or a gradient."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mottle.signals.auto.borders import on_border, without_blends
from mottle.signals.auto.cloud import Cloud, Filter, rounds_to_clear
from mottle.signals.auto.directions import Subspace
from mottle.signals.auto.mixture import without_false_alarms
from mottle.signals.auto.modes import modes
from mottle.signals.auto.overlaps import overlapping
from mottle.signals.auto.steps import with_steps

_MOST_DIMENSIONS = 8
_MOST_POPULATIONS = 40
_POOLING_ROUNDS = (0, 1, 2, 8, 32)
_GRADIENT_SHARE = 0.1
"""Populations are a continuum when this share of the variation is smooth and inside them."""


@dataclass(frozen=True)
class Structure:
    kind: Literal["none", "distinct", "continuum"]
    populations: np.ndarray
    """0..p-1 for each pixel."""
    features: np.ndarray
    """(n, d): the variation that is not noise."""
    filter: Filter
    """Makes the features from the scores."""


@without_false_alarms
def find_structure(subspace: Subspace, seed: int) -> Structure:
    cloud = subspace.cloud
    if not subspace.strong and not subspace.faint:
        nothing = np.zeros(len(cloud.scores), dtype=np.intp)
        return Structure("none", nothing, cloud.scores, cloud.plain_filter())
    populations = without_blends(cloud, _populations(cloud, seed))
    coherent = cloud.coherence.certain or (subspace.faint and len(cloud.coherence.ratios))
    if coherent or populations.any():
        populations = with_steps(cloud, populations, seed)
    denoise = cloud.coherent_filter() if coherent else cloud.plain_filter()
    if populations.any():
        # Averages across a border would put a halo of false bins around each population.
        denoise = denoise._replace(noise=cloud.noise.within(populations))
    features = denoise(cloud.scores)
    if populations.any():
        graded = _graded_inside(cloud, populations)
        return Structure("continuum" if graded else "distinct", populations, features, denoise)
    graded = bool(coherent) or (subspace.shared and _varies_at_random(cloud))
    return Structure("continuum" if graded else "none", populations, features, denoise)


def _graded_inside(cloud: Cloud, populations: np.ndarray) -> bool:
    """Whether the populations vary smoothly within themselves, away from their blurred borders."""
    between, neighbours = (
        cloud.means(populations)[populations].var(axis=0).sum(),
        cloud.noise.neighbours,
    )
    border = on_border(populations, neighbours)
    core = np.flatnonzero(~(border | on_border(border, neighbours)))
    if len(core) > len(populations) / 4:
        cloud, populations = cloud.among(core), np.unique(populations[core], return_inverse=True)[1]
    inside = cloud.around(populations)
    smooth = inside.coherent_variance() if inside.coherence.certain else 0
    return bool(smooth > _GRADIENT_SHARE * (smooth + between))


def _varies_at_random(cloud: Cloud) -> bool:
    """In an image, what neighbours do not share is taken for noise, unless it dwarfs the rest."""
    if not cloud.noise.neighbours.axes:
        return True
    variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(cloud.scores.T)))
    unseen = cloud.noise.variance() * (cloud.length - len(variances))
    return bool(variances[-1] > variances[:-1].sum() + unseen)


def _populations(cloud: Cloud, seed: int) -> np.ndarray:
    """Split at dips in the density, and look again inside each part, until no part has one."""
    labels = np.zeros(len(cloud.scores), dtype=np.intp)
    waiting, count = [np.arange(len(labels))], 1
    while waiting and count < _MOST_POPULATIONS:
        members = waiting.pop(0)
        parts = _split(cloud if len(members) == len(labels) else cloud.among(members), seed)
        if parts.any():
            labels[members] = np.where(parts > 0, parts + count - 1, labels[members])
            count += parts.max()
            waiting += [members[parts == part] for part in range(parts.max() + 1)]
    return labels


def _split(cloud: Cloud, seed: int) -> np.ndarray:
    """Look at single pixels, then at ever wider averages, and last between fitted components."""
    noise, n = cloud.noise, len(cloud.scores)
    if n < 16:
        return np.zeros(n, dtype=np.intp)
    main = _main_axes(cloud)
    parts = modes(main.scores, noise.variance(), noise.grain(), seed)
    if not parts.any() and n >= 100 and len(cloud.coherence.ratios):
        parts = _modes_of_averages(cloud, seed)
    if not parts.any() and n >= 60 and not cloud.coherence.certain:
        parts = overlapping(main, seed)
    return parts


def _modes_of_averages(cloud: Cloud, seed: int) -> np.ndarray:
    """Shallow dips deepen as neighbours are pooled."""
    noise, (directions, ratios, _) = cloud.noise, cloud.coherence
    points, done = cloud.scores @ directions[:, :_MOST_DIMENSIONS], 0
    for rounds in _POOLING_ROUNDS:
        points, done = noise.pooled(points, rounds - done), rounds
        left = noise.variance(rounds) / noise.variance()
        parts = modes(points, left, noise.grain(rounds), seed, pooled=rounds > 0)
        if parts.any() or rounds >= max(rounds_to_clear(ratios[0]), 1):
            break
    return parts


def _main_axes(cloud: Cloud) -> Cloud:
    centred = cloud.scores - cloud.scores.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, -_MOST_DIMENSIONS:]
    return replace(cloud, scores=centred @ axes)
