"""A large field as overlapping tiles, so that a method's working memory follows one tile."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from mottle.core.graphs import linked_sets
from mottle.points.sample import Found, Sample

POINTS_IN_A_TILE = 2_000_000


class Tile(NamedTuple):
    members: np.ndarray | slice
    """The tile's own points and their guests from the overlap, in input order."""
    beyond: np.ndarray
    """How far outside the tile each member lies. Negative for its own points."""


def tiles(xyz: np.ndarray, overlap_nm: float) -> Iterator[Tile]:
    """Strips across the field's longer side, each owning an equal share of the points."""
    count = -(-len(xyz) // POINTS_IN_A_TILE)
    if count <= 1:
        yield Tile(slice(None), np.broadcast_to(-1.0, len(xyz)))
        return
    along = max(xyz.T[:2], key=lambda column: np.ptp(np.quantile(column, [0.25, 0.75]))).copy()
    edges = np.unique(np.quantile(along, np.arange(1, count) / count))
    for low, high in pairwise([-np.inf, *edges, np.inf]):
        members = np.flatnonzero((along >= low - overlap_nm) & (along <= high + overlap_nm))
        places = along[members]
        # A point on an edge belongs to the tile above it.
        beyond = np.where(places < low, low - places, places - high)
        if (beyond < 0).any():
            yield Tile(members, beyond)


def in_tiles(
    method: Callable[[Sample], Found], sample: Sample, overlap_nm: float, *, exact: bool = False
) -> Found:
    """Run `method` on each tile. Every point keeps what its own tile found.

    Two tiles' clusters become one where most of the first's guests are in the second. With `exact`,
    one guest of confidence 1 is enough, as a core point is for DBSCAN.
    """
    n = len(sample.xyz)
    if n <= POINTS_IN_A_TILE:
        return method(sample)
    labels, confidence = np.zeros(n, np.int32), np.zeros(n, np.float32)
    guests, chosen, notes, highest = [], [], [], 0
    for members, beyond in tiles(sample.xyz, overlap_nm):
        assert isinstance(members, np.ndarray)
        found = method(_part(sample, members))
        numbers, own = np.where(found.labels > 0, found.labels + highest, 0), beyond < 0
        labels[members[own]], confidence[members[own]] = numbers[own], found.confidence[own]
        # The outer half of the overlap lacks neighbours of its own.
        sure = ~own & (beyond <= overlap_nm / 2) & (numbers > 0) & (found.confidence >= exact)
        guests.append([members[sure], numbers[sure]])
        highest = max(highest, int(numbers.max()))
        chosen.append(found.chosen)
        notes += found.notes
    points, seen_as = np.hstack(guests)
    joined = _joined(seen_as, labels[points], highest, 0 if exact else 0.5)
    return Found(joined[labels], confidence, _typical(chosen), list(dict.fromkeys(notes)))


def _part(sample: Sample, members: np.ndarray) -> Sample:
    arrays = {n: v[members] for n, v in vars(sample).items() if isinstance(v, np.ndarray)}
    return replace(sample, area_nm2=None, **arrays)


def _joined(seen_as: np.ndarray, owned_as: np.ndarray, highest: int, share: float) -> np.ndarray:
    """The stitched label of each tile's label, and 0 for 0."""
    pairs, shared = np.unique(np.stack([seen_as, owned_as]), axis=1, return_counts=True)
    links = pairs[:, (pairs[1] > 0) & (shared > share * np.bincount(seen_as)[pairs[0]])]
    return linked_sets(links[0], links[1], highest + 1).astype(np.int32)


def _typical(chosen: list[dict]) -> dict:
    """For each setting that the tiles chose, the value of the middle one."""
    columns = (column.dropna() for _, column in pd.DataFrame(chosen, dtype=object).items())
    return {each.name: sorted(each)[len(each) // 2] for each in columns if len(each)}
