"""The density of scattered points around each point. It varies, and ends at the cell's edge."""

import numpy as np

from mottle.points.auto.landscape import Landscape
from mottle.points.auto.neighbours import density_within, nearest, search_tree, some_of
from mottle.points.grid import Grid

_TERRITORY_SHARE = 0.1
CELL_NM2 = 25e6
"""A dense area this large is never a cluster."""
_TERRITORY_MOLECULES, _CELL_MOLECULES = 100, 40
_STRAYS = 4
_SOLID = 0.55
_NEIGHBOURS = 10
_PROBES_AROUND = 100
_MANY = 200_000
_PROBE_NOISE = 1.2
"""The standard deviation of the log of a level, times the root of its probes."""


def field_sides(xyz: np.ndarray) -> np.ndarray:
    """The sides of the box that the points fill, whatever few strays lie far outside it."""
    strays = min(len(xyz) // 8, _STRAYS)
    low, high = np.partition(xyz.T, [strays, -1 - strays])[:, [strays, -1 - strays]].T
    return np.maximum(high - low, 1e-3 * max((high - low).max(), 1e-9))


def territory_level(
    landscape: Landscape, xyz: np.ndarray, sides: np.ndarray, repeats: float
) -> np.ndarray:
    """A first background: the level at which each point's island is too wide to be a cluster."""
    widest = min(_TERRITORY_SHARE * sides[:2].prod(), CELL_NM2)
    count = landscape.count
    own = 1 / landscape.density if len(sides) == 2 else _footprints(xyz, widest)
    area = landscape.total(own.copy())
    fewest = _TERRITORY_MOLECULES if widest < CELL_NM2 else _CELL_MOLECULES
    wide = (area >= widest) & (count >= fewest * repeats)
    if widest < CELL_NM2:
        wide &= (area >= CELL_NM2) | (area > _SOLID * _ellipse_area(landscape, xyz, own, area))
    shore = landscape.narrowest(wide)
    sparse = min(np.quantile(landscape.density, 0.25), len(count) / sides.prod())
    # An island that never grows so wide stands in a void, or among a few scattered points.
    by_volume = np.quantile(
        sample := some_of(landscape.density, 50_000),
        0.5,
        weights=np.minimum(1 / sample, widest * sides[2:].prod() / 10),
        method="inverted_cdf",
    )
    # Scatter connects into one island. Where nothing does, there is hardly a background.
    scarce = 10 if count.max() < len(count) / 10 else 1
    return np.where(shore >= 0, landscape.density[shore], min(sparse, by_volume) / scarce)


def _ellipse_area(
    landscape: Landscape, xyz: np.ndarray, own: np.ndarray, area: np.ndarray
) -> np.ndarray:
    """Of the ellipse with each island's moments. A ring or a mesh fills little of it."""
    x, y = xyz.T[:2]
    mx, my, xx, yy, xy = (landscape.total(own * v) / area for v in (x, y, x * x, y * y, x * y))
    return 4 * np.pi * np.sqrt(np.abs((xx - mx * mx) * (yy - my * my) - (xy - mx * my) ** 2))


def _footprints(xyz: np.ndarray, widest: float) -> np.ndarray:
    """Each point's share of the area that the points cover, seen along z."""
    side = np.sqrt(widest / min(max(len(xyz) / 100, 10), 400))
    grid = Grid(xyz[:, :2], side, 0)
    return grid.per_point(side**2 / grid.counts)


def local_background(
    xyz: np.ndarray, scattered: np.ndarray, sides: np.ndarray, repeats: float
) -> np.ndarray:
    """The median density of the nearest scattered points: unlike a mean, it holds up to an edge."""
    scatter, neighbours = xyz[scattered], round(_NEIGHBOURS * repeats)
    if len(scatter) <= 2 * neighbours:
        return np.full(len(xyz), max(len(scatter), 1) / sides.prod())
    tree = search_tree(scatter)
    # Neighbouring probes see much the same points, so a large field does with a third of them.
    thinning = 3 if len(scatter) > 30 * _PROBES_AROUND * repeats else 1
    probes = scatter[tree.indices[:: thinning * round(1.4 * repeats)]]
    # Some of a point's neighbours are its own repeats.
    others = neighbours - 1.7 * (repeats - 1)
    reach = nearest(tree, probes, [neighbours + 1])[0]
    density = density_within(reach, others, tree.m) / _share_in_box(probes, reach, scatter)
    around = min(_PROBES_AROUND // thinning, max(len(probes) // 4, min(len(probes), 20)))
    stations = probes[:: max(around // 4, 1)]
    reach, found = nearest(search_tree(probes), stations, range(1, around + 1))
    # Stray clumps in a void are dense within, and yet are no background.
    most = 2.5 * density_within(reach, around * len(scatter) / len(probes), tree.m)
    level = np.minimum(
        np.median(density[found], axis=1), most / _share_in_box(stations, reach, scatter)
    )
    level = _evened(level, _PROBE_NOISE / np.sqrt(around * thinning))
    return _at_nearest(stations, level, xyz)


def _at_nearest(stations: np.ndarray, level: np.ndarray, xyz: np.ndarray) -> np.ndarray:
    """Of many points, which come near ones together, a few in a row share one search."""
    step = 4 if len(xyz) > _MANY else 1
    found = nearest(search_tree(stations), xyz[::step], [1])[1][:, 0]
    return np.repeat(level[found], step)[: len(xyz)]


def _share_in_box(centres: np.ndarray, radii: np.ndarray, xyz: np.ndarray) -> np.ndarray:
    """Of each disc or ball, within the box of `xyz`."""
    share, slope = np.ones(len(radii)), 0.64 if xyz.shape[1] == 2 else 0.75
    for axis, (along, values) in enumerate(zip(centres.T, xyz.T, strict=True)):
        # A field is cropped in x and y, but fades out in z.
        low, high = (values.min(), values.max()) if axis < 2 else np.quantile(values, [0.01, 0.99])
        gaps = np.clip(np.array([along - low, high - along]) / radii, -1, 1)
        share *= np.maximum((gaps * (slope - (slope - 0.5) * gaps**2)).sum(axis=0), 0.25)
    return share


def _evened(level: np.ndarray, noise: float) -> np.ndarray:
    """Drawn toward their mean by the share of their variance that is `noise`, in logs."""
    logs = np.log(level)
    real = max(1 - noise**2 / (logs.var() + 1e-12), 0)
    return np.exp(logs.mean() + real * (logs - logs.mean()))
