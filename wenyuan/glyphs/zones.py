"""Zones: pooling fine direction planes into 8 x 8 counts."""

from functools import cache
from typing import Literal

import numpy as np

Zoning = Literal["fuzzy", "hard"]
ZONES = 8
# The spread of a fuzzy zone, in zone widths: neighbours meet at about half membership.
_SPREAD = 0.5


@cache
def membership(cells: int, zoning: Zoning) -> np.ndarray:
    """How much each of `cells` places along an axis belongs to each zone, as [8, cells].

    A hard zone owns its eighth of the axis. A fuzzy zone weighs a place at distance d from its centre by
    exp(-d² / 2σ²), with σ half a zone.
    """
    distance = (np.arange(cells) + 0.5) * ZONES / cells - (np.arange(ZONES) + 0.5)[:, None]
    if zoning == "hard":
        return (np.abs(distance) < 0.5).astype(np.float32)
    if zoning == "fuzzy":
        return (np.exp(-0.5 * (distance / _SPREAD) ** 2) / (_SPREAD * np.sqrt(2 * np.pi))).astype(np.float32)
    raise ValueError(f"unknown zoning {zoning!r}: choose fuzzy or hard")


def pool(planes: np.ndarray, zoning: Zoning) -> np.ndarray:
    """Sum planes [..., N, N] into zones [..., 8, 8]."""
    weights = membership(planes.shape[-1], zoning)
    along_rows = planes.reshape(-1, planes.shape[-1]) @ weights.T
    return weights @ along_rows.reshape(*planes.shape[:-1], ZONES)
