"""Spots that one emitter made, by shining for long while it was poorly localized."""

import numpy as np
import pandas as pd

_SPOT_NM = 150
"""The widest standard deviation of one emitter's detections."""
_WINDOWS = 0.04, 0.2
"""As shares of the movie."""
_BRIEF, _BRIEFER_THAN_THE_FIELD = 0.8, 0.35
"""The share of a spot's bursts in its busiest window, and its lead over the share of all."""
_CHANCE = 1e-4


def is_one_episode(
    xy: np.ndarray, frame: np.ndarray, burst: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """From label 0: small, lit in one stretch of the movie, and by one emitter at a time.

    The arguments are those of each detection.
    """
    table = pd.DataFrame({"label": labels, "frame": frame, "x": xy[:, 0], "y": xy[:, 1]})
    bursts = table.groupby(burst)[["label", "frame"]].min()
    time = (bursts["frame"] - frame.min()) / np.ptp(frame)
    brief = np.concatenate(
        [_brief_labels(bursts["label"].to_numpy(), time.to_numpy(), each) for each in _WINDOWS]
    )
    spots = table[np.isin(labels, brief)].groupby("label")
    is_small = spots[["x", "y"]].std().max(axis=1) < _SPOT_NM
    is_single = spots["frame"].nunique() > 0.9 * spots.size()
    return np.isin(np.arange(labels.max() + 1), is_small.index[is_small & is_single])


def _brief_labels(labels: np.ndarray, time: np.ndarray, window: float) -> np.ndarray:
    """Each burst opens a window, in a `time` from 0 to 1."""
    from scipy.special import bdtrc

    def in_window(values: np.ndarray) -> np.ndarray:
        return np.diff(np.searchsorted(np.sort(values), [values, values + window]), axis=0)[0]

    own, count = in_window(2 * labels + time), np.bincount(labels)[labels]
    usual = in_window(time) / len(time)
    brief = (labels > 0) & (own > count * np.maximum(_BRIEF, usual + _BRIEFER_THAN_THE_FIELD))
    by_chance = own[brief] * bdtrc(own[brief] - 2, count[brief] - 1, usual[brief])
    return np.unique(labels[brief][by_chance < _CHANCE])
