"""The pixels as points in the few directions that matter, with what is known of their noise."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mottle.signals.kmeans import centres_of
from mottle.signals.neighbours import Neighbours
from mottle.signals.pca import noise_edge

_MOST_PAIRS = 200_000
_POOLED_PER_ROUND = 5
"""About how many more pixels each round of pooling averages."""
_CLEAR = 80
"""The ratio of signal to noise variance at which pooling stops."""


class Coherence(NamedTuple):
    directions: np.ndarray
    """(d, m), along which neighbours agree more than their noise explains. Noise has variance 1."""
    ratios: np.ndarray
    """(m,) the ratio of signal to noise variance along each, the largest first."""
    certain: bool
    """Whether the first would also stand out had it been picked from every direction there is."""


@dataclass(frozen=True)
class Noise:
    samples: np.ndarray
    """(n, a few): noise alone, in the scores' units. It shows how far the optics spread it."""
    precision: np.ndarray
    """Each pixel's inverse noise variance, relative to the typical pixel's."""
    neighbours: Neighbours
    _measured: dict[int, tuple[float, float]] = field(default_factory=dict, init=False)

    def pooled(self, values: np.ndarray, rounds: int) -> np.ndarray:
        return self.neighbours.pooled(values, self.precision, rounds)

    def within(self, labels: np.ndarray) -> "Noise":
        return replace(self, neighbours=self.neighbours.within(labels))

    def evened(self, values: np.ndarray) -> np.ndarray:
        """Centred, and scaled so that every pixel is as noisy as the typical one."""
        centre = self.precision @ values / self.precision.sum()
        centred = values - centre
        centred *= np.sqrt(self.precision)[:, None]
        return centred

    def _after(self, rounds: int) -> tuple[float, float]:
        if rounds not in self._measured:
            samples = self.evened(self.pooled(self.samples, rounds))
            variance = float(np.einsum("nc,nc->", samples, samples, dtype=float)) / samples.size
            steps = step_covariance(samples, self.neighbours)
            correlation = 0 if steps is None else 1 - steps.diagonal().mean() / variance
            self._measured[rounds] = variance, float(np.clip(correlation, 0, 0.995))
        return self._measured[rounds]

    def variance(self, rounds: int = 0) -> float:
        return self._after(rounds)[0]

    def correlation(self, rounds: int = 0) -> float:
        """Between neighbours, after `rounds` of pooling."""
        return self._after(rounds)[1]

    def edge(self, variables: int, samples: float) -> float:
        """`noise_edge`, with room for the error of a noise level that was taken from `samples`."""
        error = np.sqrt(2 / (samples * self.samples.shape[1]))
        return noise_edge(variables, samples) * (1.05 + 2 * error)

    def grain(self, rounds: int = 0) -> float:
        """How many pixels count as one independent sample."""
        # The sum of squared correlations over all offsets, where they fall off like a Gaussian.
        along_one_axis = 1 + 2 * np.sum(self.correlation(rounds) ** (2.0 * np.arange(1, 100) ** 2))
        return float(along_one_axis**self.neighbours.axes)


@dataclass(frozen=True)
class Cloud:
    scores: np.ndarray
    """(n, d) float32, in orthonormal directions."""
    length: int
    """The length of the signals that the directions were picked from."""
    noise: Noise

    def among(self, members: np.ndarray) -> "Cloud":
        old = self.noise
        noise = Noise(old.samples[members], old.precision[members], old.neighbours.among(members))
        return Cloud(self.scores[members], self.length, noise)

    def along(self, directions: np.ndarray) -> "Cloud":
        return replace(self, scores=self.scores @ directions.astype(np.float32))

    def means(self, labels: np.ndarray) -> np.ndarray:
        return centres_of(self.scores, labels, self.noise.precision)

    def around(self, labels: np.ndarray) -> "Cloud":
        """What is left once each pixel's cluster mean is taken away."""
        return Cloud(
            self.scores - self.means(labels)[labels], self.length, self.noise.within(labels)
        )

    def scatter(self, labels: np.ndarray) -> np.ndarray:
        """(d, d): the covariance inside the clusters, which always has an inverse."""
        residuals = self.noise.evened(self.scores - self.means(labels)[labels])
        within = np.atleast_2d(np.cov(residuals.T, bias=True))
        return within + 1e-6 * self.scores.var(axis=0).sum() * np.eye(len(within)) + 1e-30

    def whitening(self, labels: np.ndarray) -> np.ndarray:
        """(d, d): directions along which the scatter inside the clusters has variance 1."""
        return _whitening(self.scatter(labels)).astype(np.float32)

    def discriminants(self, labellings: list[np.ndarray]) -> np.ndarray:
        """(d, m): Fisher's directions between the clusters. The others vary only inside them, and
        a mixture left free there would drift into describing that variation."""
        directions = []
        for labels in labellings:
            means = self.means(labels)
            directions.append(np.linalg.solve(self.scatter(labels), (means[1:] - means[0]).T))
        return np.linalg.qr(np.hstack(directions)).Q.astype(np.float32)

    @cached_property
    def noise_whitening(self) -> np.ndarray:
        """(d, d): directions along which the noise, as the steps between neighbours show it, has
        variance 1. There are none if there are too few steps."""
        steps = step_covariance(self.noise.evened(self.scores), self.noise.neighbours)
        if steps is None or not steps.trace():
            return np.empty((self.scores.shape[1], 0))
        return _whitening(steps / (1 - self.noise.correlation()))

    @cached_property
    def coherence(self) -> Coherence:
        """The minimum noise fraction transform: variance among local averages, against noise."""
        noise, (n, dimensions), rounds = self.noise, self.scores.shape, 2
        if not (whiten := self.noise_whitening).size:
            return Coherence(whiten.astype(np.float32), np.empty(0), False)
        averages = noise.evened(noise.pooled(self.scores, rounds))
        spread, turn = np.linalg.eigh(whiten.T @ (averages.T @ averages / n) @ whiten)
        left = noise.variance(rounds) / noise.variance()
        samples = n / noise.grain(rounds)
        found = np.flatnonzero(spread > left * max(noise_edge(dimensions, samples), 1.05))[::-1]
        certain = spread[-1] > left * noise.edge(self.length, samples)
        directions = (whiten @ turn[:, found]).astype(np.float32)
        return Coherence(directions, spread[found] - left, bool(certain and len(found)))

    def _loadings(self) -> np.ndarray:
        """(m, d): the change of the scores for a unit step along each coherent direction."""
        directions = self.coherence.directions
        spread = directions.T @ np.atleast_2d(np.cov(self.scores.T, dtype=np.float32))
        return np.linalg.lstsq(spread @ directions, spread)[0]

    def coherent_variance(self) -> float:
        return float(self.coherence.ratios @ (self._loadings() ** 2).sum(axis=1))

    def coherent_filter(self) -> "Filter":
        """Keep the coherent variation alone, pooled until it stands well clear of the noise."""
        directions, ratios, _ = self.coherence
        back = self._loadings()
        rounds = rounds_to_clear(ratios[0])
        left = self.noise.variance(rounds) / self.noise.variance()
        back *= np.sqrt(ratios / (ratios + left))[:, None]
        return Filter(self.noise, directions, rounds, back, left * back.T @ back)

    def plain_filter(self) -> "Filter":
        same = np.eye(self.scores.shape[1], dtype=np.float32)
        return Filter(self.noise, same, 0, same, self.noise.variance() * same)


class Filter(NamedTuple):
    """A way from scores to features, and the covariance of the noise that it leaves."""

    noise: Noise
    directions: np.ndarray
    rounds: int
    back: np.ndarray
    covariance: np.ndarray

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return self.noise.pooled(scores @ self.directions, self.rounds) @ self.back


def _whitening(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(np.maximum(values, values[-1] * 1e-5))


def rounds_to_clear(ratio: float) -> int:
    """The rounds of pooling that a signal with this ratio to the noise needs."""
    return round(min(_CLEAR / float(ratio) / _POOLED_PER_ROUND, 64))


def step_covariance(values: np.ndarray, neighbours: Neighbours) -> np.ndarray | None:
    """Half the covariance of differences between neighbours, or None with too few of them."""
    first, second = neighbours.pairs[:, :: (neighbours.pairs.shape[1] // _MOST_PAIRS) | 1]
    if len(first) < max(10 * values.shape[1], 30):
        return None
    steps = values.take(first, axis=0) - values.take(second, axis=0)
    return (steps.T @ steps).astype(np.float64) / (2 * len(steps))
