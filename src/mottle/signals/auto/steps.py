"""Regions too small or too alike to make a dip in the density, found by the steps between them.

Two models predict each pixel from its neighbours: flat regions with sharp borders, and a smooth
field. Regions are cut off while that helps, and kept if in the end they predict better.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from mottle.signals.auto.borders import without_blends
from mottle.signals.auto.cloud import Cloud, Noise
from mottle.signals.auto.halving import halvings
from mottle.signals.auto.mixture import fit_mixture
from mottle.signals.kmeans import centres_of

_MOST_DIMENSIONS = 8
_MOST_CUTS = 10
_BAND = 12_000
_LEAST_GAIN = 25
"""In log-likelihood. A region fitted to noise alone gains up to about this much."""
_LEAST_STEP = 0.8
"""In standard deviations of the noise. A lower step cannot be told from a slope."""
_LEAST_COHESION = 0.55
"""The share of a region's sides at which it touches itself."""
_UNCORRELATED = 0.15
_SMOOTHING_ROUNDS = (1, 1, 2, 4, 8, 16, 32)
"""Each on top of those before."""


class _Regions(NamedTuple):
    labels: np.ndarray
    fit: float
    """The log-likelihood of the pixels, each given its neighbours."""
    step: float
    """Between the two nearest regions, in standard deviations of the noise."""

    @property
    def credit(self) -> float:
        """A smooth field fits regions that do not touch equally well. High steps win such ties."""
        return 2 * min(self.step, 4) ** 2


def with_steps(cloud: Cloud, populations: np.ndarray, seed: int) -> np.ndarray:
    """`populations`, cut further if what varies smoothly inside them is in truth flat regions."""
    if len(populations) > 2 * _BAND and not _band_has_steps(cloud, populations, seed):
        return populations
    coherent = cloud.around(populations).coherence.directions[:, :_MOST_DIMENSIONS]
    if not coherent.size:
        return populations
    cloud = cloud.along(np.linalg.qr(np.c_[coherent, cloud.discriminants([populations])]).Q)
    cloud = cloud.along(cloud.around(populations).noise_whitening)
    # Both models would otherwise be rewarded for predicting the noise.
    stride = _stride(cloud.noise)
    noise = replace(cloud.noise, neighbours=cloud.noise.neighbours.apart(stride))
    spaced = replace(cloud, noise=noise)
    least = _LEAST_GAIN * stride**2

    regions = _refined(spaced, populations)
    smooth = _gain_of_smoothing(spaced, regions.labels, seed)
    to_beat = regions.fit + smooth
    for remaining in range(_MOST_CUTS, 0, -1):
        if smooth < least:
            break
        # Cuts too slight ever to catch up with the smooth field are not worth following.
        finer = _cut(cloud, spaced, regions, max(least, smooth / remaining / 2), seed)
        if finer is None:
            break
        left = _gain_of_smoothing(spaced, finer.labels, seed)
        # A cut through a gradient takes more from the smooth field than it gives.
        if smooth - left < least or finer.fit + finer.credit + left < to_beat:
            break
        regions, smooth = finer, left
    is_finer = regions.fit + regions.credit > to_beat and regions.labels.max() > populations.max()
    return without_blends(cloud, regions.labels) if is_finer else populations


def _band_has_steps(cloud: Cloud, populations: np.ndarray, seed: int) -> bool:
    """A large image is first tried on the rows around the place that its populations fit worst."""
    residuals = cloud.scores - cloud.means(populations)[populations]
    misfit = cloud.noise.evened(cloud.noise.pooled(residuals, 2))
    worst = np.einsum("nd,nd->n", misfit, misfit).argmax()
    band = np.clip(worst - _BAND // 2, 0, len(populations) - _BAND) + np.arange(_BAND)
    present = np.unique(populations[band], return_inverse=True)[1]
    return bool(with_steps(cloud.among(band), present, seed).max() > present.max())


def _stride(noise: Noise) -> int:
    """How far apart pixels must be for their noise to say little of each other."""
    return next((s for s in (1, 2, 3) if noise.correlation() ** s**2 < _UNCORRELATED), 4)


def _cut(cloud: Cloud, spaced: Cloud, regions: _Regions, gain: float, seed: int) -> _Regions | None:
    """The regions with one solid one more, if there is one that gains this much."""

    def solid(labels: np.ndarray) -> int:
        # Blurred borders and scattered outliers also raise the fit.
        labels, table = without_blends(cloud, labels), spaced.noise.neighbours.within(labels).table
        return int(np.sum(centres_of(table >= 0, labels).mean(axis=1) > _LEAST_COHESION))

    noise, count = cloud.noise, solid(regions.labels)
    averages = noise.pooled(cloud.around(regions.labels).scores, 2)
    for start in halvings(averages, regions.labels, noise.variance(2) / noise.variance(), seed)[:2]:
        finer = _refined(spaced, start)
        is_better = finer.fit > regions.fit + gain and finer.step > _LEAST_STEP
        if is_better and solid(finer.labels) > count:
            return finer
    return None


def _refined(cloud: Cloud, start: np.ndarray) -> _Regions:
    noise = cloud.noise
    mixture = fit_mixture(cloud.scores, noise.precision, noise.neighbours, start, keep_places=True)
    labels = mixture.labels
    return _Regions(
        labels, mixture.fit * len(start), pdist(cloud.means(labels)).min(initial=np.inf)
    )


def _gain_of_smoothing(cloud: Cloud, labels: np.ndarray, seed: int) -> float:
    """The log-likelihood won by predicting each pixel from the others of its region around it.

    Each region takes the width of averaging that suits it, in each direction.
    """
    inside = cloud.around(labels)
    noise, averages = inside.noise, inside.noise.pooled(inside.scores, 2)
    scores = inside.scores @ np.linalg.eigh(averages.T @ averages)[1]
    # Random signs show how much of an average is the pixel itself (generalised cross-validation).
    signs = np.random.default_rng(seed).choice(np.array([-1, 1], np.float32), len(labels))
    weights = np.sqrt(noise.precision)[:, None]
    plain = best = scores * weights
    averages = np.c_[scores, signs]
    for rounds in _SMOOTHING_ROUNDS:
        averages = noise.pooled(averages, rounds)
        others = np.average(1 - averages[:, -1] * signs, weights=noise.precision)
        errors = (scores - averages[:, :-1]) * weights / max(others, 1e-6)
        best = np.where(centres_of(errors**2 - best**2, labels)[labels] < 0, errors, best)
    before, after = (np.linalg.slogdet(e.T.astype(float) @ e)[1] for e in (plain, best))
    return float(len(labels) * (before - after) / 2)
