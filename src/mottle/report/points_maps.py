"""Maps of clustered points: the whole field, and close-ups with their outlines."""

import numpy as np
import pandas as pd
import shapely
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from mottle.core.outcome import Outcome
from mottle.points.field import bounds, in_view
from mottle.points.geojson import from_features
from mottle.report.style import add_scale_bar, colours

_MOST_MARKERS = 40_000
_RASTER_PIXELS = 900
_MOST_CHANNELS = 4
_CLOSE_UPS = 4
_TIMES_NM = 2500
_INK = "#1c2330"


def draw_field(figure: Figure, outcome: Outcome) -> None:
    points = outcome["points"]
    xy, labels = points[["x_nm", "y_nm"]].to_numpy(float), points["cluster"].to_numpy()
    seen = in_view(xy)
    low, high = bounds(xy)
    margin = 0.02 * (high - low).max() + 10
    channels = channels_of(outcome)[:_MOST_CHANNELS]
    count = max(len(channels), 1)
    grid = figure.add_gridspec(-(-count // 2), min(count, 2))
    for index in range(count):
        axes = figure.add_subplot(grid[index])
        rows = seen & rows_of(points, channels[index]) if channels else seen
        draw_points(axes, xy[rows], labels[rows], low - margin, high + margin, 9 / min(count, 2))
        if channels:
            axes.set_title(f"Channel {channels[index]}")
        if "rois" in outcome:
            _outline(axes, outcome["rois"]["features"], _INK)


def draw_close_ups(figure: Figure, outcome: Outcome) -> None:
    points, clusters = outcome["points"], outcome["clusters"]
    xy, labels = points[["x_nm", "y_nm"]].to_numpy(float), points["cluster"].to_numpy()
    shown = np.unique(np.linspace(0, len(clusters) - 1, _CLOSE_UPS).round().astype(int))
    for place, index in enumerate(shown, 1):
        cluster, members = clusters.iloc[index], xy[labels == index + 1]
        low, high = members.min(axis=0), members.max(axis=0)
        centre, reach = (low + high) / 2, 0.6 * (high - low).max() + 40
        rows = (np.abs(xy[:, 0] - centre[0]) < reach) & (np.abs(xy[:, 1] - centre[1]) < reach)
        if "channel" in clusters:
            rows &= rows_of(points, cluster["channel"])
        axes = figure.add_subplot(1, len(shown), place)
        draw_points(axes, xy[rows], labels[rows], centre - reach, centre + reach, 3)
        axes.set_title(f"Cluster {index + 1}: {int(cluster['n_points']):,} points")
        _outline(axes, [outcome["outlines"]["features"][index]], _INK)
        if "subdomains" in outcome:
            own = np.flatnonzero(outcome["subdomains"]["cluster"] == index + 1)
            _outline(axes, [outcome["subdomain_outlines"]["features"][i] for i in own], "#d00000")


def draw_times(figure: Figure, outcome: Outcome) -> None:
    """The busiest few square micrometres, with each point coloured by its frame."""
    points = outcome["points"]
    some = points[["x_nm", "y_nm"]].iloc[:: len(points) // _MOST_MARKERS + 1].astype(float)
    origin = bounds(some.to_numpy())[0]
    left, top = origin + _TIMES_NM * np.array(
        ((some - origin) // _TIMES_NM).value_counts().idxmax()
    )
    x, y = points["x_nm"], points["y_nm"]
    shown = points[x.between(left, left + _TIMES_NM) & y.between(top, top + _TIMES_NM)]
    shown = shown.sample(min(len(shown), _MOST_MARKERS), random_state=0)
    xy, frame = shown[["x_nm", "y_nm"]].to_numpy(float), pd.to_numeric(shown["frame"], "coerce")
    axes = figure.add_subplot()
    dots = axes.scatter(
        xy[:, 0], xy[:, 1], s=5, c=frame, cmap="turbo", linewidths=0, rasterized=True
    )
    figure.colorbar(dots, label="Frame", shrink=0.6)
    features = outcome["outlines"]["features"]
    _outline(axes, [features[each - 1] for each in set(shown["cluster"]) - {0}], _INK)
    _frame(axes, xy.min(axis=0) - 20, xy.max(axis=0) + 20)


def draw_points(
    axes: Axes, xy: np.ndarray, labels: np.ndarray, low: np.ndarray, high: np.ndarray, inches: float
) -> None:
    """Clusters over noise, y downwards as in an image. Many points are binned, not drawn."""
    if len(xy) <= _MOST_MARKERS:
        size = np.clip(100 * inches**2 / max(len(xy), 1), 1.2, 8)
        order = np.argsort(labels > 0, kind="stable")
        x, y = xy[order].T
        axes.scatter(x, y, s=size, c=colours(labels[order]), linewidths=0, rasterized=True)
    else:
        pixel = (high - low).max() / (_RASTER_PIXELS * inches / 9)
        width, height = ((high - low) / pixel).astype(int) + 1
        column, row = ((xy - low) / pixel).astype(int).T
        top = np.full(height * width, -1, labels.dtype)
        np.maximum.at(top, row * width + column, labels)
        image = (colours(top) * 255).astype(np.uint8)
        image[top < 0], image[top == 0, :3] = 255, 215
        extent = low[0], low[0] + width * pixel, low[1] + height * pixel, low[1]
        axes.imshow(image.reshape(height, width, 4), extent=extent)
    _frame(axes, low, high)


def _frame(axes: Axes, low: np.ndarray, high: np.ndarray) -> None:
    axes.set(xlim=(low[0], high[0]), ylim=(high[1], low[1]), aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set(visible=True, color="#dde1e8")
    add_scale_bar(axes, "nm")


def channels_of(outcome: Outcome) -> list[str]:
    regions = outcome["regions"]
    return regions["channel"].unique().tolist() if "channel" in regions else []


def rows_of(points: pd.DataFrame, channel: str) -> np.ndarray:
    codes, names = pd.factorize(points["channel"], use_na_sentinel=False)
    return np.array([str(name) == channel for name in names])[codes]


def _outline(axes: Axes, features: list[dict], colour: str) -> None:
    rings = shapely.get_rings(
        shapely.get_parts(np.array(list(from_features(features).values()), object))
    )
    lines = [shapely.get_coordinates(ring) for ring in rings]
    axes.add_collection(LineCollection(lines, colors=colour, linewidths=0.6), autolim=False)
