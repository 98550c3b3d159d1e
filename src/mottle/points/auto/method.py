"""The method `auto`: bursts become molecules, the field is surveyed, and clusters are found."""

from typing import Any

import numpy as np

from mottle.points.auto.bursts import Bursts, find_bursts, stated_precision
from mottle.points.auto.clusters import find_clusters
from mottle.points.auto.episodes import is_one_episode
from mottle.points.auto.neighbours import search_tree, some_of
from mottle.points.auto.survey import Survey
from mottle.points.delaunay import distinct_nearby
from mottle.points.sample import Found, Sample

_FEWEST_POINTS = 8
_FEWEST_IN_A_CLUSTER = 3
_DECIMALS = 6
"""Rounding hides the order in which a burst's detections were summed."""
_STILL_CLUMPED = (
    "With bursts counted once, even the scattered points come in small clumps. They were taken as "
    "molecules that return after a long dark time. If they are oligomers, dbscan can count them."
)
_ONE_EPISODE = (
    "Spots that were lit in one short stretch of the movie were taken as single emitters. If they "
    "are transient clusters in a living cell, dbscan reports them."
)


def auto(sample: Sample) -> Found:
    """`chosen` holds what was estimated from the field."""
    bursts = find_bursts(sample)
    xyz, burst = (bursts.means(sample.xyz), bursts.of) if bursts else (sample.xyz, slice(None))
    chosen = _about_bursts(bursts, len(sample.xyz) / len(xyz))
    xyz, place = _places(xyz.round(_DECIMALS))
    if xyz.shape[1] == 3 and _is_a_sheet(xyz):
        xyz, flattened = _places(xyz[:, :2])
        place, chosen["as_sheet"] = flattened[place], True
    if len(xyz) < _FEWEST_POINTS:
        nothing = np.zeros(len(sample.xyz), np.int32)
        return Found(nothing, nothing.astype(np.float32), chosen | {"model": "none"})
    xyz -= xyz[len(xyz) // 2].copy()
    precision = bursts.spread_nm if bursts else stated_precision(sample)
    survey = Survey(xyz, precision, in_bursts=bursts is not None)
    clusters = find_clusters(survey)
    large_enough = np.bincount(clusters.labels) >= _FEWEST_IN_A_CLUSTER
    labels = clusters.labels * large_enough[clusters.labels]
    confidence = (clusters.confidence * clusters.chance[labels]).astype(np.float32)
    chosen["repeats"] = round(survey.repeats.mean, 1)
    if clusters.averaged:
        chosen["averaged"] = True
    labels, confidence, notes = labels[place][burst].astype(np.int32), confidence[place][burst], []
    if bursts and not survey.groups and survey.repeats.mean >= 1.25:
        notes.append(_STILL_CLUMPED)
    if bursts and sample.frame is not None and bursts.gap_frames is not None and labels.any():
        brief = is_one_episode(sample.xyz[:, :2], sample.frame, bursts, labels)
        labels *= ~brief[labels]
        notes += [_ONE_EPISODE] * bool(brief.any())
    chosen["model"] = clusters.model if labels.any() else "none"
    return Found(labels, confidence, chosen, notes)


def _places(xyz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct points, in an order that no longer shows the rows'; and each row's."""
    first, place = distinct_nearby(xyz)
    return xyz.take(first, axis=0), place


def _is_a_sheet(xyz: np.ndarray) -> bool:
    """Whether the points lie in a layer thinner than their spacing, where z tells nothing."""
    if len(xyz) < 50:
        return False
    sample = some_of(xyz, 2000)
    distance, other = search_tree(xyz[:, :2]).query(sample[:, :2], 13)
    thickness = np.median(np.abs(xyz[other[:, 1:], 2] - sample[:, 2:]), axis=1)
    return bool(np.quantile(thickness / (distance[:, -1] + 1e-9), 0.8) < 0.65)


def _about_bursts(bursts: Bursts | None, detections: float) -> dict[str, Any]:
    if bursts is None:
        return {}
    about = {"detections_per_burst": round(detections, 1)}
    if bursts.gap_frames is None:
        return about | {"by_trace": True}
    return about | {
        "burst_radius_nm": round(bursts.radius_nm, 1),
        "burst_gap_frames": bursts.gap_frames,
    }
