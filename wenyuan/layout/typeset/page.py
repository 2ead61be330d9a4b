"""Segmenting a typeset page: its lines are cut again by the line reader, and gathered into blocks."""

from collections.abc import Sequence

import cv2
import numpy as np

from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import SURE, Detected, Detections, shipped_detector
from wenyuan.layout.frames import in_frame
from wenyuan.layout.lines import Lines
from wenyuan.layout.order import Order
from wenyuan.layout.outputs import Role
from wenyuan.layout.segmentation import Ink, Segmentation, detect
from wenyuan.layout.tracks import find_tracks, seeds_of
from wenyuan.layout.typeset.arranging import arrange
from wenyuan.layout.typeset.given import given_phrases
from wenyuan.layout.typeset.graphics import find_graphics, long_rules
from wenyuan.layout.typeset.large import with_large_glyphs
from wenyuan.layout.typeset.outputs import HAN
from wenyuan.layout.typeset.phrases import Claims, Phrase, read_tracks, with_spaces, without_foreign
from wenyuan.layout.typeset.reader import shipped_line_reader
from wenyuan.layout.typeset.rows import RowBlock
from wenyuan.layout.typeset.ruby import without_ruby
from wenyuan.layout.typeset.strips import StripCutter
from wenyuan.layout.views import WORKING_SIZE, View, upright
from wenyuan.records.han import is_han
from wenyuan.records.own_text import UNTOLD, OwnText
from wenyuan.records.page import BLOCK_KINDS, NO_CELL, REGION_OF_KIND, REGIONS, Direction

_INKED = 60
# Columns are tried as typeset if this share of the detections are marks. They are so if this share reads as stops.
_TRIED_SHARE = 0.025
_TYPESET_SHARE = 0.04


def may_have_stops(glyphs: Detections) -> bool:
    sure = glyphs.sure
    return (sure.roles[:, Role.PUNCTUATION] > 0.5).sum() > _TRIED_SHARE * len(sure.scores)


def has_stops(typeset: Segmentation) -> bool:
    """Whether what the line reader found bears out that a page is punctuated."""
    glyphs = typeset.detected.glyphs
    is_stop = np.isin(glyphs.given, list(map(ord, "，。、；：")))
    return bool(glyphs.scores**3 @ is_stop > _TYPESET_SHARE * len(is_stop))


def segment_with_text(ink: Ink, view: View, text: OwnText, direction: Direction | None) -> Segmentation | None:
    """A page that draws its own text. Any other writing on it, as in a picture, is found and read."""
    bare = Claims(ink.darkness.shape)
    bare.add(geometry.mapped(text.boxes + text.ems[:, None] * (-0.2, -0.2, 0.2, 0.2), np.linalg.inv(ink.to_scan)))
    darkness, to_unturned = upright(ink.darkness, view)
    to_ink = affine.scaling(*[1 / view.scale / float(np.linalg.norm(ink.to_scan[:2, 0]))] * 2)
    rest, to_rest = affine.resized(upright(ink.darkness * (bare.mask == 0), view)[0], 1 / to_ink[0, 0])
    found = Segmentation(
        ink,
        Ink(darkness, ink.to_scan @ to_unturned),
        to_rest,
        detect(rest, shipped_detector()),
        np.empty((0, 4)),
        WORKING_SIZE,
        view,
    )
    return segment_typeset(found, direction, text)


def segment_typeset(
    found: Segmentation, direction: Direction | None, text: OwnText | None = None
) -> Segmentation | None:
    """The page again, from what the detector has `found` and from any `text` of its own. None if it has no line."""
    found, darkness = _whole_page(found)
    ink = (darkness > _INKED).view(np.uint8)
    claims = Claims(ink.shape)
    given = _given(found, text) if text else []
    for phrase in given:
        claims.add(phrase.boxes + 0.1 * phrase.em * np.array([-1, -1, 1, 1]))
    lengths = np.bincount(
        np.array([phrase.horizontal for phrase in given], int), [len(phrase.scores) for phrase in given], 2
    )
    direction = direction or ("horizontal" if lengths[1] >= lengths[0] else "vertical")
    horizontal = direction == "horizontal"

    seeds = with_large_glyphs(
        seeds_of(found.detected.glyphs), darkness, ink & ~claims.mask, found.size, shipped_detector()
    )
    # Where a rule crosses a line, it looks like a letter.
    seeded = Claims(ink.shape)
    seeded.add(seeds.boxes[(seeds.scores > SURE) & (geometry.sides(seeds.boxes).min(1) > found.size / 2)])
    crossing_rules = long_rules(ink & ~seeded.mask & ~claims.mask, found.size, not horizontal)
    claims.mask |= crossing_rules
    cutter = StripCutter(found.ink.darkness, found.to_ink, shipped_line_reader())
    read = without_ruby(read_tracks(find_tracks(seeds, horizontal), cutter, ink, claims))
    read, foreign = without_foreign(read)
    phrases = without_ruby(given) + read
    if not phrases:
        return None
    em = float(np.median(np.repeat([each.em for each in phrases], [len(each.scores) for each in phrases])))
    # A line may have claimed a rule that goes on from it, as if that were a leader.
    kept = Claims(ink.shape)
    kept.add(np.vstack([phrase.boxes for phrase in phrases]))
    rules = crossing_rules | long_rules(ink & ~kept.mask, em, horizontal)
    graphics = find_graphics(ink & (~cv2.dilate(claims.mask, None) | rules), em)
    glyphs, lines = _as_arrays(arrange(phrases, graphics, ink.shape, horizontal))
    if not len(lines.line):
        return None
    unread = np.vstack([foreign, graphics.unread])
    return found._replace(
        detected=Detected(glyphs, glyphs.take(np.arange(0)), np.zeros((0, 0), bool)),
        leftovers=unread,
        size=0.9 * em,
        order=Order(direction, lines, np.zeros(len(glyphs.scores))),
        missed=float(_are_among(unread, glyphs.boxes[lines.detection[lines.region == 0]], em).sum()),
    )


def _whole_page(found: Segmentation) -> tuple[Segmentation, np.ndarray]:
    """The same with working pixels that count from the page's corner, and the darkness in those."""
    height, width = found.ink.darkness.shape
    left, top, right, bottom = geometry.mapped(np.array([[0, 0, width, height]]), np.linalg.inv(found.to_ink))[0]
    to_ink = found.to_ink @ affine.shift(left, top)
    reduced, back = affine.resized(found.ink.darkness, min(1.0, 1.3 / float(np.linalg.norm(to_ink[:2, 0]))))
    size = max(1, round(right - left)), max(1, round(bottom - top))
    darkness = affine.warped(reduced, np.linalg.inv(to_ink) @ back, size, cv2.INTER_LINEAR)
    detected = found.detected._replace(glyphs=found.detected.glyphs.moved(affine.shift(-left, -top)))
    return found._replace(to_ink=to_ink, detected=detected), darkness


def _given(found: Segmentation, text: OwnText) -> list[Phrase]:
    to_working = np.linalg.inv(found.ink.to_scan @ found.to_ink)
    scale = float(np.linalg.norm(to_working[:2, 0]))
    return given_phrases(text.characters, geometry.mapped(text.boxes, to_working), scale * text.ems)


def _are_among(boxes: np.ndarray, text: np.ndarray, em: float) -> np.ndarray:
    """Which of the boxes [N, 4] lie within an em or two of the text [M, 4]."""
    return geometry.distance(boxes[:, None], text).min(1, initial=np.inf) < 1.5 * em


def _as_arrays(blocks: Sequence[RowBlock]) -> tuple[Detections, Lines]:
    """The glyphs of all blocks, surest first, and their order."""
    phrases = list[Phrase]()
    parts = list[Lines]()
    for number, block in enumerate(blocks):
        kind = BLOCK_KINDS.index(block.kind)
        region = REGIONS.index(REGION_OF_KIND[block.kind])
        for row in (row._replace(phrases=with_spaces(row.phrases)) for row in block.rows):
            spans = in_frame(np.array([phrase.box for phrase in row.phrases]), row.horizontal)
            head = in_frame(block.box[None], row.horizontal)[0, 0] if block.head is None else block.head
            starts = np.r_[spans[0, 0] if row.cell else head, np.minimum(spans[:-1, 2], spans[1:, 0])]
            run = np.repeat(np.arange(len(spans)), [len(phrase.scores) for phrase in row.phrases])
            each = np.ones(len(run), int)
            parts.append(
                Lines(
                    detection=each,
                    line=each,
                    run=run,
                    place=np.array(row.places, int)[run],
                    start=starts[run],
                    region=region * each,
                    horizontal=np.full(len(run), row.horizontal),
                    block=number * each,
                    kind=kind * each,
                    cell=np.tile(row.cell or NO_CELL, (len(run), 1)),
                )
            )
            phrases += row.phrases
    lines = Lines.joined(parts)
    given = np.array(
        [
            0 if each == (UNTOLD if phrase.is_given else HAN) else ord(each)
            for phrase in phrases
            for each in phrase.characters
        ],
        np.int32,
    )
    is_mark = np.array([not is_han(each) for phrase in phrases for each in phrase.characters], bool)
    roles = np.eye(len(Role))[np.where(is_mark, Role.PUNCTUATION, np.where(lines.region == 0, Role.BODY, Role.MARGIN))]
    scores = np.concatenate([np.empty(0), *(phrase.scores for phrase in phrases)])
    boxes = np.vstack([np.empty((0, 4)), *(phrase.boxes for phrase in phrases)])
    surest = np.argsort(-scores, kind="stable")
    glyphs = Detections(boxes, scores, roles, lines.horizontal.astype(float), given)
    return glyphs.take(surest), lines._replace(detection=np.argsort(surest))
