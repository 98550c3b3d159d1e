"""The prior of the sampled Gaussians: a table of counts and sizes that follows those drawn."""

import numpy as np

from mottle.points.auto import moves as m

_CELLS = 44
_STEPS = np.array([m.COUNT_STEP, m.SIZE_STEP])
_FEWEST_MOLECULES = 3.2
_LEAST_CONTRAST = 3
"""Of a peak over the background. Fainter Gaussians would only trade places with it."""
_UNSEEN = 2
"""How many clusters of a field are expected to be unlike any that was drawn."""
_MEMORY = 0.85
_MOLECULE_LIKE = 7.4
"""A Gaussian of this many molecules, as tight as one molecule's detections, may be that one."""


class Population:
    def __init__(self, traits: np.ndarray, dimensions: int, volume: float, share: float) -> None:
        """Of the clusters in `volume`, which holds `share` of the field's points."""
        self._volume, self._forms = volume, 2 if dimensions == 2 else 5
        count, size = np.median(traits[:, [m.LOG_COUNT, m.LOG_SIZE]], axis=0)
        self._corner = np.array([np.log(_FEWEST_MOLECULES), size - m.SIZE_STEP * _CELLS / 2])
        counts, sizes = np.ix_(*(self._corner + np.outer(np.arange(_CELLS) + 0.5, _STEPS)).T)
        self._counts, self._sizes = np.exp(counts), np.exp(sizes)
        self._peaks = self._counts / (np.sqrt(2 * np.pi) * self._sizes) ** dimensions
        unusual = np.hypot((counts - count) / 1.2, (sizes - size - 0.3) / 0.7)
        self._unseen = np.exp(-(unusual**2) / 2)
        self._unseen *= _UNSEEN * share / self._unseen.sum()
        self._seen = self._histogram(traits)
        self.entries = np.array([dimensions, 0, 0, 0, *self._corner])
        self.table = np.zeros((_CELLS, _CELLS))
        """The log of the share of the clusters that have each count and size."""

    def _histogram(self, traits: np.ndarray) -> np.ndarray:
        values = traits[:, [m.LOG_COUNT, m.LOG_SIZE]]
        # A step toward the mean makes up for the blur, which would spread the table without end.
        values += np.clip(0.2 * (values.sum(axis=0) / max(len(values), 1) - values), -0.06, 0.06)
        cells = ((values - self._corner) / _STEPS).astype(int).clip(0, _CELLS - 1) @ [_CELLS, 1]
        return np.bincount(cells, minlength=_CELLS**2).reshape(_CELLS, _CELLS).astype(float)

    def follow(
        self, traits: np.ndarray, background: float, molecule_nm: float, vagueness: float
    ) -> None:
        """`molecule_nm` is the spread of one molecule's detections, or 0.

        `vagueness` blurs the table by that many more cells, while the start is being forgotten.
        """
        self._seen += (1 - _MEMORY) * (self._histogram(traits) - self._seen)
        apart = np.subtract.outer(np.arange(_CELLS), np.arange(_CELLS))
        blur = np.exp(-0.5 * (apart / (0.3 + 2 / np.sqrt(len(traits) + 1) + vagueness)) ** 2)
        blur /= blur.sum(axis=0)
        possible = (self._peaks > _LEAST_CONTRAST * background) & (self._sizes > molecule_nm)
        likeness = _MOLECULE_LIKE / self._counts * (molecule_nm / self._sizes) ** 2
        expected = (blur @ self._seen @ blur.T + self._unseen) * possible * np.exp(-(likeness**3))
        expected += 1e-300
        self.table = np.log(expected / expected.sum())
        axial = traits[:, m.AXIAL].sum() / (len(traits) + 1)
        squares = np.square(traits[:, m.FORM :]).sum() - (len(traits) + 1) * axial**2
        self.entries[m.RATE], self.entries[m.AXIAL_MEAN] = expected.sum() / self._volume, axial
        self.entries[m.FORM_SD] = min(
            np.sqrt((squares + 0.02) / (self._forms * len(traits) + 2)), 0.5
        )

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Traits with no centre yet."""
        traits = np.zeros((count, m.TRAITS))
        cells = np.divmod(rng.choice(self.table.size, count, p=np.exp(self.table).ravel()), _CELLS)
        within = np.column_stack(cells) + rng.random((count, 2))
        traits[:, [m.LOG_COUNT, m.LOG_SIZE]] = self._corner + _STEPS * within
        forms = rng.normal(0, self.entries[m.FORM_SD], (count, self._forms))
        traits[:, m.FORM : m.FORM + self._forms] = forms
        traits[:, m.AXIAL] += self.entries[m.AXIAL_MEAN]
        return traits
