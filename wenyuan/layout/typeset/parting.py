"""Parting phrases where no one line shows that it ends: at a rule, and at a narrow gutter."""

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.frames import in_frame
from wenyuan.layout.typeset.graphics import Graphics
from wenyuan.layout.typeset.phrases import Phrase

# All lengths are in ems. A gap may be a gutter if it is this much wider than the others of its phrase.
_WIDER = 0.4
# It is one if it stays blank this far to either side of its middle, for this far across the lines in one direction,
# and so many glyphs stand this near to it on each side.
_HALF_WIDTH = 0.12
_LENGTH = 9.0
_FEWEST_BESIDE = 4
_BESIDE = 0.75


def at_rules(phrase: Phrase, graphics: Graphics) -> list[Phrase]:
    """A phrase ends at a rule that crosses it, unless rules part all its glyphs, as on squared paper."""
    rules = in_frame(graphics.upright_rules if phrase.horizontal else graphics.level_rules, phrase.horizontal)
    if not len(rules):
        return [phrase]
    along, across = geometry.centres(in_frame(phrase.boxes, phrase.horizontal)).T
    crossing = rules[(rules[:, 1] < across.mean()) & (rules[:, 3] > across.mean())]
    ends = np.setdiff1d(along.searchsorted(geometry.centres(crossing)[:, 0]), (0, len(along)))
    if len(ends) > max(3, len(along) / 2):
        return [phrase]
    return [phrase.take(rows) for rows in np.split(np.arange(len(along)), ends)]


def at_corridors(phrases: list[Phrase], horizontal: bool) -> list[Phrase]:
    """A phrase ends at a gap that the lines beside it have too, between glyphs and not after marks, as verse has."""
    boxes = in_frame(np.vstack([phrase.boxes for phrase in phrases]), horizontal)
    is_glyph = np.array([each.isalnum() for phrase in phrases for each in phrase.characters])
    across = geometry.centres(boxes)[:, 1]

    def is_corridor(place: float, height: float, em: float) -> bool:
        near = np.flatnonzero((boxes[:, 0] < place + _BESIDE * em) & (boxes[:, 2] > place - _BESIDE * em))
        is_before = boxes[near, 2] < place - _HALF_WIDTH * em
        is_after = boxes[near, 0] > place + _HALF_WIDTH * em
        for direction in (-1, 1):
            ahead = direction * (across[near] - height) / em
            is_passed = (ahead > -0.5) & (ahead < _LENGTH)
            beside = min((is_passed & is_glyph[near] & side).sum() for side in (is_before, is_after))
            if beside >= _FEWEST_BESIDE and (is_before | is_after)[is_passed].all():
                return True
        return False

    parts = []
    for phrase in phrases:
        own = in_frame(phrase.boxes, horizontal)
        gaps = (own[1:, 0] - own[:-1, 2]) / phrase.em
        wide = np.flatnonzero((gaps > np.median(np.append(gaps, 0)) + _WIDER) & (phrase.horizontal == horizontal))
        ends = [
            at + 1
            for at in wide
            if is_corridor(own[at + 1, 0] - _WIDER * 0.8 * phrase.em, own[at + 1, 1::2].mean(), phrase.em)
        ]
        parts += [phrase.take(rows) for rows in np.split(np.arange(len(own)), ends)] if ends else [phrase]
    return parts
