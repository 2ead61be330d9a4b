"""Showing a page's doubtful glyphs to the second reader. They are pasted side by side, as if they were a line."""

import cv2
import numpy as np

from wenyuan.models.second_reader import FRAME, HEIGHT, SecondReader
from wenyuan.reading.decoding import DecodedInk
from wenyuan.reading.legibility import legibilities
from wenyuan.records.drafts import SECOND_READINGS, SecondReadings

# A glyph is shown if it is less legible than this, and among this share of its page's least legible.
_DOUBTFUL = 0.75
_MOST_SHOWN = 0.13
_ALWAYS_SHOWN = 8
# In pixels: each has a place of this length, and fills it to this width and height. Squeezed so, it is read as well
# as a square one, and sooner.
_PLACE = 24
_GLYPH_WIDTH = 22
_GLYPH_HEIGHT = 37
_STRIP_GLYPHS = 24
# A glyph is enlarged no more than one of this share of the usual size would be, which keeps a dot a dot.
_SMALLEST = 0.6
_PROBABILITY_DECIMALS = 4


def with_doubts_read(ink: DecodedInk, reader: SecondReader) -> DecodedInk:
    legible = np.where((ink.given > 0) | ink.second.are_seen, 1, legibilities(ink.candidates.scores)[ink.chosen])
    worst = np.argsort(legible, kind="stable")[: _ALWAYS_SHOWN + round(_MOST_SHOWN * len(legible))]
    rows = np.sort(worst[legible[worst] < _DOUBTFUL])
    if not len(rows):
        return ink
    usual = float(np.median(ink.candidates.glyphs.glyphs.shapes[ink.chosen].max(1)))
    glyphs = ink.candidates.glyphs.glyphs.take(ink.chosen[rows]).glyphs()
    places = [_placed(glyph, usual) for glyph in glyphs]
    parts = [
        _read_strip(places[start : start + _STRIP_GLYPHS], reader) for start in range(0, len(places), _STRIP_GLYPHS)
    ]
    points, probabilities = (column.copy() for column in ink.second)
    points[rows], probabilities[rows] = map(np.concatenate, zip(*parts, strict=True))
    return ink._replace(second=SecondReadings(points, probabilities))


def likeliest(frames: np.ndarray, reader: SecondReader) -> SecondReadings:
    """From one frame [N, classes] for each glyph, given that a character stands there."""
    frames = frames * (reader.points > ord(" "))
    best = np.argpartition(-frames, SECOND_READINGS, axis=1)[:, :SECOND_READINGS]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(frames, best, 1), kind="stable"), 1)
    probabilities = np.take_along_axis(frames, best, 1) / (frames.sum(1, keepdims=True) + 1e-20)
    return SecondReadings(reader.points[best], probabilities.round(_PROBABILITY_DECIMALS))


def _placed(glyph: np.ndarray, usual: float) -> np.ndarray:
    size = max(*glyph.shape, _SMALLEST * usual)
    height = max(1, round(_GLYPH_HEIGHT * glyph.shape[0] / size))
    width = max(1, round(_GLYPH_WIDTH * glyph.shape[1] / size))
    place = np.zeros((HEIGHT, _PLACE), np.uint8)
    top, left = (HEIGHT - height) // 2, (_PLACE - width) // 2
    place[top : top + height, left : left + width] = cv2.resize(glyph, (width, height), interpolation=cv2.INTER_LINEAR)
    return place


def _read_strip(places: list[np.ndarray], reader: SecondReader) -> SecondReadings:
    """Each glyph is read at its surest frame: that in which the blank is least likely."""
    frames = reader.frames(np.pad(np.hstack(places), ((0, 0), (FRAME, FRAME))))[1:-1]
    frames = frames.reshape(len(places), _PLACE // FRAME, -1)
    return likeliest(frames[np.arange(len(places)), frames[:, :, 0].argmin(1)], reader)
