"""A Markov chain over the Gaussians, the background and the molecules behind some points."""

from typing import NamedTuple

import numpy as np

from mottle.points.auto import gaussians as g
from mottle.points.auto import moves as m
from mottle.points.auto.background import field_sides, local_background
from mottle.points.auto.molecules import Molecules
from mottle.points.auto.population import Population
from mottle.points.auto.repeats import Repeats

_SWEEPS_PER_BACKGROUND = 8
_LEVEL_BIAS = 1.03
"""Of `local_background`, for a few hundred points."""
_MORE_REPEATS = 1.65
"""The survey undercounts repeats in a crowd, and a chain sheds them faster than it gains them."""


class Start(NamedTuple):
    """Points, with the best single mixture and its background."""

    xyz: np.ndarray
    parts: np.ndarray
    background: np.ndarray
    repeats: Repeats
    share: float
    """Of the field's points."""


class Chain:
    """Densities and counts are of molecules. Without repeats, each point is one."""

    def __init__(self, start: Start) -> None:
        xyz, parts, background, repeats, share = start
        if repeats.mean > 1:
            mean = 1 + (repeats.mean - 1) * _MORE_REPEATS
            repeats = Repeats(mean, repeats.spread_nm * (mean / repeats.mean) ** 0.6)
        self._xyz, self._dimensions, self._rng = xyz, xyz.shape[1], np.random.default_rng(0)
        self._background, self._count, self._sweeps = background / repeats.mean, len(parts), 0
        self._room = np.zeros((len(parts) + len(xyz) // 3, m.TRAITS))
        self._traits[:] = m.traits_of(parts, self._dimensions)
        self._traits[:, m.LOG_COUNT] = np.log(np.maximum(parts[:, g.COUNT] / repeats.mean, 4))
        density = self._intensity(xyz, np.arange(len(xyz)))
        volume = (1 / density).sum() / repeats.mean
        self._population = Population(self._traits, self._dimensions, volume, share)
        self._molecules = Molecules(xyz, repeats, density, self._rng) if repeats.mean > 1 else None

    @property
    def _traits(self) -> np.ndarray:
        return self._room[: self._count]

    @property
    def repeats(self) -> Repeats:
        molecules = self._molecules
        return Repeats(molecules.repeats, molecules.spread[0]) if molecules else Repeats()

    def sweep(self, vagueness: float) -> tuple[np.ndarray, np.ndarray]:
        """Draw everything once. Returns each point's Gaussian, and its chance to be from any."""
        rng, population, molecule_nm = self._rng, self._population, 0.0
        if molecules := self._molecules:
            molecules.draw(self._intensity)
            field, column = self._field(molecules.places, molecules.members())
            column, molecule_nm = column[molecules.of], np.exp(np.log(molecules.spread).mean())
        else:
            field, column = self._field(self._xyz, np.arange(len(self._xyz)))
        population.follow(self._traits, np.median(field[4]), molecule_nm, vagueness)
        m.nudge(field, self._traits, population.table, population.entries, rng)
        newborn = population.draw(100 + field.shape[1] // 10, rng)
        self._count = m.renew(field, self._room, self._count, newborn, population.entries, rng)
        labels, clustered = self._assign(field)[0], 1 - field[4] / field[3]
        self._follow_background(field[: self._dimensions].T, clustered, column)
        return (labels * (clustered > 0.2))[column], clustered[column]

    def _follow_background(
        self, places: np.ndarray, clustered: np.ndarray, column: np.ndarray
    ) -> None:
        """Its form is measured now and then. In between, it follows the count of the scatter."""
        if self._sweeps % _SWEEPS_PER_BACKGROUND == 0:
            scattered = self._rng.random(len(places)) > clustered
            level = local_background(places, scattered, field_sides(places), 1)[column]
            form = np.sqrt(self._background * level)
            self._per_scattered = (
                form * np.median(level / form) / _LEVEL_BIAS / (scattered.sum() + 1)
            )
        self._background = self._per_scattered * (np.sum(1 - clustered) + 1)
        self._sweeps += 1

    def _assign(self, field: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        parts = np.empty((self._count, g.COLUMNS))
        m.expand(self._traits, float(self._dimensions), parts)
        return g.assign(field, parts, float(self._dimensions))

    def _field(self, places: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The field of `places`, each `near` one of the points, and the column of each."""
        order = np.argsort(places[:, 0])
        field = g.field_of(places.take(order, axis=0), self._background[near[order]])
        self._assign(field)
        column = np.empty_like(order)
        column[order] = np.arange(len(order))
        return field, column

    def _intensity(self, places: np.ndarray, near: np.ndarray) -> np.ndarray:
        field, column = self._field(places, near)
        return field[3, column]
