"""What a clustering method is given, and what it hands back."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Sample:
    """The points of one channel in one region, filtered, corrected and merged. Never empty."""

    xyz: np.ndarray
    """(n, 2) or (n, 3) finite float64, in nm."""
    frame: np.ndarray | None = None
    precision_nm: np.ndarray | None = None
    area_nm2: float | None = None
    """The area of the region, where the user drew one."""
    trace: np.ndarray | None = None
    """The id that the instrument gave to the detections of one molecule, as MINFLUX does."""


@dataclass(frozen=True)
class Found:
    labels: np.ndarray
    """0 for noise. Clusters have any positive numbers: the pipeline puts them in order."""
    confidence: np.ndarray
    chosen: dict[str, Any] = field(default_factory=dict)
    """The options that the method settled from the data, or for `auto` what it estimated."""
    notes: list[str] = field(default_factory=list)
