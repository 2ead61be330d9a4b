"""Putting the decoded inks of a page together as its draft, in the scan's own pixels."""

import numpy as np

from wenyuan.glyphs.cutting import pixel_sizes
from wenyuan.glyphs.features import STEPS, extract
from wenyuan.glyphs.normalization import Normalized
from wenyuan.glyphs.packing import pack
from wenyuan.glyphs.recognizer import Recognizer, quantize
from wenyuan.layout import boxes as geometry
from wenyuan.layout.outputs import Role
from wenyuan.reading import proportions
from wenyuan.reading.decoding import DecodedInk
from wenyuan.reading.lattice import glyph_log_odds, misfits
from wenyuan.reading.pages import PageInks
from wenyuan.records.drafts import LINE_ELEMENT_SCALE, Cuts, Draft, joined
from wenyuan.records.page import BLOCK_KINDS, REGIONS

# Finer steps than these would hold little but noise, which does not compress.
_LINE_ELEMENT_STEP = 16
_EMBEDDING_LEVELS = 15
_EXTENT_DECIMALS = 2
# A detected box may cut the tips of strokes off, so it is stored with this much more, in working pixels.
_STROKE_TIPS = 0.75 * np.array([-1, -1, 1, 1])
# A box that was not read is reported if it is writing with this probability.
_WORTH_REPORTING = 0.15
# A mark may stand this far from the middle of its place, in steps.
_OFF_CENTRE = 0.4
# A mark that lies this far inside a glyph's box is one of its strokes.
_OWN_STROKE = 0.85


def assemble(page: PageInks[DecodedInk], is_handwritten: bool) -> Draft:
    inks = [ink for ink in (page.main, page.red) if ink]
    written = [ink for ink in inks if len(ink.chosen)]

    def in_pixels(boxes: np.ndarray) -> np.ndarray:
        whole = np.hstack([np.floor(boxes[:, :2]), np.ceil(boxes[:, 2:])]).astype(int)
        return whole.clip([0, 0, 1, 1], [page.width - 1, page.height - 1, page.width, page.height])

    parts = list[Cuts]()
    for ink in written:
        cuts = _cuts(ink, page.recognizer, page.request.is_stored)
        if ink is page.red:
            first_line = parts[-1].line[-1] + 1 if parts else 0
            first_block = parts[-1].block[-1] + 1 if parts else 0
            cuts = cuts._replace(
                line=cuts.line + first_line,
                region=np.full_like(cuts.region, REGIONS.index("red")),
                block=np.full_like(cuts.block, first_block),
                kind=np.full_like(cuts.kind, BLOCK_KINDS.index("margin")),
                cell=np.full_like(cuts.cell, -1),
            )
        parts.append(cuts._replace(box=in_pixels(cuts.box)))
    marks = np.vstack([np.empty((0, 5)), *map(_marks, written)])
    unread_boxes = [np.empty((0, 4))]
    missed = 0.0
    for ink in inks:
        probabilities = _unread_probabilities(ink)
        unread_boxes.append(_unread_boxes(ink, probabilities))
        if ink is page.main:
            missed = _missed(ink, probabilities)
    return Draft(
        width=page.width,
        height=page.height,
        direction=written[0].direction if written else page.request.direction or "vertical",
        skew=written[0].segmentation.view.turn if written else 0.0,
        cuts=joined(parts),
        embedding_id=page.model.embedding_id(),
        unread=in_pixels(np.vstack(unread_boxes)),
        marks=np.column_stack([in_pixels(marks[:, :4]), marks[:, 4].astype(int)]),
        missed=missed,
        misplaced=float(page.main.order_doubts[page.main.lines.region == 0].sum()) if page.main else 0.0,
        is_handwritten=is_handwritten,
    )


def _cuts(ink: DecodedInk, recognizer: Recognizer, is_stored: bool) -> Cuts:
    glyphs = ink.candidates.glyphs.take(ink.chosen)
    packed, shades = pack(glyphs.glyphs)
    return Cuts(
        line=np.unique(ink.lines.line, return_inverse=True)[1],
        region=ink.lines.region,
        note=ink.lines.place,
        box=ink.segmentation.in_scan(ink.candidates.boxes[ink.chosen] + _STROKE_TIPS),
        gap=_gaps(ink),
        extent=_extents(ink, recognizer),
        line_elements=_line_elements(glyphs) if is_stored else np.empty((len(ink.chosen), 0), np.uint8),
        ink=packed,
        shades=shades,
        block=np.unique(ink.lines.block, return_inverse=True)[1],
        kind=ink.lines.kind,
        horizontal=ink.lines.horizontal,
        cell=ink.lines.cell,
        given=ink.given,
        given_probability=ink.given_probabilities.round(3).astype(np.float32),
        second_points=ink.second.points,
        second_probabilities=ink.second.probabilities,
        **quantize("embedding", ink.embeddings, _EMBEDDING_LEVELS),
    )


def _line_elements(glyphs: Normalized) -> np.ndarray:
    steps = np.round(np.arange(256) * STEPS["fuzzy"] * LINE_ELEMENT_SCALE / _LINE_ELEMENT_STEP)
    return np.minimum(255, _LINE_ELEMENT_STEP * steps).astype(np.uint8).take(extract(glyphs, "fuzzy"))


def _gaps(ink: DecodedInk) -> np.ndarray:
    """The blank places [N] before each glyph, counted in the usual steps of its line's body or notes."""
    lines = ink.lines
    size = ink.segmentation.size
    middles = np.where(lines.horizontal, *geometry.centres(ink.candidates.boxes[ink.chosen]).T)
    steps = np.abs(np.diff(middles, prepend=0))
    follows = np.diff(lines.run, prepend=-1) == 0
    is_sign = ink.detections.roles[lines.detection, Role.PUNCTUATION] > 0.5
    is_by_sign = is_sign | np.roll(is_sign, 1)
    in_note = lines.place != Role.BODY
    usual = np.empty(len(steps))
    for kind in (in_note, ~in_note):
        usual[kind] = np.median(np.append(steps[kind & follows & ~is_by_sign], size))
    # A run begins where something ends, half a glyph before the middle of its first.
    indents = (middles - lines.start - np.minimum(usual, size) / 2) / usual
    return np.where(follows, steps / usual - 1 - _OFF_CENTRE * is_by_sign, indents).round().clip(0).astype(int)


def _extents(ink: DecodedInk, recognizer: Recognizer) -> np.ndarray:
    size = ink.segmentation.size
    boxes = ink.candidates.boxes[ink.chosen]
    shapes = ink.candidates.glyphs.glyphs.shapes[ink.chosen]
    inked = shapes[:, ::-1] * pixel_sizes(boxes, size, recognizer.cut_side)[:, None]
    # The detector's box is loose around a small mark, and the ink falls short where a glyph is worn.
    extents = (inked + geometry.sides(boxes)) / 2 / size
    if len(recognizer.extents):
        usual = recognizer.extents[ink.candidates.scores.classes[ink.chosen, 0]]
        is_sure = (ink.candidates.scores.log_probs[ink.chosen, 0] > -0.4) & (ink.given == 0)
        extents = proportions.in_ems(extents, usual, is_sure, ink.lines.place != Role.BODY)
    return extents.round(_EXTENT_DECIMALS).astype(np.float32)


def _unread_probabilities(ink: DecodedInk) -> np.ndarray:
    """For each detection, the probability [N] that it is writing which was not read."""
    boxes = ink.detections.boxes
    log_odds = glyph_log_odds(ink.detections) - misfits(ink.candidates.scores)[: len(boxes)]
    probabilities = ~ink.is_read / (1 + np.exp(-log_odds))
    rows = np.flatnonzero(probabilities > _WORTH_REPORTING / 10)
    read_with_others = geometry.shared_area(boxes[rows, None], ink.candidates.boxes[ink.chosen]).sum(1)
    probabilities[rows] *= (1 - 2 * read_with_others / geometry.sides(boxes[rows]).prod(1)).clip(0)
    return probabilities


def _unread_boxes(ink: DecodedInk, probabilities: np.ndarray) -> np.ndarray:
    likely = ink.detections.boxes[probabilities > _WORTH_REPORTING]
    return ink.segmentation.in_scan(np.vstack([likely, ink.segmentation.leftovers]))


def _missed(ink: DecodedInk, probabilities: np.ndarray) -> float:
    """How many glyphs the body is expected to lack."""
    return float(probabilities @ ink.detections.roles[:, : Role.STRIP].sum(1)) + ink.segmentation.missed


def _marks(ink: DecodedInk) -> np.ndarray:
    """The reading marks [M, 5] that stand by a glyph: the box in the scan, then 0 for a circle or 1 for a dot."""
    marks = ink.segmentation.detected.marks
    glyphs = ink.detections.sure.boxes
    inside = geometry.shared_area(marks.boxes[:, None], glyphs[None]).max(1, initial=0)
    apart = np.abs(geometry.centres(marks.boxes)[:, None] - geometry.centres(glyphs))
    is_by_a_glyph = (np.maximum(apart[..., 0], apart[..., 1]) < 1.5 * ink.segmentation.size).any(1)
    marks = marks.take(is_by_a_glyph & (inside < _OWN_STROKE * geometry.sides(marks.boxes).prod(1)))
    return np.column_stack([ink.segmentation.in_scan(marks.boxes), marks.roles.argmax(1) - Role.CIRCLE])
