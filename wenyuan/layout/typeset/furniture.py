"""What stands on a page and is not its text: running heads and page numbers."""

import re
from itertools import product
from typing import NamedTuple

import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout.frames import in_frame
from wenyuan.layout.typeset.graphics import Graphics
from wenyuan.layout.typeset.outputs import CIRCLED, HAN
from wenyuan.layout.typeset.phrases import Phrase
from wenyuan.layout.typeset.rows import RowBlock, clusters, enclosing, rows_of

# Furniture lies within this share of the page from an edge, and is no larger than this beside the text.
_OUTER_SHARE = 0.2
_LARGEST = 1.12
# It is small, and then tiny, under these shares of the text's size. It is no thicker than so many ems.
_SMALL = 0.92
_TINY = 0.84
_THICKEST = 2.2
# It is set off by this many ems more than the lines are apart.
_SET_OFF = 0.4
# A stray mark has no more glyphs than this, and is read less surely than this.
_FEW_GLYPHS = 5
_STRAY_SCORE = 0.75
_PAGE_NUMBER = re.compile(rf"\W*(\d{{1,4}}|[ivxIVX]{{1,5}})\W*|{HAN} ?\d{{1,4}} ?{HAN}")
# Sentences, notes and the numbered headings of the text.
_OF_THE_TEXT = re.compile(f"[。，；：]|^({HAN}+、|[（{CIRCLED}])")
# A heading may begin with a small number too.
_NUMBERED = re.compile(r"^\W*\d{2,4}\W* |[^\d.]\d{1,4}\W*$")
# In ems: the heads of facing pages are further apart than this.
_HEADS_APART = 8
# A phrase of so many signs is a line of the text if it is this share of the longest of those.
_LONG_PHRASE = 15
_FULL_LINE = 0.85


class Body(NamedTuple):
    """What is usual in a page's text."""

    horizontal: bool
    em: float
    leading: float  # the blank between its lines


class _Band(NamedTuple):
    """The outermost phrases at one of the page's edges."""

    phrases: list[Phrase]
    others: list[Phrase]
    is_level: bool  # at the head or the foot
    is_far: bool  # at the foot or the right
    gap: float  # from all else
    is_ruled: bool  # in that gap


def without_furniture(
    phrases: list[Phrase], tables: list[np.ndarray], graphics: Graphics, shape: tuple[int, ...], body: Body
) -> tuple[list[Phrase], list[RowBlock]]:
    """The phrases of the text, and the running heads and page numbers at the page's four edges."""
    furniture = list[RowBlock]()
    # A stain may lie further out than a page number, so each edge is looked at twice.
    for is_level, is_far in 2 * list(product((True, False), (False, True))):
        rules = graphics.level_rules if is_level else graphics.upright_rules
        band = _band(phrases, tables, rules, shape[0 if is_level else 1], is_level, is_far)
        if band and _is_stray(band, body):
            furniture.append(RowBlock("margin", rows_of(band.phrases)))
            phrases = band.others
        elif band and _is_furniture(band, body):
            furniture += _as_blocks(band.phrases)
            phrases = band.others
    return phrases, furniture


def _band(
    phrases: list[Phrase], tables: list[np.ndarray], rules: np.ndarray, length: int, is_level: bool, is_far: bool
) -> _Band | None:
    """None if it is too far in, or is all that there is, or holds a table."""

    def from_edge(boxes: np.ndarray) -> np.ndarray:
        spans = boxes.reshape(-1, 4)[:, int(is_level) :: 2]
        return length - spans[:, ::-1] if is_far else spans

    spans = from_edge(np.array([*(phrase.box for phrase in phrases), *tables]))
    is_outer = spans[:, 0] < spans[:, 1].min(initial=np.inf)
    if is_outer.all() or is_outer[len(phrases) :].any() or spans[is_outer, 1].max() > _OUTER_SHARE * length:
        return None
    end = spans[is_outer, 1].max()
    following = np.where(is_outer, np.inf, spans[:, 0]).argmin()
    places = from_edge(rules).mean(1)
    is_ruled = following < len(phrases) and ((places > end) & (places < spans[following, 0])).any()
    own, others = ([phrases[row] for row in np.flatnonzero(each[: len(phrases)])] for each in (is_outer, ~is_outer))
    return _Band(own, others, is_level, is_far, spans[following, 0] - end, bool(is_ruled))


def _is_stray(band: _Band, body: Body) -> bool:
    """Whether it is a stamp, a stain or the paper's edge."""
    scores = np.concatenate([phrase.scores for phrase in band.phrases])
    is_short = max(len(phrase.scores) for phrase in band.phrases) <= _FEW_GLYPHS
    has_number = any(map(_is_number, band.phrases))
    return is_short and not has_number and scores.mean() < _STRAY_SCORE and band.gap > -body.em / 2


def _is_number(phrase: Phrase) -> bool:
    return _PAGE_NUMBER.fullmatch(phrase.text) is not None


def _is_furniture(band: _Band, body: Body) -> bool:
    is_along_text = band.is_level == body.horizontal
    spare = (band.gap - (body.leading if is_along_text else 0)) / body.em
    numbers = list(filter(_is_number, band.phrases))
    words = [phrase for phrase in band.phrases if not _is_number(phrase)]
    is_scrap = all(len(phrase.scores) <= _FEW_GLYPHS for phrase in words)
    if len(numbers) > 2 or any(len(each.scores) > 1 and each.horizontal != band.is_level for each in words):
        return False
    if numbers and is_scrap and not any(_continues_text(number, band.others, body) for number in numbers):
        return band.gap > 0
    if not words:
        return spare > _SET_OFF
    full_line = _FULL_LINE * max((len(phrase.scores) for phrase in band.others), default=0)
    if is_along_text and max(len(phrase.scores) for phrase in words) > max(_LONG_PHRASE, full_line):
        return False

    text = " ".join(row.text for row in rows_of(words))
    size = float(np.median([phrase.em for phrase in words])) / body.em
    thickness = geometry.sides(enclosing([phrase.box for phrase in band.phrases])[None])[0, int(band.is_level)]
    if band.gap < 0 or _OF_THE_TEXT.search(text) or size > _LARGEST or thickness > _THICKEST * body.em:
        return False
    is_numbered = any(len(each.text) > 1 for each in numbers) or _NUMBERED.search(text) is not None
    is_apart = spare > (_SET_OFF if is_numbered or not is_along_text or size < _TINY else 2 * _SET_OFF)
    is_unlike_text = is_numbered or not is_along_text or size < _SMALL
    if band.is_level and band.is_far and is_along_text:
        # A footnote is small and set off too, but stands under a rule.
        return is_apart and (is_numbered or (size < _TINY and not band.is_ruled))
    # The rule under a table's header is no sign of a running head. In columns, a head may stand as near as any line.
    return (is_apart and is_unlike_text) or (band.is_ruled and len(words) <= 2) or (size < _TINY and not band.is_level)


def _continues_text(number: Phrase, others: list[Phrase], body: Body) -> bool:
    """Whether a number ends a paragraph or a column of numbers."""
    box = in_frame(number.box[None], body.horizontal)[0]
    near = [each for each in others if geometry.distance(each.box, number.box) < body.leading + _SET_OFF * body.em]
    starts = in_frame(np.array([each.box for each in near]).reshape(-1, 4), body.horizontal)[:, 0]
    is_bare = number.text[-1] not in "·-—"
    return any(each.text[-1].isdigit() for each in near) or (
        is_bare and bool((np.abs(starts - box[0]) < body.em / 3).any())
    )


def _as_blocks(band: list[Phrase]) -> list[RowBlock]:
    numbers = [phrase for phrase in band if _is_number(phrase)]
    words = [phrase for phrase in band if not _is_number(phrase)]
    blocks = [RowBlock("running head", rows_of(head)) for head in clusters(words, _HEADS_APART)]
    blocks += [RowBlock("page number", rows_of([number])) for number in numbers]
    return sorted(blocks, key=lambda block: block.box[:2].sum())
