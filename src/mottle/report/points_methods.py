"""The methods paragraph of a points report."""

from typing import Any

from mottle.core.outcome import Run
from mottle.report.citations import DIINAMIC_PAPER, origin_of_default

_PER_GROUP = "set from the background (see the table of regions)"


def methods_of(run: Run) -> str:
    used = run.parameters
    return " ".join(
        [
            f"Localizations were analysed in {used['dimensions']}D with Mottle {run.version}.",
            *_preparation(used),
            _clustering(run),
            "Tight areas and volumes are those of alpha shapes, without their holes.",
            *[
                "Subdomains are the core points of DBSCAN within each cluster, at a radius in "
                "proportion to its median Delaunay edge."
            ]
            * used["subdomains"],
        ]
    )


def _preparation(used: dict[str, Any]) -> list[str]:
    steps = []
    if used["filter"]:
        steps.append(f"Only those with {' and '.join(used['filter'])} were used.")
    if used["drift"] != "none":
        source = "fiducial beads" if used["drift"] == "beads" else "redundant cross-correlation"
        steps.append(f"Drift was corrected by {source}.")
    if used["merge_radius_nm"]:
        steps.append(
            f"Detections within {used['merge_radius_nm']:g} nm and up to "
            f"{used['merge_gap_frames']} dark frames of each other were merged."
        )
    return steps


def _clustering(run: Run) -> str:
    used = run.parameters
    if used["method"] == "auto":
        return _auto(run.findings["auto"])
    return _dbscan(used) if used["method"] == "dbscan" else _diinamic(used)


def why_auto(found: dict[str, Any]) -> str:
    """What the default method made of the field, in a sentence."""
    reason = {
        "none": "No region holds more points than scatter explains",
        "shapes": "The dense regions are not Gaussian, so each was kept whole",
        "groups": "The points lie in small groups on a nearly empty field, so each was kept whole",
        "gaussians": "Gaussians describe the dense regions, so overlapping ones were told apart",
    }.get(found.get("model", ""), "Each region and channel got its own model (see their table)")
    if "detections_per_burst" in found:
        each = found["detections_per_burst"]
        kind = "traces" if found.get("by_trace") else "bursts"
        return f"{reason}, with {kind} of {each:g} detections on average counted once."
    if found.get("repeats", 1) >= 1.5:
        return f"{reason}, allowing for about {found['repeats']:.0f} detections a molecule."
    return f"{reason}."


def _auto(found: dict[str, Any]) -> str:
    steps = []
    if "burst_radius_nm" in found:
        steps.append(
            f"Detections within {found['burst_radius_nm']:g} nm and up to "
            f"{found.get('burst_gap_frames', 'a few')} dark frames were counted as one."
        )
    if found.get("by_trace"):
        steps.append("The detections of each trace were counted as one.")
    if found.get("as_sheet"):
        steps.append("The points lie in a thin sheet, and were clustered in x and y.")
    how = (
        "by centroid linkage, at the distance within which neighbours were most in excess"
        if found.get("model") == "groups"
        else "as regions of the nearest-neighbour density that are significantly above the local "
        "background, allowing for repeated detections"
    )
    steps.append(f"Clusters were found by Mottle's automatic method, {how}.")
    if found.get("model") == "gaussians":
        steps.append("They were resolved by a Gaussian mixture fitted to the field.")
    if found.get("averaged"):
        steps.append(
            "Labels were averaged over the mixture's posterior by a Markov chain, with priors on "
            "size and count estimated from the field."
        )
    return " ".join([*steps, origin_of_default("points")])


def _dbscan(used: dict[str, Any]) -> str:
    return (
        f"Clusters were found by DBSCAN, with {used['min_samples']} points within "
        f"{used['eps_nm']:g} nm making a core point."
    )


def _diinamic(used: dict[str, Any]) -> str:
    if used["method"] == "diinamic-r":
        level = used["intensity_percent"]
        level = _PER_GROUP if level == "auto" else f"of {level:.3g}% of its maximum"
        mask = f"Diinamic-R, from the pixels of the rendered image above a threshold {level}"
    else:
        area = used["max_cell_area_nm2"]
        area = _PER_GROUP if area == "auto" else f"of {area:.4g} nm²"
        mask = f"Diinamic-V, from the Voronoi cells below a size {area}"
    limits = {
        "min_pixel_count": "at least {:g} points in each pixel",
        "min_points": "at least {:g} points",
        "min_density_per_um2": "at least {:,.0f} points per µm²",
        "min_area_nm2": "at least {:,.0f} nm²",
        "max_area_nm2": "at most {:,.0f} nm²",
    }
    met = ", ".join(text.format(used[name]) for name, text in limits.items() if used[name])
    kept = f" Those with {met} were kept." if met else ""
    return (
        f"Clusters were found by {mask}, on a grid of {used['pixel_nm']:g} nm"
        f" ({DIINAMIC_PAPER}).{kept}"
    )
