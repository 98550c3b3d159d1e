"""Which pixels touch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mottle.core.kernels import kernel
from mottle.core.threads import parallel_map


@dataclass(frozen=True)
class Neighbours:
    table: np.ndarray
    """(n, 2 x axes) int32: the pixel before and after along each axis, or -1."""

    @classmethod
    def of(cls, mask: np.ndarray) -> Self:
        """Among the true pixels of `mask`, numbered in C order."""
        mask = np.atleast_1d(mask.squeeze())
        index = np.full(mask.shape, -1, dtype=np.int32)
        index[mask] = np.arange(np.count_nonzero(mask))
        padded = np.pad(index, 1, constant_values=-1)
        inner = (slice(1, -1),) * mask.ndim
        columns = [
            np.roll(padded, step, axis)[inner][mask]
            for axis in range(mask.ndim)
            for step in (1, -1)
        ]
        return cls(np.column_stack(columns))

    @classmethod
    def none(cls, n: int) -> Self:
        return cls(np.empty((n, 0), np.int32))

    @property
    def axes(self) -> int:
        return self.table.shape[1] // 2

    @cached_property
    def pairs(self) -> np.ndarray:
        """(2, pairs), each pair once."""
        after = self.table[:, 1::2]
        return np.array([np.nonzero(after >= 0)[0], after[after >= 0]], dtype=np.int32)

    def along(self, axes: list[int]) -> "Neighbours":
        columns = [2 * axis + side for axis in axes for side in (0, 1)]
        return Neighbours(np.ascontiguousarray(self.table[:, columns]))

    def apart(self, stride: int) -> "Neighbours":
        """The pixels that lie `stride` steps away, in place of those that touch."""
        table = self.table
        for _ in range(stride - 1):
            table = np.where(table >= 0, np.take_along_axis(self.table, table, 0), np.int32(-1))
        return Neighbours(table)

    def among(self, members: np.ndarray) -> "Neighbours":
        """Only the pixels at the indices `members`, renumbered."""
        index = np.full(len(self.table) + 1, -1, dtype=np.int32)
        index[members] = np.arange(len(members))
        return Neighbours(index[self.table[members]])

    def within(self, labels: np.ndarray) -> "Neighbours":
        """Without the links between pixels of different labels."""
        return Neighbours(np.where(labels[self.table] == labels[:, None], self.table, np.int32(-1)))

    def pooled(self, values: np.ndarray, weights: np.ndarray, rounds: int) -> np.ndarray:
        """`values` (n, d) after `rounds` of weighted averaging with the neighbours."""
        if not rounds or not self.axes:
            return values
        sums = np.empty((values.shape[1] + 1, len(values)), np.float32)
        np.multiply(values.T, weights, out=sums[:-1])
        sums[-1] = weights
        sources = self._sources
        parallel_map(lambda column: _diffuse(column, sources, rounds), sums)
        return np.divide(sums[:-1], sums[-1], out=sums[:-1]).T

    @cached_property
    def _sources(self) -> np.ndarray:
        """The table by side, with a pixel itself where it has no neighbour."""
        own = np.arange(len(self.table), dtype=np.int32)
        return np.where(self.table.T >= 0, self.table.T, own).astype(np.uint32, order="C")


@kernel
def _diffuse(values: np.ndarray, sources: np.ndarray, rounds: int) -> None:
    share, totals = np.float32(1 / (len(sources) + 1)), np.empty(len(values), np.float32)
    for pixel in range(len(values)):
        totals[pixel] = values[pixel]
    for _ in range(rounds):
        for side in range(0, len(sources), 2):
            before, after = sources[side], sources[side + 1]
            for pixel in range(len(values)):
                totals[pixel] += values[before[pixel]] + values[after[pixel]]
        for pixel in range(len(values)):
            values[pixel] = totals[pixel] = totals[pixel] * share
