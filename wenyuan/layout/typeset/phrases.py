"""*Phrases*: the stretches of a page's lines that have no wide gap. Layout moves them about, and never parts them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.frames import in_frame, on_page
from wenyuan.layout.tracks import Track
from wenyuan.layout.typeset.leaders import has_leader, without_leaders
from wenyuan.layout.typeset.outputs import CLASSES, CLOSING, FOREIGN, HAN, OPENING, STOPS
from wenyuan.layout.typeset.signs import spell
from wenyuan.layout.typeset.strips import Items, StripCutter
from wenyuan.records.han import is_han

# An item is read from this score on. A Han glyph is offered to the recognizer sooner, since that has the last word.
_FAINTEST_SIGN = 0.35
_FAINTEST_HAN = 0.2
# From an item's score to the probability that it is there.
_EVEN_ODDS = 0.3
_STEEPNESS = 14
_SUREST = 0.998
# All lengths are in ems. A gap this wide ends a phrase, unless leader dots fill it.
_WIDE_GAP = 0.8
# Letters that are this far apart are in two words.
_SPACE = 0.2
# The blank half of a mark's place, which is no gap.
_MARK_BLANK = 0.55
# Beyond its track, a line goes on only over gaps narrower than this.
_STRAY_GAP = 1.3
# An item gives way if an earlier line has claimed this share of its box.
_CLAIMED = 0.3
# A phrase of so many glyphs shows its size as well as its line does.
_FEW = 3
_HAN = CLASSES.index(HAN)
_BLANK_BEFORE = np.array([each in OPENING + STOPS + "·" for each in CLASSES])
_BLANK_AFTER = np.array([each in CLOSING + STOPS + "·" for each in CLASSES])


@dataclass(frozen=True, eq=False)
class Phrase:
    horizontal: bool
    boxes: np.ndarray  # [N, 4], on the page. A sign's is as high as its line.
    characters: list[str]  # HAN for a glyph that is yet to be recognized
    scores: np.ndarray  # [N]: the probability that each is there and, if it is a sign, is that one
    em: float
    is_given: bool = False  # by a PDF, which names its Han glyphs too

    @cached_property
    def box(self) -> np.ndarray:
        return np.concatenate([self.boxes[:, :2].min(0), self.boxes[:, 2:].max(0)])

    @cached_property
    def text(self) -> str:
        """With HAN for every Han glyph."""
        return "".join(HAN if is_han(each) else each for each in self.characters)

    def take(self, rows: np.ndarray) -> Self:
        characters = [self.characters[row] for row in rows]
        return replace(self, boxes=self.boxes[rows], characters=characters, scores=self.scores[rows])


class Claims:
    """Which pixels of the page some line has read."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.mask = np.zeros(shape, np.uint8)

    def add(self, boxes: np.ndarray) -> None:
        for left, top, right, bottom in boxes.round().clip(0).astype(int).tolist():
            self.mask[top:bottom, left:right] = 1

    def shares(self, boxes: np.ndarray) -> np.ndarray:
        """How much [N] of each box is claimed."""
        windows = (
            self.mask[top:bottom, left:right] for left, top, right, bottom in boxes.round().clip(0).astype(int).tolist()
        )
        return np.array([np.count_nonzero(window) / max(1, window.size) for window in windows])


def read_tracks(tracks: Sequence[Track], cutter: StripCutter, ink: np.ndarray, claims: Claims) -> list[Phrase]:
    """Read each track that no weightier one covers. What lies beyond a track yields to what lies within one."""
    lines = []
    for track in tracks:
        middle = float(track.across(np.array((track.start + track.end) / 2)))
        core = np.array([[track.start, middle - track.em / 4, track.end, middle + track.em / 4]])
        if claims.shares(on_page(core, track.horizontal))[0] < 0.8:
            items = _firm(cutter.read(track))
            is_inner = (items.boxes[:, 2] > track.start) & (items.boxes[:, 0] < track.end)
            is_kept = is_inner & _are_free(items, claims, is_inner)
            claims.add(_places(items.take(is_kept)))
            lines.append((items, is_inner, is_kept))
    phrases = list[Phrase]()
    for items, is_inner, is_kept in lines:
        is_outer = _are_joined(items, is_kept, _are_free(items, claims, ~is_inner))
        claims.add(_places(items.take(is_outer)))
        phrases += _phrases(items.take(is_kept | is_outer), ink)
    return phrases


def without_foreign(phrases: list[Phrase]) -> tuple[list[Phrase], np.ndarray]:
    """The phrases without their kana and bopomofo, and the boxes [M, 4] of those."""
    kept = []
    boxes = [np.empty((0, 4))]
    for phrase in phrases:
        is_foreign = np.array([each == FOREIGN for each in phrase.characters])
        boxes.append(phrase.boxes[is_foreign])
        if not is_foreign.all():
            kept.append(phrase.take(np.flatnonzero(~is_foreign)))
    return kept, np.vstack(boxes)


def with_spaces(phrases: Sequence[Phrase]) -> list[Phrase]:
    """The phrases of a line, with a space after each whose last word would otherwise run into the next one's first."""
    spaced = list(phrases)
    for place, (phrase, following) in enumerate(pairwise(phrases)):
        last, first = in_frame(np.array([phrase.boxes[-1], following.boxes[0]]), phrase.horizontal)
        ends = phrase.characters[-1] + following.characters[0]
        if ends.isascii() and " " not in ends and ends[1].isalnum() and first[0] - last[2] > _SPACE * phrase.em:
            box = on_page(np.array([[last[2], last[1], first[0], last[3]]]), phrase.horizontal)
            boxes = np.vstack([phrase.boxes, box])
            scores = np.append(phrase.scores, _SUREST)
            spaced[place] = replace(phrase, boxes=boxes, characters=[*phrase.characters, " "], scores=scores)
    return spaced


def _firm(items: Items) -> Items:
    return items.take(items.scores > np.where(items.classes == _HAN, _FAINTEST_HAN, _FAINTEST_SIGN))


def _places(items: Items) -> np.ndarray:
    """The boxes [N, 4] on the page that are as high as the line."""
    boxes = items.boxes.copy()
    boxes[:, 1] = np.minimum(boxes[:, 1], items.axis - 0.45 * items.em)
    boxes[:, 3] = np.maximum(boxes[:, 3], items.axis + 0.45 * items.em)
    return on_page(boxes, items.horizontal)


def _are_free(items: Items, claims: Claims, is_asked: np.ndarray) -> np.ndarray:
    is_free = is_asked.copy()
    is_free[is_asked] = claims.shares(on_page(items.boxes[is_asked], items.horizontal)) < _CLAIMED
    return is_free


def _are_joined(items: Items, is_kept: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """Which free items go on from those that are kept."""
    is_joined = np.zeros(len(is_kept), bool)
    kept = np.flatnonzero(is_kept)
    gaps = _gaps(items)
    if not len(kept):
        return is_joined
    for place, step in ((kept[0], -1), (kept[-1], 1)):
        while (
            0 <= place + step < len(is_free) and is_free[place + step] and gaps[min(place, place + step)] < _STRAY_GAP
        ):
            place += step
            is_joined[place] = True
    return is_joined


def _gaps(items: Items) -> np.ndarray:
    """Between each item and the next [N - 1], in ems."""
    classes = items.classes
    blanks = _MARK_BLANK * (_BLANK_AFTER[classes[:-1]] | _BLANK_BEFORE[classes[1:]])
    blanks = blanks + _MARK_BLANK * (_BLANK_AFTER[classes[:-1]] & _BLANK_BEFORE[classes[1:]])
    # A flat glyph, such as 一 in a column, has the place of any other.
    spare = np.where(classes == _HAN, 0.85 - geometry.sides(items.boxes)[:, 0] / items.em, 0).clip(0) / 2
    return (items.boxes[1:, 0] - items.boxes[:-1, 2]) / items.em - blanks - spare[:-1] - spare[1:]


def _phrases(items: Items, ink: np.ndarray) -> Iterator[Phrase]:
    items = without_leaders(items, ink)
    # Specks pass for stops, which never stand alone.
    if (_BLANK_BEFORE | _BLANK_AFTER)[items.classes].all():
        return
    characters, probabilities = spell(items.probabilities)
    is_han = items.classes == _HAN
    boxes = np.where(is_han[:, None], on_page(items.boxes, items.horizontal), _places(items))
    scores = np.where(is_han, items.scores, _presence(items.scores) * probabilities)
    line = Phrase(items.horizontal, boxes, characters, scores, items.em)
    written = np.flatnonzero([bool(each) for each in characters])
    items = items.take(written)
    ends = [
        place + 1 for place in np.flatnonzero(_gaps(items) > _WIDE_GAP).tolist() if not has_leader(items, place, ink)
    ]
    em = items.measured()[0]
    if not len(written):
        return
    for rows in np.split(np.arange(len(written)), ends):
        # A few glyphs show their size badly, so that of their line counts too.
        own = items.take(rows).measured()[0] if ends else em
        yield replace(line.take(written[rows]), em=em + (own - em) * len(rows) / (len(rows) + _FEW))


def _presence(scores: np.ndarray) -> np.ndarray:
    """A peak is lowered by doubt about its very middle, so a sign is there more surely than its score says."""
    return _SUREST / (1 + np.exp(-_STEEPNESS * (scores - _EVEN_ODDS)))
