"""The page's own units. Every threshold in layout is a multiple of one of them."""

import cv2
import numpy as np

from wenyuan.layout.blots import Blots

# Smaller marks are noise at any resolution that can be read.
_SMALLEST_CHARACTER = 9


def character_size(blots: Blots) -> float | None:
    """The side of a typical character's ink in pixels, or None where nothing looks like a character.

    Most characters have one blot that spans them, so this is a high quantile of the blots' sides.
    """
    long, short = np.maximum(blots.width, blots.height), np.minimum(blots.width, blots.height)
    # Frames are hollow, rules are thin and borders are solid.
    fill = blots.area / np.maximum(1, long * short)
    likely = (long >= _SMALLEST_CHARACTER) & (long < 4 * short) & (fill > 0.06) & (fill < 0.85)
    if not likely.any():
        return None
    sides = long[likely]
    # Weights count ink, so that specks are outvoted, but are capped, so that one seal or picture is too.
    weights = np.minimum(blots.area[likely], np.sort(blots.area[likely])[-min(len(sides), 8)])
    order = np.argsort(sides)
    total = weights[order].cumsum()
    return float(sides[order][np.searchsorted(total, 0.68 * total[-1])])


def profile(mask: np.ndarray, axis: int) -> np.ndarray:
    """`mask.sum(axis)` for a mask [H, W] of 0 and 1, several times as fast."""
    return cv2.reduce(mask, axis, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel() if mask.size else mask.sum(axis, np.int32)


def set_pixels(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`np.nonzero(mask)` for a mask [H, W], several times as fast."""
    return np.divmod(np.flatnonzero(mask != 0), mask.shape[1])


def stroke_width(ink: np.ndarray) -> float:
    """Twice the area of the ink over the length of its outline."""
    edges = np.count_nonzero(ink[1:] != ink[:-1]) + np.count_nonzero(ink[:, 1:] != ink[:, :-1])
    return max(1.0, 2.5 * int(np.count_nonzero(ink)) / max(1, int(edges)))


def autocorrelation(profiles: np.ndarray, lags: int) -> np.ndarray:
    """The summed autocorrelation of profiles [N, L] at lags 0 to `lags`, scaled to 1 at lag 0."""
    spectrum = np.fft.rfft(profiles, profiles.shape[1] + lags + 1)
    values = np.fft.irfft((np.abs(spectrum) ** 2).sum(0), profiles.shape[1] + lags + 1)[: lags + 1]
    return values / max(values[0], 1e-9)


def peaks(values: np.ndarray, start: float) -> np.ndarray:
    """The places of local maxima from `start` on."""
    places = np.flatnonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:])) + 1
    return places[places >= start]


def smoothed(profiles: np.ndarray, sigma: float) -> np.ndarray:
    """Blur along the last axis, with nothing beyond the ends."""
    rows = np.atleast_2d(profiles).astype(np.float32)
    window = 2 * int(3 * sigma) + 1
    return cv2.GaussianBlur(rows, (window, 1), sigma, borderType=cv2.BORDER_CONSTANT).reshape(profiles.shape)


def advance(ink: np.ndarray, size: float) -> float:
    """The distance from one character to the next in lines that run along the rows of `ink`."""
    band = max(1, min(len(ink), round(size)))
    profiles = np.sqrt([profile(ink[end - band : end], 0) for end in range(band, len(ink) + 1, band)])
    rhythm = autocorrelation(smoothed(profiles, size / 10) - smoothed(profiles, size / 1.5), int(2.4 * size))
    found = peaks(rhythm, 0.72 * size)
    # Characters set two of their sizes apart are rarer than a chance echo of characters set close.
    needed = np.where(found > 1.75 * size, 0.3, 0.05)
    found = found[rhythm[found] >= np.maximum(needed, 0.5 * rhythm[found].max(initial=0))]
    return float(found[0]) if len(found) else 1.1 * size


def runs(mask: np.ndarray) -> np.ndarray:
    """The (start, end) of each run of true values, as [N, 2]."""
    return np.flatnonzero(np.diff(mask.astype(np.int8), prepend=0, append=0)).reshape(-1, 2)
