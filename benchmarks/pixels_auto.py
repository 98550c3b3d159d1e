"""The default method for pixels: accuracy, the number of clusters, and calibration."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import pdist

import mottle
from mottle.core.scores import accuracy
from mottle.spectra.simulate import record

# The method was developed on seeds below 100, and its confidence on seeds below 400.
SEEDS = range(100, 140)


def _shuffled(simulation):
    order = np.random.default_rng(0).permutation(simulation.truth.size)
    values = simulation.data.values
    return values.reshape(len(values), -1)[:, order].reshape(
        values.shape
    ), simulation.truth.ravel()[order]


def given_k():
    rows = []
    for test, k in {"sigmoid": 6, "cbf": 3, "spikes": 5}.items():
        scores = []
        for seed in SEEDS[:10]:
            simulation = mottle.simulate(test, seed=seed)
            movie, truth = _shuffled(simulation)
            scores.append(
                [
                    accuracy(simulation.truth, mottle.cluster_video(simulation.data, k=k).labels),
                    accuracy(truth, mottle.cluster_video(movie, k=k).labels),
                    accuracy(truth, mottle.cluster_video(movie, k=k, method="pca").labels),
                ]
            )
        mean, worst = 100 * np.mean(scores, axis=0), 100 * np.min(scores, axis=0)
        cells = [mean[0], worst[0], mean[1], mean[2]]
        names = ["default, %", "worst seed", "default, shuffled", "PCA, shuffled"]
        rows.append({"test": test} | {n: f"{c:.1f}" for n, c in zip(names, cells, strict=True)})
    return rows


def _share(scenario, is_right, shuffle=False, **settings):
    right = []
    for seed in SEEDS:
        planted = {"k": 2 + seed % 7} if scenario == "regions" else {}
        simulation = mottle.simulate(scenario, seed=seed, **planted, **settings)
        analyse = (
            mottle.cluster_spectra if "channel" in simulation.data.dims else mottle.cluster_video
        )
        result = analyse(_shuffled(simulation)[0] if shuffle else simulation.data)
        right.append(is_right(result, simulation.truth))
    return f"{100 * np.mean(right):.0f}"


def _nothing(result, _):
    return (result.k, result.structure) == (1, "none")


def _planted(result, truth):
    return result.k == truth.max()


def _bodies(result, truth):
    found, planted = result.labels == result.k, truth == 2
    return (found & planted).sum() >= 0.85 * (found | planted).sum()


def _continuum(result, _):
    return result.structure == "continuum" and result.k > 1


def chosen_k():
    cases = {
        "noise: k = 1": lambda: _share("noise", _nothing),
        "noise, brightness varies 20-fold: k = 1": lambda: _share(
            "noise", _nothing, brightness_range=20
        ),
        "noise, blurred by 1 px: k = 1": lambda: _share("noise", _nothing, blur_px=1),
        "noise, both, blurred by 2 px: k = 1": lambda: _share(
            "noise", _nothing, blur_px=2, brightness_range=20
        ),
        "noise, 3 frames: k = 1": lambda: _share("noise", _nothing, frames=3, brightness_range=20),
        "noise, 4 frames, blurred by 2 px: k = 1": lambda: _share(
            "noise", _nothing, frames=4, blur_px=2, brightness_range=10
        ),
        **{
            f"2 to 8 regions, {apart} sd apart: k found": lambda apart=apart: _share(
                "regions", _planted, separation=apart
            )
            for apart in (10, 6, 3, 2)
        },
        **{
            f"the same, shuffled, {apart} sd apart": lambda apart=apart: _share(
                "regions", _planted, True, separation=apart
            )
            for apart in (10, 6, 4)
        },
        "three 3 x 3 bodies: IoU 0.85": lambda: _share("small-bodies", _bodies),
        "gradient: a continuum": lambda: _share("gradient", _continuum),
        "gradient under 5x the noise: a continuum": lambda: _share(
            "gradient", _continuum, noise=0.5
        ),
    }
    return [{"case": title, "right, % of 40 movies": case()} for title, case in cases.items()]


def _layout(name, k, random):
    """40 x 40 labels from 0, each on at least 2% of the pixels."""
    y, x = np.mgrid[:40, :40]
    while True:
        places = random.uniform(4, 36, (2, k, 1, 1))
        distances = np.hypot(y - places[0], x - places[1])
        inside = distances < random.uniform(3.5, 6.5, (k, 1, 1))
        shares = random.uniform(1, 3, k)
        truth = {
            "stripes": x * k // 40,
            "Voronoi cells": distances.argmin(axis=0),
            "discs on a background": inside.argmax(axis=0),
            "scattered pixels": random.choice(k, x.shape, p=shares / shares.sum()),
        }[name]
        if np.bincount(truth.ravel(), minlength=k).min() >= 0.02 * truth.size:
            return truth


def _video_k(truth, random, apart):
    curves = gaussian_filter1d(random.standard_normal((80, truth.max() + 1)), 4, axis=0)
    curves *= apart / pdist(curves.T).min()
    return mottle.cluster_video(curves[:, truth] + random.standard_normal((80, *truth.shape))).k


def _spectra_k(truth, random, apart_ghz):
    shifts = 5.5 + apart_ghz * random.permutation(truth.max() + 1)
    lines, seed = [(1, shifts[truth], 0.6)], int(random.integers(1 << 30))
    return mottle.cluster_spectra(record(lines, truth.shape, seed=seed, counts=100)).k


def layouts():
    columns = {f"video, {apart} sd": (_video_k, apart) for apart in (10, 5, 4, 3, 2)}
    columns |= {f"spectra, {apart} MHz": (_spectra_k, apart / 1000) for apart in (100, 50)}
    rows = []
    for name in ("stripes", "Voronoi cells", "discs on a background", "scattered pixels"):
        row = {"layout": name}
        for title, (found_k, apart) in columns.items():
            cases = [(2 + seed % 7, np.random.default_rng(seed)) for seed in SEEDS]
            right = [found_k(_layout(name, k, random), random, apart) == k for k, random in cases]
            row[title] = f"{100 * np.mean(right):.0f}"
        rows.append(row)
    return rows


def _is_right(truth, labels):
    table = np.histogram2d(labels.ravel(), truth.ravel(), [np.arange(1, 10)] * 2)[0]
    return linear_sum_assignment(table, maximize=True)[1][labels - 1] + 1 == truth


def calibration():
    cases = {
        "sigmoids, noise 0.1": ("sigmoid", {"noise": 0.1}, False),
        "regions 2 sd apart": ("regions", {"separation": 2}, False),
        "regions 1 sd apart": ("regions", {"separation": 1}, False),
        "spikes": ("spikes", {}, False),
        "shuffled sigmoids": ("sigmoid", {}, True),
        "shuffled sigmoids, noise 0.4": ("sigmoid", {"noise": 0.4}, True),
        "shuffled regions 2 sd apart": ("regions", {"separation": 2}, True),
        "shuffled spikes": ("spikes", {}, True),
        "shuffled CBF": ("cbf", {}, True),
    }
    rows, edges = [], [0, 0.7, 0.9, 0.99, 1.01]
    names = ["under 0.7", "0.7 to 0.9", "0.9 to 0.99", "over 0.99"]
    for title, (scenario, settings, shuffle) in cases.items():
        stated, right = [], []
        for seed in range(400, 410):
            simulation = mottle.simulate(scenario, seed=seed, **settings)
            movie, truth = _shuffled(simulation) if shuffle else (simulation.data, simulation.truth)
            result = mottle.cluster_video(movie, k=int(truth.max()))
            stated += result.confidence.ravel().tolist()
            right += _is_right(truth.ravel(), result.labels.ravel()).tolist()
        stated, right = np.array(stated), np.array(right)
        bands = {name: np.digitize(stated, edges) == i for i, name in enumerate(names, 1)}
        rows.append(
            {"data": title}
            | {
                name: f"{stated[band].mean():.2f} / {right[band].mean():.2f}" if band.any() else ""
                for name, band in ({"all": stated >= 0} | bands).items()
            }
        )
    return rows


TABLES = {"given_k": given_k, "chosen_k": chosen_k, "layouts": layouts, "calibration": calibration}
