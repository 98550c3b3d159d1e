"""From a survey to clusters: regions kept whole, and Gaussians where those describe them."""

from typing import NamedTuple

import numpy as np

from mottle.points.auto.assemblies import assemble, bridge, close_outlines, to_common_size
from mottle.points.auto.forms import is_flat, is_tiling, is_unwieldy
from mottle.points.auto.groups import Groups, label_groups
from mottle.points.auto.mixture import Mixture, fit_mixture
from mottle.points.auto.moments import moments
from mottle.points.auto.neighbours import ball
from mottle.points.auto.posterior import settle_doubts
from mottle.points.auto.priors import chance
from mottle.points.auto.regions import Regions, numbered
from mottle.points.auto.survey import Survey
from mottle.points.auto.tails import with_tails

_CANDIDATE = 1
"""The surprise that makes a region worth a look."""
_ANY_STRUCTURE = 0.4
"""The share of the survey's bar that one region must reach before any cluster is sought."""
_SURE_IF_RARE = 0.95
_MOLECULE_SIZE = {2: 1.6, 3: 2.6}
"""Gaussians narrower than this, in spreads of one molecule's detections, are single molecules."""


class Clusters(NamedTuple):
    labels: np.ndarray
    confidence: np.ndarray
    """The chance that each point belongs to its cluster, if that is real."""
    chance: np.ndarray
    """That each cluster is real, from label 0."""
    model: str = "shapes"
    averaged: bool = False
    """Whether the labels are those of many mixtures, and not of the best one."""


def find_clusters(survey: Survey) -> Clusters:
    clusters = _against_local_background(survey)
    if (grown := with_tails(survey, clusters.labels)) is not None:
        clusters = Clusters(*grown, np.ones(grown[0].max() + 1), "gaussians")
    return (survey.groups and _as_groups(survey, survey.groups, clusters)) or clusters


def _as_groups(survey: Survey, groups: Groups, clusters: Clusters) -> Clusters | None:
    """Small groups that stand apart, unless `clusters` has them too, with overlaps parted."""
    area, inside = survey.sides[:2].prod(), clusters.labels > 0
    count = np.count_nonzero(np.bincount(clusters.labels)[1:])
    overlapping = 0.03 + 0.4 * count * ball(groups.reach_nm, 2) / area
    if (found := label_groups(survey.xyz, groups, area)) is not None:
        apart = Clusters(*found, "groups")
        has_all = inside[apart.labels > 0].mean() > 0.96
        return None if has_all and 0 <= count / apart.labels.max() - 1 < overlapping else apart
    # With the scatter gone they may stand apart, and show that the clusters joined or cut them.
    if inside.mean() < 0.4 or (found := label_groups(survey.xyz[inside], groups, area)) is None:
        return None
    if -0.1 < count / found[0].max() - 1 < 0.15 + overlapping:
        return None
    labels = np.zeros_like(clusters.labels)
    labels[inside] = found[0]
    return Clusters(labels, clusters.confidence, found[2], "groups")


def _against_local_background(survey: Survey) -> Clusters:
    regions = survey.regions.above(_CANDIDATE)
    if regions.surprise.max() < _ANY_STRUCTURE * survey.bar:
        return _whole(survey, regions.above(np.inf))
    pieces = moments(survey.xyz, regions.labels)
    flat = np.append(False, is_flat(survey, regions.labels, pieces))
    assembly = assemble(pieces)
    if assembly is not None:
        return _whole(survey, survey.regions_of(assembly[regions.labels]))
    whole = flat | np.append(False, is_unwieldy(survey, regions.labels, pieces))
    fading = ~flat[regions.labels]
    clusters = None
    if not whole[1:].all():
        shapes = _whole(survey, regions.where(whole), fading)
        clusters = _with_gaussians(survey, shapes, regions.where(~whole))
    return clusters or _whole(survey, regions, fading)


def _with_gaussians(survey: Survey, shapes: Clusters, others: Regions) -> Clusters | None:
    """The shapes, and a mixture in place of the others; None if it describes them badly."""
    sure, taken = others.above(survey.bar), len(shapes.chance) - 1
    # Beside many forms that are not Gaussian, the rest are likely their like, or their pieces.
    outweighed = np.count_nonzero(shapes.labels) > 4 * np.count_nonzero(others.labels)
    if taken and len(sure.surprise) - 1 <= taken * (4 if outweighed else 1):
        return None
    mixture = fit_mixture(survey, others, survey.with_fringes(shapes.labels, 2) == 0)
    gaussian = mixture.labels > 0
    if not gaussian.any():
        return None
    pieces = numbered(mixture.labels - 1)
    if (assembly := assemble(moments(survey.xyz, pieces))) is not None:
        labels = np.where(gaussian, assembly[pieces] + taken, shapes.labels)
        return _whole(survey, survey.regions_of(labels))
    if is_tiling(survey, sure.labels, mixture.labels):
        return None
    settled = None
    if mixture.is_rare:
        if np.median(mixture.evidence) < survey.bar or _are_molecules(survey, mixture):
            return None
        gaussian &= (mixture.chance > _SURE_IF_RARE)[mixture.labels]
    elif (settled := settle_doubts(survey, mixture)) is not None:
        mixture, gaussian = settled, settled.labels > 0
    elif _are_molecules(survey, mixture):
        return None
    return Clusters(
        np.where(gaussian, mixture.labels + taken, shapes.labels),
        np.where(gaussian, mixture.confidence, shapes.confidence),
        np.append(shapes.chance, mixture.chance[1:]),
        "gaussians",
        averaged=settled is not None,
    )


def _are_molecules(survey: Survey, mixture: Mixture) -> bool:
    widest = _MOLECULE_SIZE[survey.xyz.shape[1]] * survey.repeats.spread_nm
    return np.exp(mixture.prior.size_mean) < widest


def _whole(survey: Survey, regions: Regions, fading: np.ndarray | bool = False) -> Clusters:
    """The significant regions as clusters. Those whose points are `fading` take in their fringe."""
    regions = _significant(regions, survey.bar - 2)
    if regions.labels.any():
        labels = np.where(
            regions.labels > 0, regions.labels, _fringes(survey, regions.labels * fading)
        )
        labels = bridge(survey.xyz, labels, survey.density)
        labels = close_outlines(survey.xyz, labels, survey.density, survey.sides.prod())
        labels = to_common_size(
            survey.xyz[:, :2], labels, survey.density > 2 * survey.background, survey.repeats.mean
        )
        regions = _significant(survey.regions_of(labels), survey.bar)
    confidence = np.clip(1 - survey.background / survey.density, 0.01, 1).astype(np.float32)
    odds = regions.surprise - survey.bar + np.log(len(regions.surprise))
    return Clusters(regions.labels, confidence, chance(odds))


def _fringes(survey: Survey, labels: np.ndarray) -> np.ndarray:
    """Labels grown down to the geometric mean of their own density and the background's."""
    grown = survey.with_fringes(labels, 3)
    inside = np.bincount(labels) / (np.bincount(labels, 1 / survey.density) + 1e-300)
    return grown * (survey.sharp_density**2 > inside[grown] * survey.background)


def _significant(regions: Regions, bar: float) -> Regions:
    """The bar is lower for a region as large as many that clear it, and higher for a small one."""
    sure = np.append(False, regions.surprise[1:] > bar)
    if not sure.any():
        return regions.where(sure)
    count = np.bincount(regions.labels, minlength=len(sure))
    usual = count >= 0.45 * np.median(count[sure])
    return regions.where(
        regions.surprise > np.where(usual, bar - 0.7 * np.log(sure.sum()), bar + 3)
    )
