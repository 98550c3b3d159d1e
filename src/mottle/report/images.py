"""Figures and sentences for any result whose items are pixels: a map, a volume or a line scan."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from mottle.core.grid import step_um
from mottle.core.outcome import Outcome, Run
from mottle.report.citations import BRILLOUIN_PAPER, FRET_PAPER, origin_of_default
from mottle.report.story import Panel, counted
from mottle.report.style import add_scale_bar, colour, colours

MOST_PLANES = 3
_MOST_PIXELS_ACROSS = 1024

_METRIC_NAMES = {
    "css": "correlational self-similarity",
    "euclidean": "Euclidean distance",
    "cosine": "cosine similarity",
    "pearson": "Pearson correlation",
    "spearman": "Spearman correlation",
    "kendall": "Kendall's tau-b",
    "dtw": "dynamic time warping",
}


def planes(image: xr.DataArray) -> list[tuple[str, xr.DataArray]]:
    """Up to three evenly spaced planes of a volume, each with a title; or the image itself."""
    image = image.squeeze(drop=True)
    if image.ndim < 3:
        return [("", image)]
    dim, depth = image.dims[0], image.shape[0]
    shown = np.unique(((np.arange(MOST_PLANES) + 0.5) * depth / MOST_PLANES).astype(int))
    unit = " µm" if step_um(image, str(dim)) else ""
    return [(f"{dim} = {image[dim].values[i]:g}{unit}", image[i]) for i in shown]


def show_image(axes: Axes, image: xr.DataArray, *, labels: bool = False, **style: Any) -> AxesImage:
    """Draw an image at its physical scale: a volume by its middle plane, a line scan as a strip.

    `style` goes to `imshow`. By default the colours span the 0.5th to the 99.5th percentile.
    """
    image = image.squeeze(drop=True)
    while image.ndim > 2:
        image = image[image.shape[0] // 2]
    steps = [step_um(image, str(dim)) for dim in image.dims]
    calibrated = bool(steps) and all(steps)
    lengths = [
        size * (step if calibrated and step else 1)
        for size, step in zip(image.shape, steps, strict=True)
    ]
    height, width = [1, 1, *lengths][-2:]
    stride = -(-max(image.shape, default=1) // _MOST_PIXELS_ACROSS)
    values = np.atleast_2d(image.values)[::stride, ::stride]
    if labels:
        values = np.where((values > 0)[..., None], colours(values), 0)
    elif (finite := values[np.isfinite(values)]).size:
        style = dict(zip(("vmin", "vmax"), np.percentile(finite, [0.5, 99.5]), strict=True)) | style
    # An SVG then holds the pixels themselves, which is sharper and quicker than enlarged ones.
    style.setdefault("interpolation", "none" if max(values.shape[:2]) <= 600 else "nearest")
    strip = not 0.1 < height / width < 10
    aspect: Any = 0.25 * width / height if strip else "equal"
    drawn = axes.imshow(values, extent=(0, width, height, 0), aspect=aspect, **style)
    axes.set_axis_off()
    if not axes.artists and image.ndim and "spectrum" not in image.dims:
        add_scale_bar(axes, "µm" if calibrated else "px")
    return drawn


def cluster_map_panel(labels: xr.DataArray, backdrop: xr.DataArray, backdrop_name: str) -> Panel:
    """The data, and beside it the clusters drawn over the data."""
    pairs = list(zip(planes(backdrop), planes(labels), strict=True))

    def draw(figure: Figure) -> None:
        grid = (
            figure.subplots(1, 2).reshape(2, 1)
            if len(pairs) == 1
            else figure.subplots(2, len(pairs))
        )
        for (plain, over), ((title, data), (_, clusters)) in zip(grid.T, pairs, strict=True):
            show_image(plain, data, cmap="gray")
            show_image(over, data, cmap="gray")
            show_image(over, clusters, labels=True, alpha=0.85)
            plain.set_title(", ".join(filter(None, [backdrop_name, title])))
            over.set_title(", ".join(filter(None, ["Clusters", title])))
        shown = range(1, min(int(labels.max()), 20) + 1)
        handles = [Patch(color=colour(cluster), label=str(cluster)) for cluster in shown]
        figure.legend(handles=handles, title="Cluster", loc="outside right upper")

    caption = "Each colour is one cluster. Pixels with no colour were left out."
    return Panel("map", "Cluster map", caption, draw, (9.0, 4.2 if len(pairs) == 1 else 7.5))


def evidence_panels(outcome: Outcome) -> list[Panel]:
    """The figures that say how far to trust the clusters."""
    panels = [_choice_of_k_panel(outcome)] if "gradient" in outcome else []
    return panels + ([confidence_panel(outcome)] if outcome.finding("k") > 1 else [])


def _choice_of_k_panel(outcome: Outcome) -> Panel:
    graded = outcome.finding("structure") == "continuum"
    by_knee = outcome.run.requested.get("k") == "knee" and "choice_of_k" in outcome

    def draw(figure: Figure) -> None:
        row = iter(figure.subplots(1, 1 + by_knee + graded, squeeze=False)[0])
        if by_knee:
            _draw_knee(next(row), outcome)
        _draw_scores(next(row), outcome)
        if graded:
            figure.colorbar(show_image(next(row), outcome["gradient"]), label="Score")

    caption = f"{reason_for_k(outcome.run)} The score is each pixel's place along the main "
    caption += "direction of change" + (
        "; its map is the gradient behind the bins." if graded else "."
    )
    size = 9.0 if by_knee or graded else 5.5, 3.4
    return Panel("choice_of_k", "Number of clusters", caption, draw, size)


def _draw_knee(axes: Axes, outcome: Outcome) -> None:
    table = outcome["choice_of_k"]
    squares = table["sum_of_squares"]
    axes.plot(table["k"], squares / (squares.iloc[0] or 1), "o-", color="#333333")
    axes.axvline(outcome.run.parameters["k"], color="#333333", linestyle=":")
    axes.set(xlabel="Number of clusters, k", ylabel="Share of variance within clusters")
    axes.set_ylim(bottom=0)
    axes.locator_params("x", integer=True)


def _draw_scores(axes: Axes, outcome: Outcome) -> None:
    labels, scores = outcome["labels"].values, outcome["gradient"].values
    limits = np.percentile(scores[labels > 0].astype(float), [0.02, 99.98])
    edges = np.histogram_bin_edges(limits, 60)
    below = np.zeros(60)
    for cluster in range(1, labels.max() + 1):
        above = below + np.histogram(scores[labels == cluster], edges)[0]
        axes.stairs(above, edges, baseline=below, fill=True, color=colour(cluster), linewidth=0)
        below = above
    axes.set(xlabel="Score", ylabel="Pixels")


def confidence_panel(outcome: Outcome) -> Panel:
    def draw(figure: Figure) -> None:
        axes = figure.subplots()
        known = np.where(outcome["labels"].values > 0, outcome["confidence"].values, np.nan)
        confidence = outcome["confidence"].copy(data=known)
        figure.colorbar(show_image(axes, confidence, vmin=0, vmax=1), label="Confidence")

    caption = "1 at the centre of a pixel's cluster, and 0 where another cluster is as near."
    if outcome.run.parameters["method"] == "model":
        caption = "How firmly the saved model places each pixel in its cluster, from 0 to 1."
    if outcome.run.parameters["method"] == "auto":
        caption = "The probability of each pixel's label, given its signal and its neighbours."
    return Panel("confidence", "Confidence", caption, draw, (5.5, 3.8))


def reason_for_k(run: Run) -> str:
    k = run.parameters["k"]
    if isinstance(run.requested.get("k"), int):
        return f"k = {run.requested['k']} was given."
    if run.requested.get("k") == "knee":
        rule = "the next number above the knee of the within-cluster sum of squares"
        return f"k = {k} is {rule}, as in {BRILLOUIN_PAPER}."
    return {
        "none": "k = 1, because nothing varies between the pixels by more than noise does.",
        "distinct": f"k = {k} is the number of populations with a clear dip in density, or a "
        "sharp border, between them.",
        "continuum": f"The signal changes gradually, and was cut into k = {k} bins, up to the "
        "point where one more would explain little more.",
    }[run.findings["structure"]]


def structure_sentence(run: Run) -> str:
    """Such as "3 clusters, with gaps between distinct populations"."""
    clusters = counted(run.findings["k"], "cluster")
    if present := run.findings.get("present_clusters"):
        return f"{len(present)} of the saved model's {clusters}"
    return {
        "distinct": f"{clusters}, with gaps between distinct populations",
        "continuum": f"{clusters}, as bins of a gradient rather than distinct populations",
        "none": f"{clusters}, with no structure above the noise",
    }[run.findings["structure"]]


def clustering_methods(run: Run) -> str:
    """The sentences of a methods paragraph that describe the clustering."""
    used = run.parameters
    if used["method"] == "model":
        return (
            f"Pixels were labelled with Mottle {run.version} by a saved model of "
            f"{counted(run.findings['k'], 'cluster')}, which were found in several files together."
        )
    if used["method"] == "spectral":
        method = f"spectral clustering on {_metric_name(used['metric'], run)} ({FRET_PAPER})"
    elif used["method"] == "auto":
        method = _default_method(run.findings)
    else:
        method = f"k-means on {counted(used['components'], 'principal component')}"
    sentences = [f"Pixels were clustered with Mottle {run.version} by {method}.", reason_for_k(run)]
    if used["method"] == "auto":
        sentences.insert(1, origin_of_default(run.findings.get("analysis", run.kind)))
    if used["binning_rounds"]:
        rounds = counted(used["binning_rounds"], "round")
        sentences.insert(0, f"Similar neighbours were binned in {rounds} of L-HAC ({FRET_PAPER}).")
    if run.findings["route"] != "exact":
        sentences.append(f"The affinities were approximated ({run.findings['route']}).")
    if used["split_metric"]:
        sentences.append(f"Each was split again on {_metric_name(used['split_metric'], run)}.")
    return " ".join(sentences)


def _metric_name(metric: str, run: Run) -> str:
    setting = {"css": "window", "dtw": "band"}.get(metric, "")
    value = run.parameters.get(setting)
    return _METRIC_NAMES[metric] + ("" if value is None else f" with a {setting} of {value}")


def _default_method(found: dict[str, Any]) -> str:
    space = counted(found["directions"], "principal direction")
    if "spatial_strength" in found:
        prior = f"a Potts prior on neighbours (fitted strength {found['spatial_strength']:.2f})"
        return f"a Gaussian mixture in {space}, with {prior}"
    if "pooling_rounds" in found:
        rounds = counted(found["pooling_rounds"], "round")
        return f"k-means in {space}, after {rounds} of averaging between neighbours"
    return "a search of their principal components for density peaks and gradients"
