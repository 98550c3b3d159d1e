"""The default point method: the public benchmark, false clusters, forms and confidence."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

import mottle
from benchmarks import random_fields
from benchmarks.harness import PUBLIC_DATA
from mottle.core.scores import adjusted_rand_index
from mottle.points import simulate
from mottle.points.dbscan import dbscan

HELD_OUT = range(11, 16)
SEEDS = range(100, 105)


def nieves():
    folder = PUBLIC_DATA / "points/nieves"
    if not folder.is_dir():
        return [{"scenario": "the public files are not in ../shared/data"}]
    rows = []
    for kind, scenario, number in product(("plain", "blinking"), range(2, 11), HELD_OUT):
        field = mottle.read_points(folder / f"{kind}-{scenario:02}/{number}.csv", unit="nm")
        scores = mottle.score(mottle.cluster_points(field), field["index"].to_numpy())
        rows.append(
            {"scenario": scenario, f"{kind} ARI": scores["ari"], f"{kind} IoU": scores["iou"]}
        )
    table = pd.DataFrame(rows).groupby("scenario").mean()
    table.loc["mean"] = table.mean()
    return table.map("{:.3f}".format).reset_index().to_dict("records")


def outcomes(make, with_frames=True, **options):
    """The least and most clusters over the seeds, and the lowest ARI."""
    counts, scores = [], []
    for seed in SEEDS:
        planted = make(seed=seed, **options)
        data = planted.data if with_frames else planted.data[["x_nm", "y_nm"]]
        labels = mottle.cluster_points(data).labels
        counts.append(labels.max())
        scores.append(adjusted_rand_index(planted.truth, labels))
    return {
        "planted": planted.truth.max(),
        "found, least": min(counts),
        "found, most": max(counts),
        "lowest ARI": f"{min(scores):.2f}" if planted.truth.any() else "",
    }


def simulations():
    blinking = {"molecules": 5000, "blinks": 5}
    cases = {
        "even scatter": (simulate.scatter, {}),
        "cell-shaped scatter": (simulate.scatter, {"cell_shaped": True}),
        "cell-shaped scatter, 3D": (simulate.scatter, {"cell_shaped": True, "dimensions": 3}),
        "5,000 molecules, 5 blinks each": (simulate.scatter, blinking),
        "the same, no frames": (simulate.scatter, blinking | {"with_frames": False}),
        "mixed ovals": (simulate.mixed_ovals, {}),
        "the same, 0-10 repeats": (simulate.mixed_ovals, {"extra_detections": 10}),
        "pore rings": (simulate.pore_rings, {}),
        "the same, no frames ": (simulate.pore_rings, {"with_frames": False}),
        "the same, three times the noise": (
            simulate.pore_rings,
            {"with_frames": False, "noise_per_um2": 60},
        ),
        "pore rings, a fifth labelled": (
            simulate.pore_rings,
            {"labelled_share": 0.2, "noise_per_um2": 2},
        ),
        "pore rings, 3D": (simulate.pore_rings, {"dimensions": 3}),
        "filaments": (simulate.filaments, {}),
        "Gaussians": (simulate.gaussian_clusters, {}),
        "Gaussians, 3D": (simulate.gaussian_clusters, {"dimensions": 3}),
    }
    return [{"field": name, **outcomes(make, **options)} for name, (make, options) in cases.items()]


def confidence():
    parts = []
    for seed in SEEDS:
        planted = simulate.gaussian_clusters(seed=seed)
        result = mottle.cluster_points(planted.data)
        points = pd.DataFrame(
            {"label": result.labels, "truth": planted.truth, "stated": result.confidence}
        )
        points = points[points["label"] > 0]
        usual = points.groupby("label")["truth"].transform(lambda truth: truth.mode()[0])
        parts.append(points.assign(right=(points["truth"] == usual) & (usual > 0)))
    points = pd.concat(parts)
    bands = points.groupby(pd.cut(points["stated"], [0, 0.6, 0.8, 0.9, 0.97, 1]), observed=True)
    return [
        {
            "confidence": f"{band.left:g}-{band.right:g}",
            "points": f"{len(each):,}",
            "mean stated": f"{each['stated'].mean():.2f}",
            "in the right cluster": f"{each['right'].mean():.2f}",
        }
        for band, each in bands
    ]


def best_dbscan(table, truth, radius):
    xyz = table.filter(["x_nm", "y_nm", "z_nm"]).to_numpy().copy()
    settings = product([0.15, 0.25, 0.4, 0.6, 0.8, 1.1, 1.4], [3, 5, 9, 16, 30, 60, 120])
    return max(adjusted_rand_index(truth, dbscan(xyz, eps * radius, n)[0]) for eps, n in settings)


def random_clusters():
    rows = []
    for form, seed in product(random_fields.FORMS, range(60)):
        table, truth, radius = random_fields.clusters([seed, len(form), ord(form[1])], form)
        labels = mottle.cluster_points(table).labels
        ours, theirs = adjusted_rand_index(truth, labels), best_dbscan(table, truth, radius)
        counted = abs(labels.max() - truth.max()) <= max(0.04 * truth.max(), 1)
        rows.append([form, ours, theirs, ours < theirs - 0.2, counted])
    names = ["form", "ARI", "best DBSCAN", "0.2 or more behind it", "counted within 4% or one"]
    means = pd.DataFrame(rows, columns=names).groupby("form", sort=False).mean()
    means.loc["all"] = means.mean()
    shown = means[names[1:3]].map("{:.2f}".format).join(means[names[3:]].map("{:.0%}".format))
    return shown.reset_index().to_dict("records")


def random_scatter():
    rows = []
    for columns in random_fields.COLUMNS:
        fields = (random_fields.scatter(seed, columns) for seed in range(100))
        found = np.array([mottle.cluster_points(table).labels.max() for table in fields])
        counts = dict(
            zip(
                ["no cluster", "1 or 2", "3 to 5", "more"],
                np.histogram(found, [0, 1, 3, 6, np.inf])[0],
                strict=True,
            )
        )
        rows.append({"the table has": columns, **counts, "most": found.max()})
    return rows


def measured():
    rows = []
    for pattern in ("thunderstorm/coli*", "minflux/*", "fgfr1/*"):
        for path in sorted(PUBLIC_DATA.glob(f"points/{pattern}")):
            table = mottle.read_points(path, **({"unit": "nm"} if "fgfr1" in pattern else {}))
            labels = mottle.cluster_points(table).labels
            found = {"clusters": labels.max(), "points in them": f"{np.mean(labels > 0):.0%}"}
            rows.append({"file": f"`{path.name}`", **found})
    return rows or [{"file": "the public files are not in ../shared/data"}]


def fgfr1():
    """Pairs of detections by distance and lag, against those of independent, even molecules."""
    distances, lags = np.array([0, 20, 45, 110, 220]), [1, 10, 100, 1000, 3000, 6000, 15_000]
    seen = expected = 0
    for path in sorted(PUBLIC_DATA.glob("points/fgfr1/*.csv")):
        table = mottle.read_points(path, unit="nm")
        xy, frame = table[["x_nm", "y_nm"]].to_numpy(), table["frame"].to_numpy(float)
        first, second = cKDTree(xy).query_pairs(distances[-1], output_type="ndarray").T
        pairs = np.abs(frame[first] - frame[second]), np.hypot(*(xy[first] - xy[second]).T)
        seen += np.histogram2d(*pairs, [lags, distances])[0]
        r = distances / np.ptp(xy, axis=0).mean()
        within = np.pi * r**2 - 8 / 3 * r**3 + r**4 / 2  # Of two points in a unit square.
        expected += np.outer(np.histogram(frame[:, None] - frame, lags)[0], np.diff(within))
    if not np.any(expected):
        return [{"frames apart": "the public files are not in ../shared/data"}]
    names = [f"{low}-{high} nm" for low, high in pairwise(distances)]
    return [
        {"frames apart": f"{low:,}-{high:,}", **dict(zip(names, row.round(1), strict=True))}
        for (low, high), row in zip(pairwise(lags), seen / expected, strict=True)
    ]


TABLES = {
    "nieves": nieves,
    "simulations": simulations,
    "confidence": confidence,
    "random_clusters": random_clusters,
    "random_scatter": random_scatter,
    "measured": measured,
    "fgfr1": fgfr1,
}
