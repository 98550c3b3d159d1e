"""The directions in which signals vary by more than their noise."""

from typing import NamedTuple

import numpy as np

from mottle.signals.auto.cloud import Cloud, Noise, step_covariance
from mottle.signals.auto.stripes import Stripes
from mottle.signals.binning import bin_means
from mottle.signals.blocks import Signals
from mottle.signals.neighbours import Neighbours
from mottle.signals.pca import Pca, noise_edge, principal_components

_NOISE_SAMPLES = 8
_MOST_STRONG = 12
_MOST_FAINT = 8


class Subspace(NamedTuple):
    cloud: Cloud
    basis: np.ndarray
    """(length, d): the directions of the cloud's scores."""
    strong: int
    """How many directions stand out in single pixels."""
    faint: int
    """How many stand out in averages over tiles, which may be the same ones."""
    shared: bool
    """Whether the first is variation that many entries share, and not a few noisy entries."""


def find_subspace(
    signals: Signals, pca: Pca, mask: np.ndarray | None, count: int | None, seed: int
) -> Subspace:
    """Keep `count` principal components, or whatever stands out in pixels or in tiles of them."""
    neighbours = Neighbours.none(signals.n_pixels) if mask is None else Neighbours.of(mask)
    neighbours = _without_coarse_axes(neighbours, pca.scores[:, :1])
    probes = _noise_probes(pca)
    centre = pca.mean.astype(np.float32)
    centred = signals.map(lambda block: block - centre)
    # Data without noise has only rounding here, which is the same all over a region.
    dither = np.random.default_rng(seed).standard_normal(
        (signals.n_pixels, probes.shape[1]), np.float32
    )
    samples = centred.collect(lambda block: block @ probes)
    samples += np.float32(1e-3 * np.sqrt(pca.variances[0]) + 1e-15) * dither
    noise = Noise(samples, 1 / _relative_noise(pca, neighbours), neighbours)

    # Noise that neighbours share, or that a few pixels dominate, comes from fewer samples.
    variances = 1 / noise.precision.astype(np.float64)
    independent = variances.sum() ** 2 / (variances**2).sum() / noise.grain()
    level = pca.variances[pca.n_signal :].sum() / max(signals.length - pca.n_signal, 1)
    # The leading components gather such noise, and the rest then understate it.
    if noise.correlation() > 0.03:
        level = max(level, float(samples.var()))
    stripes = Stripes.of(noise, mask)
    edge = noise_edge(signals.length, independent) + stripes.edge(signals.length)
    strong = min(int((pca.variances[: pca.n_signal] > level * edge).sum()), _MOST_STRONG)
    faint = np.empty((0, signals.length))
    if mask is not None and neighbours.axes and not count:
        faint = _faint_directions(centred, noise, stripes, mask)
    basis = _spanning(np.vstack([pca.components[: count or max(strong, not len(faint))], faint]))
    scores = _without_wild_pixels(centred.collect(lambda block: block @ basis))
    if np.abs(scores).max() < _least_difference(pca.mean):
        strong, faint = 0, faint[:0]
    return Subspace(Cloud(scores, signals.length, noise), basis, strong, len(faint), _shared(pca))


def _without_wild_pixels(scores: np.ndarray) -> np.ndarray:
    """Clip the two farthest on each side. A cosmic ray would otherwise outweigh every region."""
    if len(scores) >= 100:
        np.clip(scores, *np.transpose([np.sort(each)[[2, -3]] for each in scores.T]), out=scores)
    return scores


def _least_difference(mean: np.ndarray) -> float:
    """Signals without noise still differ by rounding and resampling, which is no structure."""
    return float(3e-3 * np.linalg.norm(mean - mean.mean()) + 1e-6 * np.linalg.norm(mean))


def _shared(pca: Pca) -> bool:
    # Resampling spreads an entry's noise over up to 2.5 entries, and few samples inflate any top.
    unshared = 2.5 * pca.components[0] ** 2 @ pca.entry_variances
    chance = pca.variances.sum() / len(pca.scores)
    return bool(np.sqrt(pca.variances[0]) > np.sqrt(unshared) + np.sqrt(chance))


def _without_coarse_axes(neighbours: Neighbours, scores: np.ndarray) -> Neighbours:
    """Planes that are far apart say little about each other."""
    steps = [step_covariance(scores, neighbours.along([axis])) for axis in range(neighbours.axes)]
    roughness = {axis: step.item() for axis, step in enumerate(steps) if step is not None}
    limit = 2 * min(roughness.values(), default=0)
    in_plane = len(steps) - 2
    return neighbours.along([a for a, each in roughness.items() if a >= in_plane or each <= limit])


def _noise_probes(pca: Pca) -> np.ndarray:
    """(length, a few) unit directions that hold little but noise: the fastest oscillations.

    Minor principal components would not do. They are picked for having the least of what neighbours
    share, and so make noise look rougher than it is.
    """
    length = len(pca.mean)
    count = int(np.clip(min(length // 3, 1 + 200_000 // len(pca.scores)), 1, _NOISE_SAMPLES))
    waves = length - 1 - np.arange(count) * max(length // (3 * count), 1)
    probes = np.cos(np.pi * np.outer(np.arange(length) + 0.5, waves) / length)
    leading = pca.variances[: len(pca.components) + 1]
    # Dividing by a baseline leaves one direction empty, which does not make the others signal.
    leading = leading[leading > 1e-6 * leading[0]]
    gaps = np.flatnonzero(leading[:-1] > 3 * leading[1:])
    # Blur can make one sample of twenty pixels.
    # With fewer samples than entries the median is near 0, so the mean of the minor ones stands in.
    typical = max(np.median(pca.variances), pca.variances[_NOISE_SAMPLES:].sum() / length)
    beyond_blur = 1.5 * typical * noise_edge(length, len(pca.scores) / 20)
    count = max(gaps[-1] + 1 if len(gaps) else 0, np.sum(leading > beyond_blur))
    obvious = pca.components[: min(count, length // 2)]
    probes -= obvious.T @ (obvious @ probes)
    return (probes / np.maximum(np.linalg.norm(probes, axis=0), 1e-9)).astype(np.float32)


def _relative_noise(pca: Pca, neighbours: Neighbours) -> np.ndarray:
    """Each pixel's noise variance over the median. Few frames make it lean on its surroundings."""
    length, n = len(pca.mean), len(pca.scores)
    used = min(pca.scores.shape[1], length // 2)
    parts = np.square(pca.scores[:, :used])
    # A very noisy pixel draws a component to itself, and would then look quiet.
    leverage = parts @ (1 / (n * pca.variances[:used] + 1e-30)).astype(np.float32)
    rest = (pca.squares - parts.sum(axis=1)) / np.maximum(1 - leverage, 0.01) ** 2
    # Rounding must not pass for a pixel's noise.
    squares = np.maximum(np.minimum(rest, pca.squares), 1e-5 * pca.squares.mean() + 1e-30)
    own, freedom = squares / np.median(squares), max(length - 1 - used, 1)
    nearby = np.ones_like(own)
    if neighbours.axes:
        rounds = int(np.clip(60 // freedom, 2, 30))
        nearby = np.exp(neighbours.pooled(np.log(own)[:, None], nearby, rounds)[:, 0])
        nearby /= np.median(nearby)
    # A weight that followed the pixel's own few values would make the noise look smoother.
    trust = freedom**2 / (freedom**2 + 400)
    return np.clip(trust * own + (1 - trust) * nearby, 0.1, 1e3)


def _faint_directions(
    centred: Signals, noise: Noise, stripes: Stripes, mask: np.ndarray
) -> np.ndarray:
    """(m, length): the principal components of tile means that the noise does not explain."""
    places = np.nonzero(np.atleast_1d(mask.squeeze()))
    axes = noise.neighbours.axes
    side = int(np.clip(round((centred.n_pixels / 128) ** (1 / axes)), 2, 256 ** (1 / axes)))
    corners = [
        each // (side if axis >= len(places) - axes else 1) for axis, each in enumerate(places)
    ]
    tiles = np.unique(
        np.ravel_multi_index(corners, [each.max() + 1 for each in corners]), return_inverse=True
    )[1]
    mass = np.sqrt(np.bincount(tiles, noise.precision))[:, None].astype(np.float32)
    if len(mass) < 16:
        return np.empty((0, centred.length))

    def tiled(signals: Signals) -> np.ndarray:
        means = bin_means(signals, tiles, noise.precision).to_array()
        return (means - (mass**2).T @ means / (mass**2).sum()) * mass

    coarse = principal_components(Signals.from_array(tiled(centred)), _MOST_FAINT)
    basis = coarse.components.T.astype(np.float32)
    steps = step_covariance(noise.evened(centred.collect(lambda b: b @ basis)), noise.neighbours)
    if steps is None:
        return np.empty((0, centred.length))
    # What each direction's own pixel noise would leave in a tile, were it spread like the samples'.
    spread = tiled(Signals.from_array(noise.samples)).var() / noise.variance()
    samples = min(len(mass), centred.n_pixels / noise.grain(1))
    edge = max(spread, 1) * noise.edge(centred.length, samples) + stripes.edge(centred.length, side)
    threshold = steps.diagonal() / (1 - noise.correlation()) * edge
    variances = coarse.variances[: len(threshold)]
    return coarse.components[(variances > threshold) & (variances > 1e-6 * variances[0])]


def _spanning(directions: np.ndarray) -> np.ndarray:
    """Orthonormal columns for the rows, without those that mostly repeat the earlier ones."""
    basis, triangle = np.linalg.qr(directions.T)
    return basis[:, np.abs(triangle.diagonal()) > 0.2].astype(np.float32)
