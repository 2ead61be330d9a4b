"""Finding the lines of a block. A vertical page has been turned, so its columns are lines here too."""

from typing import NamedTuple

import numpy as np

from wenyuan.compiled import compiled
from wenyuan.layout.blots import find_blots
from wenyuan.layout.measures import autocorrelation, peaks, profile, runs, smoothed
from wenyuan.layout.rules import Marks

# Lines stand at least as far apart as the characters in them; a closer rhythm is that of the halves of notes.
_CLOSEST_LINES = 0.97
_WIDEST_LINES = 2.7
# A pitch is wrong if its borders cut more than this many characters in two, for each line.
_MOST_SEVERED = 0.45
# What a line far narrower than the rest costs: a sheet's number at a fold, or half a centre strip.
_ODD_WIDTH = 3.0
# A blot that reaches this share of the pitch to both sides of a line's middle is of the body, not of a note.
_ASTRIDE = 0.1
# Where such blots hold less of the ink than this, they may be only the tails of strokes.
_MOSTLY_BODY = 0.35


class Lines(NamedTuple):
    pitch: float
    spans: np.ndarray  # [N, 2]: the first row of each line and the row after it, which may lie off the page


def find_lines(marks: Marks, size: float, advance: float) -> Lines:
    """Divide the rows into lines of nearly one pitch, whose borders follow rules and gaps."""
    ink = profile(marks.text, 1).astype(np.float32)
    ruled = smoothed(profile(marks.level_rules, 1), size / 12)
    ruled = np.minimum(1, ruled / (0.15 * marks.text.shape[1]))
    blots = find_blots(marks.text)
    severed = _severed(blots.top, blots.height, blots.width, size, len(ink))
    ink /= max(1.0, float((ink**2).sum() / max(1.0, ink.sum())))
    trials = []
    for pitch in _ruled_pitch(ruled, size) + _pitches(ink, ruled, size, advance):
        margin = int(pitch)
        padded = [np.pad(each, margin) for each in (ink, ruled, severed)]
        border = 2 * padded[0] + 2 * smoothed(padded[0], pitch / 7) + padded[2] + 0.7 * (1 - padded[1])
        spans = _best_spans(padded[0], padded[1], border, pitch)
        damage = padded[2][np.minimum(spans, len(border) - 1)].sum() / 2 / max(1, len(spans))
        trials.append((damage, Lines(pitch, spans - margin)))
        if damage < _MOST_SEVERED:
            break
    return min(trials, key=lambda trial: trial[0])[1]


def find_axis(band: np.ndarray, expected: int, pitch: float) -> int:
    """The row of a line's ink [H, W] on which its characters are centred."""
    blots = find_blots(band)
    astride = np.minimum(expected - blots.top, blots.top + blots.height - expected) > _ASTRIDE * pitch
    if blots.area[astride].sum() < _MOSTLY_BODY * blots.area.sum():
        return expected
    return int(np.median(np.r_[(blots.top + blots.height / 2)[astride], [expected] * 3]))


def _ruled_pitch(ruled: np.ndarray, size: float) -> list[float]:
    """The distance between rules, if three or more gaps agree on it."""
    gaps = np.diff(runs(ruled > 0.6).mean(1))
    gaps = gaps[(gaps > 1.15 * size) & (gaps < 3.8 * size)]
    agreeing = np.abs(gaps - gaps[:, None]) < 0.08 * gaps
    return [float(gaps[agreeing[agreeing.sum(1).argmax()]].mean())] if agreeing.sum(1).max(initial=0) >= 3 else []


def _pitches(ink: np.ndarray, ruled: np.ndarray, size: float, advance: float) -> list[float]:
    """The likely distances between lines, closest first."""
    written = np.sqrt(ink) - 2 * ruled
    detail = smoothed(written, size / 8) - smoothed(written, 1.2 * advance)
    rhythm = autocorrelation(detail[None], int(_WIDEST_LINES * max(advance, 1.2 * size)))
    found = peaks(rhythm, max(_CLOSEST_LINES * advance, size))
    found = found[rhythm[found] > max(0.08, 0.55 * rhythm[found].max(initial=0))]
    return [float(lag) for lag in found] or [1.5 * max(advance, size), 2.2 * max(advance, size)]


@compiled
def _severed(tops: np.ndarray, heights: np.ndarray, widths: np.ndarray, size: float, rows: int) -> np.ndarray:
    """For each row, about how many characters a border there would cut in two. The tip of a stroke counts little."""
    severed = np.zeros(rows, np.float32)
    for blot, height in enumerate(heights):
        if 0.4 * size < height < 2.2 * size and widths[blot] > 0.3 * size:
            for row in range(height):
                severed[tops[blot] + row] += min(1.0, (2 * min(row, height - 1 - row) / size) ** 2)
    return severed


@compiled
def _best_spans(ink: np.ndarray, ruled: np.ndarray, border: np.ndarray, pitch: float) -> np.ndarray:
    """The cheapest cover of the ink by lines. Ink left out, rules inside a line and uneven widths all cost."""
    rows = len(ink)
    mass, moment, rules = np.zeros(rows + 1), np.zeros(rows + 1), np.zeros(rows + 1)
    mass[1:], moment[1:], rules[1:] = np.cumsum(ink), np.cumsum(ink * np.arange(rows)), np.cumsum(ruled)
    best, source = np.zeros(rows), np.full(rows, -1)
    inset = int(0.15 * pitch)
    for end in range(1, rows):
        best[end] = best[end - 1] + 400 * ink[end - 1] / pitch
        for start in range(max(0, end - int(1.3 * pitch)), end - int(0.35 * pitch) + 1):
            inside = mass[end] - mass[start]
            offset = ((moment[end] - moment[start]) / max(inside, 1e-6) - (start + end) / 2) / pitch
            cost = 0.3 + (border[start] + border[end]) / 2 + min(_ODD_WIDTH, 25 * ((end - start) / pitch - 1) ** 2)
            # Ink may lie early in a line, where a note has only its first half; it should not lie late.
            cost += (12 if offset > 0 else 3) * offset**2
            cost += min(3.0, 20 * (rules[end - inset] - rules[start + inset]) / pitch)
            if best[start] + cost < best[end]:
                best[end], source[end] = best[start] + cost, start
    spans = np.empty((rows, 2), np.int64)
    count, end = 0, rows - 1
    while end > 0:
        if source[end] < 0:
            end -= 1
        else:
            spans[count, 0], spans[count, 1] = source[end], end
            count, end = count + 1, source[end]
    return spans[:count][::-1].copy()
