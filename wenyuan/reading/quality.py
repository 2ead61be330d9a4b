"""How far a page's reading can be trusted, and why not."""

from typing import NamedTuple

import numpy as np

from wenyuan.records.drafts import Draft
from wenyuan.records.page import BLANK, REGIONS

# What a glyph that is expected to be misread, missed or misplaced adds to the edit distance. The first two are
# fitted on real pages: where one glyph is seen to be missed, others are missed unseen.
_MISREAD_COST = 0.9
_MISSED_COST = 4.0
_MISPLACED_COST = 1.0
_LOW_ACCURACY = 0.9
NEEDS_SECOND_READER = "needs --second-reader ppocr"
# So large a share of the body, missed or misplaced, is named as a cause.
_NOTICEABLE_SHARE = 0.04
# Under this many pixels, a complex character's strokes cannot be told apart.
_SMALLEST_GLYPH = 14
# A page on which nothing was read is blank if fewer glyphs than this seem to have been missed.
_STRAY_MARKS = 3
_LOW_RED_ACCURACY = 0.8
_FEWEST_RED = 4


class Quality(NamedTuple):
    expected_accuracy: float  # of the body
    aside_accuracy: float | None  # of strips, margins and red notes, if the page has any
    flags: tuple[str, ...]


def judge(draft: Draft, confidence: np.ndarray) -> Quality:
    """From the confidence [N] in each of a draft's glyphs, and what the detector saw beside them."""
    regions = draft.cuts.region
    body = confidence[regions == 0]
    asides = confidence[regions > 0]
    red = confidence[regions == REGIONS.index("red")]
    aside_accuracy = round(float(asides.mean()), 4) if len(asides) else None
    concerns = {"unreliable red notes": len(red) >= _FEWEST_RED and red.mean() < _LOW_RED_ACCURACY}
    if len(body) == 0 and draft.missed < _STRAY_MARKS:
        return Quality(1.0, aside_accuracy, _named({BLANK: len(asides) == 0} | concerns))
    length = len(body) + draft.missed
    errors = _MISREAD_COST * (1 - body).sum() + _MISSED_COST * draft.missed + _MISPLACED_COST * draft.misplaced
    accuracy = round(max(0.0, 1 - float(errors) / length), 4)
    boxes = draft.cuts.box[regions == 0]
    is_too_small = len(body) > 0 and np.median((boxes[:, 2:] - boxes[:, :2]).max(1)) < _SMALLEST_GLYPH
    concerns = {
        "low accuracy": accuracy < _LOW_ACCURACY,
        "unread writing": draft.missed > max(1, _NOTICEABLE_SHARE * length),
        "doubtful order": draft.misplaced > max(1, _NOTICEABLE_SHARE * length),
        "glyphs too small": is_too_small,
        NEEDS_SECOND_READER: draft.is_handwritten and not draft.cuts.second_points.any(),
    } | concerns
    return Quality(accuracy, aside_accuracy, _named(concerns))


def _named(concerns: dict[str, bool]) -> tuple[str, ...]:
    return tuple(name for name, holds in concerns.items() if holds)
