"""The report on clustered points."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from mottle.core.outcome import Outcome
from mottle.core.text import percent
from mottle.report.points_maps import channels_of, draw_close_ups, draw_field, draw_times
from mottle.report.points_methods import methods_of, why_auto
from mottle.report.story import Panel, Story, counted
from mottle.report.style import colour

_MOST_IN_LEGEND = 12
_TABLES = {
    "regions": "Regions and channels",
    "clusters": "Clusters",
    "subdomains": "Subdomains",
    "overlap": "Overlap between channels",
}


def tell(outcome: Outcome) -> Story:
    caption = "Each cluster has a colour, and colours repeat. Grey points are in no cluster."
    if outcome.run.parameters["dimensions"] == "3":
        caption += " The view is along z."
    height = 4.6 if len(channels_of(outcome)) == 2 else 7.5
    panels = [Panel("map", "Clusters", caption, partial(draw_field, outcome=outcome), (9, height))]
    if outcome.run.findings["n_clusters"]:
        caption = "From the largest cluster to the smallest, with the outline that gives the area."
        caption += " Subdomains are outlined in red." * ("subdomains" in outcome)
        panels += [
            Panel(
                "close-ups",
                "Close-ups",
                caption,
                partial(draw_close_ups, outcome=outcome),
                (9, 2.7),
            ),
            Panel(
                "sizes",
                "Sizes",
                "The distributions over clusters.",
                partial(_sizes, outcome=outcome),
                (9, 2.7),
            ),
        ]
    if "burst_gap_frames" in outcome["regions"]:
        caption = (
            "The busiest part of the field, with the clusters outlined. A spot of one colour is "
            "one emitter, however many points it has; a cluster's molecules shine at many times."
        )
        draw = partial(draw_times, outcome=outcome)
        panels.append(Panel("times", "When the points were seen", caption, draw, (9, 7)))
    if "drift" in outcome:
        caption = "The motion since the first frame, which was taken out of the coordinates."
        panels.append(
            Panel("drift", "Drift", caption, partial(_drift, drift=outcome["drift"]), (9, 3))
        )
    if "ripley" in outcome and len(outcome["ripley"]):
        caption = (
            "Corrected for the region's edge. Even scatter follows the dashed lines; repeated "
            "detections of one molecule rise above them at short distances, as clusters do."
        )
        draw = partial(_ripley, table=outcome["ripley"])
        panels.append(Panel("ripley", "Ripley's L and pair correlation", caption, draw, (9, 3.2)))
    tables = {name: title for name, title in _TABLES.items() if name in outcome}
    finding = _finding(outcome)
    if "auto" in outcome.run.findings:
        finding += f" {why_auto(outcome.run.findings['auto'])}"
    return Story(finding, panels, methods_of(outcome.run), tables)


def _finding(outcome: Outcome) -> str:
    total, findings = outcome["regions"]["n_points"].sum(), outcome.run.findings
    if not findings["n_clusters"]:
        return f"No clusters among {counted(total, 'point')}."
    clusters = outcome["clusters"]
    sentence = (
        f"{counted(len(clusters), 'cluster')} with {percent(clusters['n_points'].sum() / total)} "
        f"of {counted(total, 'point')}; the median has {clusters['n_points'].median():,.0f} points "
        f"and an equivalent diameter of {clusters['diameter_nm'].median():,.0f} nm"
    )
    if "n_subdomains" in findings:
        sentence += f"; {counted(findings['n_subdomains'], 'subdomain')} in all"
    return f"{sentence}."


def _sizes(figure: Figure, outcome: Outcome) -> None:
    clusters = outcome["clusters"]
    titles = {
        "n_points": "Points",
        "diameter_nm": "Equivalent diameter (nm)",
        "density_per_um2": "Points per µm²",
        "density_per_um3": "Points per µm³",
    }
    names = [name for name in titles if name in clusters]
    for axes, name in zip(figure.subplots(1, len(names)), names, strict=True):
        values = clusters[name].dropna()
        count = int(np.clip(2 * np.sqrt(len(values)), 5, 50))
        edges = np.histogram_bin_edges(values.round(3), count)
        for index, channel in enumerate(channels_of(outcome) or [None], 1):
            own = values if channel is None else values[clusters["channel"] == channel]
            counts = np.histogram(own.round(3), edges)[0]
            axes.stairs(counts, edges, fill=channel is None, color=colour(index), label=channel)
        axes.set_xlabel(titles[name])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    figure.axes[0].set_ylabel("Clusters")
    if 0 < len(channels := channels_of(outcome)) <= _MOST_IN_LEGEND:
        figure.axes[0].legend(figure.axes[0].patches, channels)


def _drift(figure: Figure, drift: pd.DataFrame) -> None:
    axes = figure.subplots()
    for channel, path in drift.groupby(drift.get("channel", np.full(len(drift), ""))):
        for name in path.filter(like="_nm"):
            line = colour(len(axes.lines) + 1)
            axes.plot(path["frame"], path[name], color=line, label=f"{name[0]} {channel}")
    axes.set(xlabel="Frame", ylabel="Drift (nm)")
    axes.legend()


def _ripley(figure: Figure, table: pd.DataFrame) -> None:
    left, right = figure.subplots(1, 2)
    keys = [name for name in ("roi", "channel") if name in table]
    names = []
    for name, curves in table.groupby(keys, sort=False) if keys else [((), table)]:
        names.append(", ".join(name))
        left.plot(curves["radius_nm"], curves["l_minus_r_nm"], color=colour(len(names)))
        right.plot(curves["radius_nm"], curves["pair_correlation"], color=colour(len(names)))
    if 1 < len(names) <= _MOST_IN_LEGEND:
        right.legend(right.lines, names)
    for axes, even, label in ((left, 0, "L(r) − r (nm)"), (right, 1, "g(r)")):
        axes.axhline(even, color="grey", linestyle="--", linewidth=0.8)
        axes.set(xlabel="r (nm)", ylabel=label)
