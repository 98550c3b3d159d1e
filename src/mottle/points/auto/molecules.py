"""The molecules behind repeated detections, drawn from their posterior with no help from frames.

A molecule is detected a geometric number of times, each time with another precision.
"""

from collections.abc import Callable

import numpy as np

from mottle.core.kernels import finite_kernel
from mottle.points.auto.repeats import Repeats

Intensity = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Molecules in unit volume at some places, given a detection that is near each."""

_TAIL = 6
"""The degrees of freedom of a detection's error: precisions differ."""
_LEAN = 1.035
"""Where repeats and small clusters explain the points equally well, this lets repeats win."""
_REACH = 5
"""In spreads."""
_FIRST_SWEEPS = 20


class Molecules:
    def __init__(
        self, xyz: np.ndarray, repeats: Repeats, density: np.ndarray, rng: np.random.Generator
    ) -> None:
        """`density` is a first guess of the molecules in unit volume around each detection."""
        self._xyz, self._rng, self._weights = xyz, rng, np.ones(len(xyz))
        self.places, self.of = xyz, np.arange(len(xyz))
        """Where each molecule is, and the molecule of each detection."""
        self.spread = repeats.spread_nm * np.array([1, 1, 2.0][: xyz.shape[1]])
        self.repeats = repeats.mean
        for _ in range(_FIRST_SWEEPS):
            self._regroup(density[self.members()], xyz, density)

    def draw(self, intensity: Intensity) -> None:
        """One sweep over the places, the precisions and the molecule of each detection."""
        xyz, rng, count = self._xyz, self._rng, len(self.places)
        weight = np.bincount(self.of, self._weights)[:, None]
        mean = np.column_stack([np.bincount(self.of, self._weights * x) for x in xyz.T]) / weight
        moved = mean + self.spread / np.sqrt(weight) * rng.standard_normal(mean.shape)
        member = self.members()
        here, there = np.split(intensity(np.vstack([self.places, moved]), np.tile(member, 2)), 2)
        accepted = rng.random(count) * here < there
        self.places = np.where(accepted[:, None], moved, self.places)
        squares = np.square(xyz - self.places[self.of])
        self._weights = rng.standard_gamma((_TAIL + xyz.shape[1]) / 2, len(xyz))
        self._weights /= (_TAIL + squares @ self.spread**-2) / 2
        variance = self._weights @ squares / len(xyz)
        variance[:2] = variance[:2].mean()
        self.spread = np.sqrt(variance)
        fresh = xyz + self.spread / np.sqrt(self._weights[:, None]) * rng.standard_normal(xyz.shape)
        self._regroup(np.where(accepted, there, here), fresh, intensity(fresh, np.arange(len(xyz))))
        self.repeats = 1 + _LEAN * (len(xyz) + 1 - len(self.places)) / len(self.places)

    def members(self) -> np.ndarray:
        """One detection of each molecule."""
        member = np.empty(len(self.places), np.int64)
        member[self.of] = np.arange(len(self.of))
        return member

    def _regroup(self, at_places: np.ndarray, fresh: np.ndarray, at_fresh: np.ndarray) -> None:
        """Detection i may found a molecule at `fresh[i]`. Each `at_` is an intensity."""
        dimensions = self._xyz.shape[1]
        places = np.vstack([self.places, fresh])
        intensity = np.concatenate([at_places, at_fresh])
        # In units of the spread, and relative to the chance of one more repeat.
        intensity *= self.spread.prod() * (2 * np.pi) ** (dimensions / 2) / (self.repeats - 1)
        scaled = np.zeros((len(places) + len(fresh), 3))
        scaled[:, :dimensions] = np.vstack([places, self._xyz]) / self.spread
        sizes = np.bincount(self.of, minlength=len(places))
        _regroup(
            scaled[len(places) :], self._weights, self._weights ** (-dimensions / 2),
            self._rng.random(len(fresh)), scaled[: len(places)], intensity, sizes, self.of,
        )  # fmt: skip
        self.places, self.of = places[sizes > 0], (np.cumsum(sizes > 0) - 1)[self.of]


@finite_kernel
def _cell(place: np.ndarray, right: int, down: int, side: int) -> int:
    """On a grid that wraps around, so that its memory follows the points."""
    column, row = np.floor(place[0] / _REACH), np.floor(place[1] / _REACH)
    return ((int(row) + down) & (side - 1)) * side + ((int(column) + right) & (side - 1))


@finite_kernel
def _distance2(a: np.ndarray, b: np.ndarray) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2


@finite_kernel
def _regroup(
    xyz: np.ndarray,
    weights: np.ndarray,
    room: np.ndarray,
    lots: np.ndarray,
    places: np.ndarray,
    intensity: np.ndarray,
    sizes: np.ndarray,
    of: np.ndarray,
) -> None:
    """Algorithm 8 of Neal (2000). The last of `places` are those that each detection may found."""
    side, old = 4, len(places) - len(xyz)
    while side * side < len(xyz):
        side *= 2
    first, following = np.full(side * side, -1), np.empty(len(places), np.int64)
    for k in range(old):
        cell = _cell(places[k], 0, 0, side)
        following[k], first[cell] = first[cell], k
    choices, totals = np.empty(len(places) + 1, np.int64), np.empty(len(places) + 1)
    for i in range(len(xyz)):
        # One that is out of reach of its own molecule stays, since it could not come back.
        if _distance2(xyz[i], places[of[i]]) > _REACH**2:
            continue
        sizes[of[i]] -= 1
        choices[0] = old + i if sizes[of[i]] else of[i]
        totals[0], last = intensity[choices[0]] * room[i], 0
        if _distance2(xyz[i], places[choices[0]]) > _REACH**2:
            totals[0] = 0
        for around in range(9):
            k = first[_cell(xyz[i], around % 3 - 1, around // 3 - 1, side)]
            while k >= 0:
                distance2 = _distance2(xyz[i], places[k])
                if distance2 <= _REACH**2 and sizes[k]:
                    chance = (sizes[k] + 1) * np.exp(-distance2 * weights[i] / 2)
                    last += 1
                    choices[last], totals[last] = k, totals[last - 1] + chance
                k = following[k]
        lot, chosen = lots[i] * totals[last], 0
        while chosen < last and totals[chosen] <= lot:
            chosen += 1
        of[i] = k = choices[chosen]
        sizes[k] += 1
        if k == old + i:
            cell = _cell(places[k], 0, 0, side)
            following[k], first[cell] = first[cell], k
