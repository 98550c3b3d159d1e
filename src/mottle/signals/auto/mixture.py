"""A Gaussian mixture in which neighbours tend to belong together (a Potts prior).

Neighbours inform each other by belief propagation. The strength of the prior is fitted so that each
pixel is best predicted by what its neighbours believe without it, so it is near 0 when they share
nothing, and the posteriors are not inflated by a pixel's own echo. A fitted share of the pixels are
strays, whose signal says nothing of their region: real clusters have longer tails than Gaussians.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mottle.core.kernels import vector_kernel
from mottle.core.threads import parallel_map, spans
from mottle.signals.neighbours import Neighbours

_CHUNK = 1 << 15
_STRONGEST = 2.2
"""The largest log-odds that one sure neighbour adds. More wears faint regions away."""

_MOST_STRAYS = 0.1

without_false_alarms = np.errstate(invalid="ignore")
"""OpenBLAS may flag a sound float32 product of five columns, by what was left on the stack."""


class Mixture(NamedTuple):
    posterior: np.ndarray
    """(n, k)"""
    strength: float
    """The log-odds that one sure neighbour adds."""
    fit: float
    """The mean log-likelihood of a pixel, given its neighbours."""

    @property
    def labels(self) -> np.ndarray:
        """Each pixel's likeliest cluster, numbered without gaps."""
        likeliest = self.posterior.argmax(axis=1)
        return (np.cumsum(np.bincount(likeliest) > 0) - 1)[likeliest]


@without_false_alarms
def fit_mixture(
    points: np.ndarray,
    precision: np.ndarray,
    neighbours: Neighbours,
    start: np.ndarray,
    *,
    hold_means: bool = False,
    rounds: int = 25,
    grain: float = 1.0,
    keep_places: bool = False,
    likelihoods: Callable[..., tuple[np.ndarray, float]] | None = None,
) -> Mixture:
    """Refine the labels `start`. With `hold_means`, the clusters stay where `start` put them.

    With `keep_places`, neighbours begin by believing `start`, and not by knowing nothing.
    `grain` pixels share their noise. `likelihoods` stands in for `_likelihoods`, where the clusters
    are known beforehand.
    """
    n, k = len(points), int(start.max()) + 1
    points = (points - points.mean(axis=0)).astype(np.float32)
    posterior = np.eye(k, dtype=np.float32)[start]
    typical = posterior.copy()
    weights = posterior.mean(axis=0, dtype=np.float64)
    inbox = np.zeros((n, neighbours.table.shape[1], k), np.float32)
    inbox[neighbours.table >= 0] = 1 / k
    shares = weights.astype(np.float32)
    first, second = neighbours.pairs
    # From a weak start, the fit would settle for calling the strays regions of their own.
    smooth = len(first) and np.mean(start[first] == start[second]) > 0.5 + (shares @ shares) / 2
    pull, stray = (float(np.expm1(_STRONGEST)), 0.01) if smooth else (1.0, 1e-4)
    if smooth and keep_places:
        # Else the first sweep may carry one cluster across the whole of a similar one.
        inbox[neighbours.table >= 0] = posterior[neighbours.table[neighbours.table >= 0]]
    fit, chunks = -np.inf, spans(n, _CHUNK)
    for step in range(rounds):
        if step == 0 or not hold_means:
            likelihood, offset = (likelihoods or _likelihoods)(points, precision, typical)
        # Chunks sweep at once, each from its own copy of what lies beyond its edge.
        outbox = inbox.copy() if len(chunks) > 1 else inbox
        state = likelihood, neighbours.table, inbox, outbox, posterior, typical
        prior = weights.astype(np.float32), np.float32(pull), shares, np.float32(stray)
        sums = parallel_map(lambda c: _sweep(*state, *prior, c.start, c.stop, step % 2), chunks)  # noqa: B023
        inbox = outbox
        expected, found, (slope, information, score, strays) = (
            np.sum(each, 0) for each in zip(*sums, strict=True)
        )
        if step == 0:
            continue
        weights *= np.clip((found + 1e-3) / (expected + 1e-3), 0.5, 2)
        weights /= weights.sum()
        change = np.clip(slope / (information + 1e-9), -1, 1)
        pull = float(np.clip(pull * np.exp(change), 1e-3, np.expm1(_STRONGEST)))
        shares, stray = (found / n).astype(np.float32), min(strays / n, _MOST_STRAYS)
        fit, before = offset + score / n, fit
        if step > 4 and abs(fit - before) < 2e-4:
            break
    strength = float(np.log1p(pull)) if neighbours.axes else 0.0
    # A grid has loops, around which beliefs return. On simulations that adds a third to log-odds.
    echo = 1 / 3
    # Pixels that share their noise err together, and then back each other up.
    echo += (grain - 1) * (1 - np.mean(1 / (likelihood @ np.ones(k, np.float32))))
    np.power(posterior, np.float32(1 / (1 + echo * min(strength, 2) / 2)), out=posterior)
    posterior /= (posterior @ np.ones(k, np.float32))[:, None]
    return Mixture(posterior, strength, fit)


def _likelihoods(
    points: np.ndarray, precision: np.ndarray, typical: np.ndarray
) -> tuple[np.ndarray, float]:
    """(n, k) likelihoods, each row scaled to a top of 1, and the mean log of what was taken out.

    The clusters share one covariance, scaled by each pixel's noise. With one of its own, a cluster
    would gather the noisy pixels whatever their signal. `typical` is the posterior without strays.
    """
    weighted = points * precision[:, None]
    mass, counted = typical.T @ precision + 1e-6, typical @ np.ones(typical.shape[1], np.float32)
    means = (typical.T @ weighted / mass[:, None]).astype(np.float64)
    moments = (points.T @ weighted).astype(np.float64) / len(points)
    covariance = (points.T * counted @ weighted - means.T * mass @ means) / counted.sum()
    values, vectors = np.linalg.eigh(covariance)
    values = np.maximum(values, 1e-5 * moments.trace() + 1e-30)
    inverse = vectors / values @ vectors.T
    slopes = (inverse @ means.T).astype(np.float32)
    levels = np.einsum("kd,dk->k", means, slopes).astype(np.float32) / 2
    # Clusters along the first axis: NumPy is slow across a short last one.
    logs = slopes.T @ weighted.T - np.outer(levels, precision)
    tops = logs.max(axis=0)
    offset = tops.mean(dtype=np.float64) - (np.sum(inverse * moments) + np.log(values).sum()) / 2
    logs -= tops
    return np.ascontiguousarray(np.exp(np.maximum(logs, -40, out=logs), out=logs).T), offset


@vector_kernel
def _sweep(
    likelihood: np.ndarray,
    table: np.ndarray,
    inbox: np.ndarray,
    outbox: np.ndarray,
    posterior: np.ndarray,
    typical: np.ndarray,
    weights: np.ndarray,
    pull: np.float32,
    shares: np.ndarray,
    stray: np.float32,
    start: int,
    stop: int,
    backwards: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Update pixels start..stop, and pass each neighbour what the pixel believes without it.

    Returns the summed priors and posteriors, then the slope and information of the log-likelihood
    in log(pull), the log-likelihood itself, and the expected number of strays.
    """
    k, sides = likelihood.shape[1], table.shape[1]
    expected, found, totals = np.zeros(k), np.zeros(k), np.zeros(4)
    prior, lean, own = np.empty(k, np.float32), np.empty(k, np.float32), np.empty(k, np.float32)
    damping = np.empty((sides, k), np.float32)
    one = np.float32(1)
    for place in range(start, stop):
        pixel = stop - 1 - (place - start) if backwards else place
        anyone = np.float32(0)
        for a in range(k):
            prior[a], lean[a] = weights[a], 0
            anyone += stray * shares[a] * likelihood[pixel, a]
        for side in range(sides):
            box = outbox if start <= table[pixel, side] < stop else inbox
            for a in range(k):
                factor = one + pull * box[pixel, side, a]
                prior[a] *= factor
                damping[side, a] = one / factor
                lean[a] += one - damping[side, a]
        before, after = np.float32(0), np.float32(0)
        for a in range(k):
            before += prior[a]
            own[a] = (one - stray) * likelihood[pixel, a] + anyone
            after += prior[a] * own[a]
        slope = np.float32(0)
        for a in range(k):
            posterior[pixel, a] = prior[a] * own[a] / after
            typical[pixel, a] = prior[a] * (one - stray) * likelihood[pixel, a] / after
            expected[a] += prior[a] / before
            found[a] += posterior[pixel, a]
            slope += (posterior[pixel, a] - prior[a] / before) * lean[a]
        totals[0] += slope
        totals[1] += slope * slope
        totals[2] += np.log(after / before)
        totals[3] += anyone * before / after
        for side in range(sides):
            other = table[pixel, side]
            if other >= 0:
                total = np.float32(0)
                for a in range(k):
                    total += posterior[pixel, a] * damping[side, a]
                for a in range(k):
                    outbox[other, side ^ 1, a] = posterior[pixel, a] * damping[side, a] / total
    return expected, found, totals
