"""From a table to the points to cluster: filter, correct drift, split into groups, merge."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import shapely

from mottle.core.errors import InputError, OptionError
from mottle.core.outcome import Run
from mottle.core.progress import announce
from mottle.points.drift import correct_drift
from mottle.points.field import outer_hull
from mottle.points.filters import meets
from mottle.points.groups import Rois, split_into_groups
from mottle.points.labels import members_of
from mottle.points.parameters import PointsParameters
from mottle.points.sample import Sample
from mottle.points.tracks import link

AXES = ["x_nm", "y_nm", "z_nm"]
_FARTHEST_NM = 1e15


@dataclass(frozen=True)
class Prepared:
    """The points to cluster, and how they map to the input's rows."""

    table: pd.DataFrame
    """Every input row, with corrected coordinates."""
    point_of_row: np.ndarray
    """-1 for a row that was left out."""
    xyz: np.ndarray
    group: np.ndarray
    """Each point's row in `groups`."""
    groups: pd.DataFrame
    """The `roi` and `channel` of each set that is clustered apart, as far as there are any."""
    rois: Rois | None
    frame: np.ndarray | None
    precision_nm: np.ndarray | None
    trace: np.ndarray | None
    drift: pd.DataFrame | None
    rows: np.ndarray | None = None
    """The rows behind each point, where repeats were merged."""

    def per_row(self, values: np.ndarray) -> np.ndarray:
        """A value for each input row, from one for each point; 0 where it was left out."""
        if len(values) == len(self.point_of_row) and self.rows is None:
            return values
        return np.append(values, values.dtype.type(0))[self.point_of_row]

    def members(self) -> list[Any]:
        """The index of each group's points."""
        if len(self.groups) == 1:
            return [slice(None)]
        return members_of(self.group + 1, len(self.groups))

    def sample(self, group: int, members: Any) -> Sample:
        frame, precision, trace = (
            v if v is None else v[members] for v in (self.frame, self.precision_nm, self.trace)
        )
        area = self.windows[group].area if self.rois else None
        return Sample(self.xyz[members], frame, precision, area, trace)

    @cached_property
    def windows(self) -> list[shapely.Geometry]:
        """The region of each group: its ROI, or else the convex hull of all points."""
        if self.rois:
            return [self.rois[name] for name in self.groups["roi"]]
        return [outer_hull(self.xyz[:, :2])] * len(self.groups)


def prepare(
    table: pd.DataFrame, options: PointsParameters, rois: Rois | None, run: Run
) -> Prepared:
    xyz = np.column_stack([_numbers(table, axis) for axis in _axes(table, options, run)])
    frame = _numbers(table, "frame") if "frame" in table else None
    kept = complete = _complete_rows(xyz, frame, options, run)
    for condition in options.filter:
        kept = _narrowed(kept, meets(table, condition), f"filter {condition}", run)
        if not kept.any():
            raise OptionError(f"no point is left after the filter {condition!r}. Loosen it.")
    drift = None
    if options.drift != "none" and frame is not None:
        announce("Correcting drift")
        # A filter on photons may well remove the beads.
        usable = complete if options.drift == "beads" else kept
        xyz, is_bead, drift = _without_drift(table, xyz, frame, usable, options.drift, run)
        kept = _narrowed(kept, ~is_bead, "fiducial beads", run)
        raw = {axis.replace("_", "_raw_"): table[axis] for axis in AXES[: xyz.shape[1]]}
        table = with_columns(table, raw, run).assign(**dict(zip(AXES, xyz.T, strict=False)))
    group, groups, rois = split_into_groups(table, xyz, kept, rois, options.pool_channels, run)
    kept = _narrowed(kept, group >= 0, "outside the ROIs", run)
    precision, trace = (_numbers(table, n) if n in table else None for n in ("precision_nm", "tid"))
    rows = slice(None) if kept.all() else kept
    frame, precision, trace = (v if v is None else v[rows] for v in (frame, precision, trace))
    point_of_row = np.where(kept, np.cumsum(kept, dtype=np.int32) - 1, -1)
    points = Prepared(
        table, point_of_row, xyz[rows], group[rows], groups, rois, frame, precision, trace, drift
    )
    if options.merge_radius_nm and kept.any():
        announce("Merging repeated detections")
        return _merged(points, options.merge_radius_nm, options.merge_gap_frames)
    return points


def with_columns(table: pd.DataFrame, columns: dict[str, Any], run: Run) -> pd.DataFrame:
    """Add columns. One of the input's that has the same name is kept as `input_<name>`."""
    for name in columns.keys() & set(table.columns):
        free = name
        while free in table:
            free = f"input_{free}"
        table = table.rename(columns={name: free})
        run.findings.setdefault("renamed_columns", {})[name] = free
    return table.assign(**columns)


def _narrowed(kept: np.ndarray, condition: np.ndarray, reason: str, run: Run) -> np.ndarray:
    run.leave_out(reason, int(np.count_nonzero(kept & ~condition)))
    return kept & condition


def _complete_rows(
    xyz: np.ndarray, frame: np.ndarray | None, options: PointsParameters, run: Run
) -> np.ndarray:
    """The rows that have coordinates, and a frame if a step needs one."""
    placed = np.logical_and.reduce([np.abs(column) < _FARTHEST_NM for column in xyz.T])
    if not placed.any():
        raise InputError("no row has coordinates. Check the columns for x and y.")
    if missing := int(np.count_nonzero(~placed)):
        run.leave_out("missing coordinates", missing)
        run.warn(f"Rows without coordinates: {missing:,}. They keep their place, in no cluster.")
    if options.drift == "none" and not options.merge_radius_nm:
        return placed
    if frame is None or not np.isfinite(frame[placed]).any():
        needy = "drift" if options.drift != "none" else "merge_radius_nm"
        raise InputError(f"{needy} needs each detection's frame, and there is no such column.")
    return _narrowed(placed, np.isfinite(frame), "missing frame", run)


def _numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    return pd.to_numeric(table[name], errors="coerce").to_numpy(np.float64, na_value=np.nan)


def _axes(table: pd.DataFrame, options: PointsParameters, run: Run) -> list[str]:
    varies = "z_nm" in table and table["z_nm"].max() > table["z_nm"].min()
    if options.dimensions == "3" and not varies:
        raise InputError("dimensions = 3 needs a z column that varies, and there is none.")
    if (
        options.dimensions == "auto"
        and varies
        and table["z_nm"].count() < 0.9 * table["x_nm"].count()
    ):
        run.warn(
            "Many rows have no z, so the clustering is in 2D. Set dimensions = 3 to drop them."
        )
        return AXES[:2]
    return AXES if varies and options.dimensions != "2" else AXES[:2]


def _without_drift(
    table: pd.DataFrame,
    xyz: np.ndarray,
    frame: np.ndarray,
    usable: np.ndarray,
    method: str,
    run: Run,
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Channels of one file share a clock and a correction. Each of several files has its own."""
    if len(run.source) < 2 or "channel" not in table:
        return correct_drift(xyz, frame, usable, method, run)
    is_bead, paths = np.zeros(len(xyz), np.bool_), []
    for name, rows in table.groupby("channel", observed=True).indices.items():
        if usable[rows].any():
            xyz[rows], is_bead[rows], path = correct_drift(
                xyz[rows], frame[rows], usable[rows], method, run
            )
            paths.append(path.assign(channel=str(name)))
    return xyz, is_bead, pd.concat(paths, ignore_index=True)


def _merged(points: Prepared, radius: float, gap: int) -> Prepared:
    """One point for each track, at its mean position, weighted by precision where that is known."""
    assert points.frame is not None
    track, count = np.empty(len(points.xyz), np.int32), 0
    for members in points.members():
        if len(xyz := points.xyz[members]):
            track[members] = link(xyz, points.frame[members], radius, gap) + count
            count = track[members].max() + 1
    precision = points.precision_nm
    known = precision is not None and bool(((precision > 0) & (precision < np.inf)).all())
    weights = precision**-2.0 if precision is not None and known else np.ones(len(track))
    total, rows = np.bincount(track, weights), np.bincount(track)
    return replace(
        points,
        point_of_row=np.append(track, -1)[points.point_of_row],
        xyz=np.column_stack([np.bincount(track, weights * c) / total for c in points.xyz.T]),
        group=(np.bincount(track, points.group) / rows).astype(np.int32),
        frame=np.bincount(track, points.frame) / rows,
        precision_nm=total**-0.5 if known else None,
        trace=None,
        rows=rows,
    )
