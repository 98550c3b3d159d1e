"""Which regions a Gaussian describes, and which are discs, rings, rods or filaments."""

import math

import numpy as np

from mottle.points.auto.moments import Moments, moments
from mottle.points.auto.neighbours import ball, some_of
from mottle.points.auto.survey import Survey

_MOST_ELONGATED = 5.5
_LEAST_FILLED = 0.4
_LARGEST = 1200
"""With more independent points than this, a region's outline is known without a model."""
_TESTED = 150
_FLAT_POWER = 3
_ROD = 3
"""Its length over its width."""


def is_unwieldy(survey: Survey, labels: np.ndarray, regions: Moments) -> np.ndarray:
    """Whether each region is too long, too hollow or too large to be a few Gaussians."""
    variances, dimensions = np.linalg.eigvalsh(regions.covariance), survey.xyz.shape[1]
    solid = np.sqrt(variances.prod(axis=1)) * ball((dimensions + 2) ** 0.5, dimensions)
    filled = np.bincount(labels, 1 / survey.density)[1:] / solid
    long = variances[:, -1] > _MOST_ELONGATED**2 * variances[:, -2]
    independent = regions.count / survey.repeats.dispersion
    thin = (long | (filled < _LEAST_FILLED)) & (independent > 30)
    # Among many compact regions, a short chain of them comes about by chance.
    thin &= (thin.mean() > 0.15) | (regions.count > 6 * np.median(regions.count))
    if thin.mean() < 0.4:
        # So does a long one, which branches and is less hollow than a curve.
        thin &= long | (filled < 0.7 * _LEAST_FILLED)
    return thin | (independent > _LARGEST)


def is_tiling(survey: Survey, regions: np.ndarray, gaussians: np.ndarray) -> bool:
    """Whether nearly all regions, or some of many rods, were only tiled by several Gaussians."""
    both = (regions > 0) & (gaussians > 0)
    if (share := both.sum() / np.count_nonzero(gaussians)) <= 0.4:
        return False
    from scipy.sparse import coo_array

    shared = coo_array((np.ones(both.sum(), np.int32), (regions[both], gaussians[both]))).tocsr()
    held, largest = shared.sum(axis=1), shared.max(axis=1).toarray()
    held, largest = held[held > 0], largest[held > 0]
    # A few small regions may all be pairs by chance.
    too_many = 0.8 * (len(held) + (2 if np.median(held) < 40 * survey.repeats.mean else 0))
    if share > 0.9 and _are_rods(survey.xyz[:, :2], regions):
        too_many = 0.1 * len(held)
    return bool(np.sum(largest < 0.8 * held) > too_many)


def _are_rods(xy: np.ndarray, regions: np.ndarray) -> bool:
    """Pairs of round clusters are long too, but not the single ones between them."""
    short, long = np.linalg.eigvalsh(moments(xy, regions).covariance).T
    return bool(np.quantile(long / short, 0.15) > _ROD**2)


def is_flat(survey: Survey, labels: np.ndarray, regions: Moments) -> np.ndarray:
    """Whether each region has a flat top or a hollow, and a sharp edge, rather than a bell's form.

    The largest regions and a sample of the rest are tested. What most of them show holds for all.
    """
    ranked = np.argsort(-regions.count, kind="stable")
    tested = np.union1d(ranked[:_TESTED], some_of(ranked, _TESTED))
    number = np.zeros(len(ranked) + 1, np.int32)
    number[tested + 1] = np.arange(1, len(tested) + 1)
    odds = _flat_odds(survey, number[labels])
    flat = np.full(len(ranked), np.clip(odds, -2, 2).sum() > max(0.9 * len(odds), 5))
    flat[tested] |= odds > np.maximum(15, 0.2 * regions.count[tested] / survey.repeats.mean**1.3)
    return flat


def _flat_odds(survey: Survey, labels: np.ndarray) -> np.ndarray:
    """The log odds of a flat-topped profile against a Gaussian of the same covariance."""
    with_fringes = survey.with_fringes(labels, 1, within=survey.regions.labels == 0)
    rows = np.flatnonzero(with_fringes)
    xyz, region, background = survey.xyz[rows], with_fringes[rows], survey.background[rows]
    dimensions, share = xyz.shape[1], (labels[rows] > 0) * 1.0
    for _ in range(3):
        fit = moments(xyz, region, share)
        count, centres, covariance = fit.count, fit.centres, fit.covariance
        offsets = xyz - centres[region - 1]
        distance2 = np.einsum(
            "ij,ijk,ik->i", offsets, np.linalg.inv(covariance)[region - 1], offsets
        )
        scale = (count / np.sqrt(np.abs(np.linalg.det(covariance))))[region - 1] / background
        bell = scale * _profile(distance2, dimensions, 1)
        share = bell / (1 + bell)
    flat = scale * _profile(distance2, dimensions, _FLAT_POWER)
    # No single stray point decides.
    odds = np.maximum(np.log1p(flat) - np.log1p(bell), -3)
    return np.bincount(region, odds)[1:] / survey.repeats.mean**1.3


def _profile(distance2: np.ndarray, dimensions: int, power: int) -> np.ndarray:
    """The density exp(-(distance2 / a) ** power) that has unit mass and unit covariance."""
    half = dimensions / 2
    a = dimensions * math.gamma(half / power) / math.gamma((half + 1) / power)
    mass = ball(a**0.5, dimensions) * math.gamma(half / power + 1)
    return np.exp(-((distance2 / a) ** power)) / mass
