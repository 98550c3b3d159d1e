"""Spots that one emitter made, by shining for long while it was poorly localized."""

import numpy as np
import pandas as pd

from mottle.points.auto.bursts import Bursts

_SPOT_NM = 150
"""The widest standard deviation of one emitter's detections."""
_WINDOWS = 0.04, 0.2
"""As shares of the movie."""
_BRIEF, _BRIEFER_THAN_THE_FIELD = 0.8, 0.35
"""The share of a spot's bursts in its busiest window, and its lead over the share of all."""
_CHANCE = 1e-4


def is_one_episode(
    xy: np.ndarray, frame: np.ndarray, bursts: Bursts, labels: np.ndarray
) -> np.ndarray:
    """From label 0: small, lit in one stretch of the movie, and by one emitter at a time.

    The arrays are those of each detection.
    """
    time = (bursts.means(frame[:, None])[:, 0] - frame.min()) / np.ptp(frame)
    label = np.zeros(len(time), np.int32)
    label[bursts.of] = labels
    rows = np.isin(labels, _brief_labels(label, time))
    table = pd.DataFrame({"frame": frame[rows], "x": xy[rows, 0], "y": xy[rows, 1]})
    spots = table.groupby(labels[rows])
    is_small = spots[["x", "y"]].std().max(axis=1) < _SPOT_NM
    is_single = spots["frame"].nunique() > 0.9 * spots.size()
    return np.isin(np.arange(labels.max() + 1), is_small.index[is_small & is_single])


def _brief_labels(labels: np.ndarray, time: np.ndarray) -> np.ndarray:
    """Each burst opens a window, in a `time` from 0 to 1."""
    from scipy.special import bdtrc

    everyone, keys = np.sort(time), np.sort((2 * labels + time)[labels > 0])
    label, found = (keys // 2).astype(int), []
    count = np.bincount(label)[label]
    for window in _WINDOWS:
        own = np.searchsorted(keys, keys + window) - np.arange(len(keys))
        busy = np.flatnonzero(own > _BRIEF * count)
        first, last = np.searchsorted(everyone, np.add.outer([0, window], keys[busy] % 2))
        usual, own, total = (last - first) / len(time), own[busy], count[busy]
        is_ahead = own / total > usual + _BRIEFER_THAN_THE_FIELD
        found.append(label[busy][is_ahead & (own * bdtrc(own - 2, total - 1, usual) < _CHANCE)])
    return np.concatenate(found)
