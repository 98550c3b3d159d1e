"""Faint Gaussians, averaged over the many mixtures that could have made the points."""

import numpy as np

from mottle.core.threads import parallel_map
from mottle.points.auto.chain import Chain, Start
from mottle.points.auto.mixture import Bundle, Mixture, number_on
from mottle.points.auto.moments import moments
from mottle.points.auto.regions import numbered
from mottle.points.auto.repeats import Repeats
from mottle.points.auto.survey import Survey

_BEYOND_DOUBT = 100
"""The log odds of a cluster whose points the best single mixture labels as well as any."""
_LEAST_SCATTER = 0.22
"""With a smaller share of the points outside clusters, nothing shows what one molecule gives."""
_SURE = 0.9
"""Where clusters are rare, each needs a point with this chance that no draw leaves out."""
_FEWEST_SWEEPS, _MOST_SWEEPS = 50, 400
_BUDGET = 30_000_000
"""Points times sweeps: a few seconds. A point with repeats costs three times as much."""
_BURN_IN = 0.3
_KEPT_DRAWS = 40
_TIGHT = 1.5
"""In spreads of one molecule's detections."""


def settle_doubts(survey: Survey, mixture: Mixture) -> Mixture | None:
    """None if there is no doubt, or if the field is too large or has too little scatter."""
    bundles = [each for each in mixture.bundles if len(each.parts)]
    work = sum(len(each.rows) for each in bundles) * (3 if survey.repeats.mean > 1 else 1)
    sweeps = min(_MOST_SWEEPS, _BUDGET // work)
    if (
        np.quantile(mixture.evidence, 0.25) > _BEYOND_DOUBT
        or np.mean(mixture.labels == 0) < _LEAST_SCATTER / 2
        or sweeps < _FEWEST_SWEEPS
    ):
        return None
    labels, confidence = np.zeros_like(mixture.labels), np.zeros_like(mixture.confidence)

    sure = np.zeros(len(labels), np.bool_)

    def settle(bundle: Bundle) -> int:
        (rows, parts), background = bundle, mixture.background[bundle.rows]
        start = Start(survey.xyz[rows], parts, background, survey.repeats, len(rows) / len(labels))
        labels[rows], confidence[rows], sure[rows] = _average(start, sweeps)
        return labels[rows].max()

    number_on(labels, bundles, counts := parallel_map(settle, bundles))
    if np.mean(labels == 0) < _LEAST_SCATTER:
        return None
    certain = np.ones(sum(counts) + 1)  # Each point's confidence holds its cluster's doubt.
    mixture = mixture._replace(labels=labels, confidence=confidence, chance=certain)
    if mixture.is_rare:
        labels *= np.isin(labels, labels[sure])
    return mixture


def _average(start: Start, sweeps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Labels, the chance that each is right, and which points are sure to be clustered."""
    chain, burn_in = Chain(start), int(_BURN_IN * sweeps)
    for sweep in range(burn_in):
        chain.sweep(vagueness=max(2 - 3 * sweep / burn_in, 0))
    chance, draws, sweeps = np.zeros(len(start.xyz)), [], sweeps - burn_in
    for sweep in range(sweeps):
        drawn, clustered = chain.sweep(vagueness=0)
        chance += clustered / sweeps
        if sweep % -(-sweeps // _KEPT_DRAWS) == 0:
            draws.append(drawn)
    labels, likely = np.zeros(len(chance), np.int32), chance > 0.5
    labels[likely], loyalty = consensus(np.array(draws)[:, likely], chance[likely])
    chance[likely] *= loyalty
    if (repeats := chain.repeats).mean > 1:
        labels *= ~_could_be_molecules(start, labels, repeats)[labels]
    return labels, chance, (chance > _SURE) & np.all(draws, axis=0)


def _could_be_molecules(start: Start, labels: np.ndarray, repeats: Repeats) -> np.ndarray:
    """From label 0: as tight as one molecule, with no more points than the field's busiest."""
    count = np.bincount(labels)
    busiest = repeats.mean * np.log(len(labels) / start.share)
    tight = np.zeros(len(count), np.bool_)
    used = np.flatnonzero(count[1:]) + 1
    tight[used] = moments(start.xyz[:, :2], numbered(labels - 1)).radii < _TIGHT * repeats.spread_nm
    return tight & (count < busiest)


def consensus(draws: np.ndarray, chance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Clusters around the surest points, and the share of each point's draws that agree.

    A point goes with the leader whose Gaussian it shares most often. It leads a cluster of its own
    if it is mostly with none of them.
    """
    labels, together = np.zeros((2, len(chance)), np.int32)
    clustered, leaders = np.count_nonzero(draws, axis=0), 0
    while (alone := together < 0.4 * clustered).any():
        leader, leaders = draws[:, [np.argmax(chance * alone)]], leaders + 1
        shared = np.count_nonzero(draws == np.where(leader, leader, -1), axis=0)
        labels[shared > together] = leaders
        together = np.maximum(together, shared)
    return labels, together / np.maximum(clustered, 1)
