"""Fields of localizations whose every trait is drawn at random, with or without clusters."""

import numpy as np
import pandas as pd

from mottle.points.simulate.parts import disc, turned

FORMS = "Gaussians", "discs", "rings", "pores", "rods"
COLUMNS = {
    "frames and precision": ["frame", "precision_nm"],
    "frames": ["frame"],
    "precision": ["precision_nm"],
    "neither": [],
}
DEPTH_NM = 500


def between(rng, low, high):
    """Even in the logarithm."""
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def in_cell(rng, count, side, cell_shaped):
    if not cell_shaped:
        return rng.uniform(0, side, (count, 2))
    x, y = disc(rng, count).T
    return 0.6 * side * np.column_stack([1.2 * x, 0.8 * y + 0.3 * x**2])


def form_of(rng, form, count):
    """With a radius of about 1."""
    if form in ("rings", "pores"):
        turns = rng.random(count) if form == "rings" else rng.integers(0, 8, count) / 8
        return np.column_stack([np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)])
    if form == "rods":
        return np.column_stack([rng.uniform(-2, 2, count), rng.normal(0, 0.12, count)])
    return disc(rng, count) if form == "discs" else rng.normal(0, 0.5, (count, 2))


def detected(rng, xyz, precision_nm, columns):
    """The table, and the molecule of each row. A third of the fields have no repeats."""
    n, dimensions = len(xyz), rng.choice([2, 3], p=[0.8, 0.2])
    laws = [rng.geometric(0.2, n), 1 + rng.poisson(4, n), rng.integers(1, 10, n), np.ones(n, int)]
    counts = laws[rng.choice(4, p=[2 / 9, 2 / 9, 2 / 9, 1 / 3])]
    molecule = np.repeat(np.arange(n), counts)
    precision = precision_nm * rng.lognormal(0, 0.25, len(molecule))
    seen = rng.normal(xyz[molecule], np.outer(precision, [1, 1, 2]))[:, :dimensions]
    dark = pd.Series(rng.geometric(1 / between(rng, 1, 500), len(molecule)))
    frame = rng.integers(0, 20_000, n)[molecule] + dark.groupby(molecule).cumsum()
    known = {"frame": frame, "precision_nm": precision / rng.choice([1, 1, 1.4])}
    table = pd.DataFrame(seen, columns=["x_nm", "y_nm", "z_nm"][:dimensions])
    return table.assign(**{name: known[name] for name in COLUMNS[columns]}), molecule


def scatter(seed, columns):
    rng = np.random.default_rng(seed)
    xy = in_cell(rng, round(between(rng, 500, 12_000)), 10_000, rng.random() < 0.5)
    xyz = np.column_stack([xy, rng.uniform(0, DEPTH_NM, len(xy))])
    return detected(rng, xyz, between(rng, 4, 25), columns)[0]


def clusters(seed, form):
    """The table, its truth, and the radius of a usual cluster. Clusters do not overlap."""
    rng = np.random.default_rng(seed)
    is_pore, cell_shaped, variety = form == "pores", rng.random() < 0.25, rng.uniform(0, 0.2)
    radius = 54 if is_pore else between(rng, 30, 200)
    each = between(
        rng, 10 if form in ("Gaussians", "discs", "pores") else 20, 32 if is_pore else 400
    )
    wanted, gap = (
        round(between(rng, 5, min(150, 12_000 / each))),
        radius * (3 + 1.5 * (form == "rods")),
    )
    side, centres, shapes = gap * np.sqrt(wanted) * between(rng, 1.8, 8), np.empty((0, 2)), []
    for centre in in_cell(rng, 50 * wanted, side, cell_shaped):
        if len(centres) < wanted and (np.hypot(*(centres - centre).T) > gap).all():
            centres, size = (
                np.vstack([centres, centre]),
                1 if is_pore else rng.lognormal(0, variety),
            )
            count = max(rng.poisson(each * size**2), 3)
            xy = centre + radius * size * turned(rng, form_of(rng, form, count))
            thickness = radius * (0.5 if form in ("Gaussians", "discs") else 0.15)
            z = rng.normal(rng.uniform(0, DEPTH_NM), thickness, count)
            shapes.append(np.column_stack([xy, z]))
    scattered = rng.choice([0, 0.03, 0.1, 0.3, 0.5, 0.7])
    count = round(sum(map(len, shapes)) * scattered / (1 - scattered))
    xy = in_cell(rng, count, side, cell_shaped)
    parts = [np.column_stack([xy, rng.uniform(0, DEPTH_NM, count)]), *shapes]
    truth = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    precision, columns = min(between(rng, 4, 20), radius / 4), rng.choice(list(COLUMNS))
    table, molecule = detected(rng, np.vstack(parts), precision, columns)
    return table, truth[molecule], radius
