"""Gaussian clusters over the background, with priors on their size and count from the field."""

from functools import partial
from typing import NamedTuple

import numpy as np

from mottle.core.threads import parallel_map
from mottle.points.auto import gaussians as g
from mottle.points.auto import search
from mottle.points.auto.moments import moments
from mottle.points.auto.neighbours import some_of
from mottle.points.auto.priors import Prior, chance, first_prior, learn
from mottle.points.auto.regions import Regions
from mottle.points.auto.survey import Survey
from mottle.points.labels import members_of

_BUNDLE_POINTS = 8192
_BUNDLES_TO_LEARN_FROM = 3
_ROUNDS = 5
_FREE_OF_CLUSTERS = 0.9
"""The share of the apparent background that is not clusters too faint to find."""
_MARGIN = 1.15
"""How much likelier than background a point must be to join a cluster."""
_RARE = 0.04
"""As a share of the points."""


class Bundle(NamedTuple):
    """Some of the points, with the components that were fitted to them."""

    rows: np.ndarray
    parts: np.ndarray


class Mixture(NamedTuple):
    labels: np.ndarray
    confidence: np.ndarray
    """The chance that each point belongs to its cluster, if that is real."""
    chance: np.ndarray
    """That each cluster is real, from label 0."""
    prior: Prior
    background: np.ndarray
    bundles: list[Bundle]

    @property
    def evidence(self) -> np.ndarray:
        """The log odds of each Gaussian of the best single mixture."""
        return np.concatenate([each.parts[:, g.EVIDENCE] for each in self.bundles])

    @property
    def is_rare(self) -> bool:
        """Faint clusters vouch for each other only where they are common."""
        return bool(np.mean(self.labels > 0) < _RARE)


class _Fit(NamedTuple):
    parts: np.ndarray
    labels: np.ndarray
    own_share: np.ndarray
    background_share: np.ndarray


def fit_mixture(survey: Survey, candidates: Regions, free: np.ndarray) -> Mixture:
    """Among the `free` points. The candidates give the first prior, and there must be one."""
    bundles = parallel_map(partial(_in_order_of_x, survey.xyz), _bundles(survey, free))
    prior, background = _train(survey, candidates, bundles)
    labels, confidence = np.zeros(len(free), np.int32), np.zeros(len(free), np.float32)

    def finish(rows: np.ndarray) -> Bundle:
        fit = _search(survey, rows, background, prior)
        evidence = fit.parts[:, g.EVIDENCE]
        if survey.repeats.are_many:
            # A count well below the field's own is a molecule or two, whatever its fit.
            count = np.maximum(np.bincount(fit.labels, minlength=len(evidence) + 1)[1:], 1)
            shortfall = prior.count_mean - prior.count_variance**0.5 - np.log(count)
            evidence -= 10 * np.maximum(shortfall, 0)
        kept = np.append(False, evidence > prior.least_evidence)
        labels[rows], confidence[rows] = fit.labels * kept[fit.labels], fit.own_share
        return Bundle(rows, fit.parts)

    fitted = parallel_map(finish, bundles)
    number_on(labels, fitted, [len(each.parts) for each in fitted])
    evidence = np.concatenate([[-np.inf], *(each.parts[:, g.EVIDENCE] for each in fitted)])
    return Mixture(labels, confidence, chance(evidence), prior, background, fitted)


def number_on(labels: np.ndarray, bundles: list[Bundle], counts: list[int]) -> None:
    """Each bundle's labels, from 1, continue those of the last."""
    for bundle, used in zip(bundles, np.cumsum([0, *counts], dtype=np.int32), strict=False):
        labels[bundle.rows] += used * (labels[bundle.rows] > 0)


def _train(
    survey: Survey, candidates: Regions, bundles: list[np.ndarray]
) -> tuple[Prior, np.ndarray]:
    """The prior and the background, from turns of fitting and learning in the richest bundles."""
    held = np.array([np.count_nonzero(candidates.labels[rows]) + 1 for rows in bundles])
    richest = np.argsort(-held, kind="stable")[:_BUNDLES_TO_LEARN_FROM]
    teachers, background = [bundles[each] for each in richest], survey.background.copy()
    volume = (1 / np.maximum(survey.density, background)).sum()
    inside = some_of(np.flatnonzero(candidates.labels), 50_000).copy()
    contrast = np.median(survey.density[inside] / background[inside])
    first = prior = first_prior(
        moments(survey.xyz, candidates.labels), volume, survey.repeats, contrast
    )
    for _ in range(_ROUNDS if teachers else 0):
        fits = parallel_map(partial(_search, survey, background=background, prior=prior), teachers)
        if not len(parts := np.vstack([fit.parts for fit in fits])):
            tried, prior = prior, first.of_smallest(np.median(background), survey.repeats)
            if prior == tried:
                break
            continue
        prior = learn(prior, parts, volume * held[richest].sum() / held.sum())
        if survey.repeats.are_many:
            # Down-weighted evidence would talk a field of weak clusters out of having any.
            prior = prior._replace(log_rate=max(prior.log_rate, first.log_rate))
        rows, share = np.concatenate(teachers), [fit.background_share for fit in fits]
        level = _FREE_OF_CLUSTERS * survey.background_among(rows, np.concatenate(share))
        background *= np.median(level / background[rows])
        background[rows] = level
    return prior, background


def _in_order_of_x(xyz: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows[np.argsort(xyz[rows, 0])].astype(np.int32)


def _bundles(survey: Survey, free: np.ndarray) -> list[np.ndarray]:
    """Compact sets of points to fit apart. No region is cut in two."""
    place = survey.place.astype(np.int64)
    region = survey.regions.labels
    shared = np.zeros(region.max() + 1, np.int64)
    shared[region] = place
    # A region takes its fringe along, so that its Gaussians are seen whole.
    near = survey.with_fringes(region, 1.2)
    place = np.where(near > 0, shared[near], place)
    count = max(round(len(free) / _BUNDLE_POINTS), 1) if len(free) > 2 * _BUNDLE_POINTS else 1
    return [rows for rows in members_of((place * count // len(free) + 1) * free) if len(rows)]


def _search(survey: Survey, rows: np.ndarray, background: np.ndarray, prior: Prior) -> _Fit:
    field = g.field_of(survey.xyz[rows], background[rows])
    field[5] = survey.sharp_density[rows]
    seeds = np.flatnonzero(survey.is_peak[rows] & (field[5] > field[4] + prior.faintest))
    seeds = seeds[np.argsort(-field[5, seeds], kind="stable")]
    parts, count, entries = np.zeros((len(rows) // 3 + 1, g.COLUMNS)), 0, np.array(prior, float)
    for larger in (0, 1.3):
        size = prior.size_mean + larger * prior.size_variance**0.5
        count = search.give_birth(field, seeds, parts, count, entries, size)
        count = search.revise(field, parts, count, entries, True)
    count = search.revise(field, parts, count, entries, False)
    labels, strongest = g.assign(field, parts[:count], float(prior.dimensions))
    labels *= strongest > _MARGIN * field[4]
    return _Fit(parts[:count].copy(), labels, strongest / field[3], field[4] / field[3])
