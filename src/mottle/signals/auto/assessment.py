"""What the signals hold, found once and only when asked for."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from mottle.signals.auto.directions import Subspace, find_subspace
from mottle.signals.auto.doubt import agreement_of_rivals, chance_under_noise
from mottle.signals.auto.gradient_bins import bin_confidence, binned
from mottle.signals.auto.mixture import fit_mixture
from mottle.signals.auto.structure import Structure, find_structure
from mottle.signals.blocks import Signals
from mottle.signals.kmeans import centres_of, kmeans, nearest_centre
from mottle.signals.methods import Division
from mottle.signals.neighbours import Neighbours
from mottle.signals.parameters import ClusteringOptions
from mottle.signals.pca import Pca, principal_components

_SEED = 0
"""The search for structure ignores the run's seed, so that one file has one k."""
_WEAK = 0.7
"""Below this strength of the spatial prior, a pixel's label rests on its own signal."""


@dataclass(frozen=True)
class Assessment:
    signals: Signals
    mask: np.ndarray | None
    options: ClusteringOptions
    seed: int

    @cached_property
    def pca(self) -> Pca:
        return principal_components(self.signals, self.options.components)

    @cached_property
    def subspace(self) -> Subspace:
        return find_subspace(self.signals, self.pca, self.mask, self.options.components, _SEED)

    @cached_property
    def structure(self) -> Structure:
        return find_structure(self.subspace, _SEED)

    @cached_property
    def _natural_labels(self) -> np.ndarray:
        if self.structure.kind == "continuum":
            return binned(self.structure, self.options.max_k, _SEED)
        return self.structure.populations

    @property
    def natural_k(self) -> int:
        """The number of populations, or of bins where there is a gradient."""
        return int(self._natural_labels.max()) + 1

    @property
    def _bins_a_gradient(self) -> bool:
        asked = (self.options.k, self.options.resolved_method, self.options.split_metric)
        return asked == ("auto", "auto", None) and self.structure.kind == "continuum"

    def divide(self, k: int | None) -> tuple[Division, dict[str, float]]:
        """Label the pixels, and say how much their neighbours counted."""
        cloud, structure = self.subspace.cloud, self.structure
        distinct = structure.kind == "distinct"
        if (k or self.natural_k) == 1:
            n = len(cloud.scores)
            return Division(np.zeros(n, np.intp), np.ones(n, np.float32), None), {}
        if self._bins_a_gradient:
            labels = self._natural_labels
            division = Division(labels, bin_confidence(structure, labels), None)
            return division, {"pooling_rounds": structure.filter.rounds}
        if k is None or (distinct and k == self.natural_k):
            forced, starts = False, [self._natural_labels]
        else:
            forced, starts = True, [kmeans(structure.features, k, self.seed).labels]
            if distinct:
                starts.append(kmeans(cloud.scores, k, self.seed).labels)
        model = (
            cloud.scores @ cloud.discriminants(starts),
            cloud.noise.precision,
            cloud.noise.neighbours,
        )
        # Left free, the bins of a gradient would wander: no place for their edges is better.
        refine = partial(
            fit_mixture,
            *model,
            hold_means=not distinct,
            grain=cloud.noise.grain(),
            keep_places=True,
        )
        fits = [(refine(start), start) for start in starts]
        mixture, start = max(fits, key=lambda each: (each[0].labels.max(), each[0].fit))
        labels, confidence = mixture.labels, mixture.posterior.max(axis=1)
        if labels.max() < start.max():
            # The mixture has emptied a cluster, so its posterior says nothing of that one's pixels.
            labels, confidence = start, bin_confidence(structure, start)
        if forced:
            doubted = self._doubted(labels, confidence, mixture.strength)
            confidence = np.maximum(doubted, 1 / (int(labels.max()) + 1))
        division = Division(labels, np.minimum(confidence, 1), None)
        return division, {"spatial_strength": mixture.strength}

    def _doubted(self, labels: np.ndarray, confidence: np.ndarray, strength: float) -> np.ndarray:
        """The confidence in clusters that the data did not show by themselves."""
        cloud = self.subspace.cloud
        if strength < _WEAK:
            agreement = agreement_of_rivals(cloud, labels, 0, self.seed)
            return np.minimum(chance_under_noise(cloud, labels), agreement)
        if self.structure.kind == "continuum":
            return confidence
        return np.minimum(confidence, agreement_of_rivals(cloud, labels, 2, self.seed))

    def gradient(self) -> np.ndarray:
        """Each pixel's place along the main direction of variation, in the signal's units."""
        centred = self.structure.features - self.structure.features.mean(axis=0)
        axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        shape = self.subspace.basis @ axis
        sign = np.sign(shape[np.abs(shape).argmax()])
        return (centred @ axis * (sign / np.sqrt(len(shape)))).astype(np.float32)

    def stability(self, labels: np.ndarray) -> np.ndarray:
        """The overlap (Jaccard) of each cluster's pixels as two halves of the signal see them.

        The halves have independent noise, so a cluster that noise made is not found twice.
        """
        k, length = int(labels.max()) + 1, self.signals.length
        if k == 1 or length < 2:
            return np.ones(k)
        # Runs of four, since neighbouring channels of a resampled spectrum share their noise.
        first = (np.arange(length) // (4 if length >= 64 else 1) % 2 == 0)[:, None]
        basis, centre = self.subspace.basis, self.pca.mean.astype(np.float32)
        both = np.hstack([basis * first, basis * ~first])
        halves = np.hsplit(self.signals.collect(lambda block: (block - centre) @ both), 2)
        one, other = (self._labelled_again(half, labels) for half in halves)
        shared = np.bincount(one[one == other], minlength=k)
        either = np.bincount(one, minlength=k) + np.bincount(other, minlength=k) - shared
        return shared / np.maximum(either, 1)

    def _labelled_again(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        if self._bins_a_gradient:
            features = self.structure.filter(scores)
            return nearest_centre(features, centres_of(features, labels))
        cloud = replace(self.subspace.cloud, scores=scores)
        spatial = self.options.resolved_method == "auto"
        neighbours = cloud.noise.neighbours if spatial else Neighbours.none(len(labels))
        model = scores @ cloud.discriminants([labels]), cloud.noise.precision, neighbours
        return fit_mixture(*model, labels, hold_means=True, rounds=5).posterior.argmax(axis=1)
