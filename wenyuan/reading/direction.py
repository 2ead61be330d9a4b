"""Whether a page runs in columns or in lines. Geometry makes a guess, and the sense of the reading checks it."""

import numpy as np

from wenyuan.language import ngrams
from wenyuan.layout.measures import profile, smoothed
from wenyuan.models import Model
from wenyuan.reading.choose import Choice
from wenyuan.reading.search import Search
from wenyuan.records import Direction

OTHER: dict[Direction, Direction] = {"vertical": "horizontal", "horizontal": "vertical"}
# Rows must stand out this much more than columns: many manuscripts keep their characters level across columns.
_ROW_HANDICAP, _DECISIVE = 1.15, 1.8
# A reading of less merit for each glyph is checked against the other direction.
_CONVINCING = 0.9
# The other direction must beat the guess by this factor.
_BENEFIT_OF_DOUBT = 1.1


def guess(text: np.ndarray, size: float) -> tuple[Direction, bool]:
    """The direction whose lines are parted by clearer gaps, and whether they are so much clearer as to settle it."""

    def contrast(ink: np.ndarray) -> float:
        inked = np.flatnonzero(ink)
        if len(inked) == 0:
            return 0.0
        ink = np.pad(ink[inked[0] : inked[-1] + 1], int(size / 2))
        near, around = smoothed(ink, size / 10), smoothed(ink, size)
        return float(np.abs(near - around).sum() / around.sum())

    rows, columns = contrast(profile(text, 1)), contrast(profile(text, 0))
    settled = max(rows, columns) > _DECISIVE * min(rows, columns)
    return "horizontal" if rows > _ROW_HANDICAP * columns else "vertical", settled


def merit(search: Search, choice: Choice, model: Model) -> float:
    """About how many glyphs were read surely, with more for each that its predecessor makes likelier."""
    sureness = np.exp(search.scores.log_probs[search.row[choice.candidates], 0])
    if model.language is None or len(sureness) < 2:
        return float(sureness.sum())
    gains = ngrams.association(model.language.tables, model.encoding[0][choice.classes])
    return float(sureness.sum() + 0.5 * (np.clip(gains, -2, 3) * sureness[1:] * sureness[:-1]).sum())


def is_doubtful(search: Search, choice: Choice, model: Model) -> bool:
    if search.layout.direction == "horizontal" and model.marks is None:
        return True  # Unpunctuated books are hardly ever written so.
    return merit(search, choice, model) < _CONVINCING * max(1, len(choice.candidates) + len(choice.unread))


def is_better(other: float, guessed: float) -> bool:
    return other > _BENEFIT_OF_DOUBT * guessed + 1
