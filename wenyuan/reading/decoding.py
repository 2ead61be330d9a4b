"""From the classified glyphs of one ink to those that are read, in their order."""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.recognizer import Recognizer
from wenyuan.layout import groups
from wenyuan.layout.detector import Detections
from wenyuan.layout.direction import likelier_direction
from wenyuan.layout.lines import Lines
from wenyuan.layout.order import find_lines
from wenyuan.layout.segmentation import Segmentation
from wenyuan.models.reading import Model
from wenyuan.reading import joining, lattice, parting
from wenyuan.reading.candidates import Candidates, with_more
from wenyuan.reading.continuity import order_doubts
from wenyuan.reading.direction import headings_reversed
from wenyuan.reading.numerals import with_circles, with_page_numbers
from wenyuan.reading.pages import Classified
from wenyuan.reading.second_cut import steadied
from wenyuan.records.drafts import SecondReadings
from wenyuan.records.page import Direction


class DecodedInk(NamedTuple):
    segmentation: Segmentation
    detections: Detections  # the detector's, then the pairs and halves that were tried
    candidates: Candidates
    direction: Direction
    chosen: np.ndarray  # [M]: the candidates that are read, in order
    embeddings: np.ndarray  # [M, D]
    given: np.ndarray  # [M]: the code point of each that needs no recognizer; else 0
    given_probabilities: np.ndarray
    lines: Lines  # where each of those stands
    is_read: np.ndarray  # [N]: whether each detection's ink was read
    order_doubts: np.ndarray  # [M]: the probability that each is out of its order
    second: SecondReadings  # [M]


def decode_ink(ink: Classified, model: Model, forced: Direction | None) -> DecodedInk:
    segmentation, candidates = ink
    detections = segmentation.detected.glyphs
    order = segmentation.order
    if order is None:
        detections, candidates = _joined_and_parted(ink, model.recognizer)
        order = find_lines(segmentation.detected._replace(glyphs=detections), forced or likelier_direction(detections))

    # What is given, and what a second reader has cut, is not cut again.
    is_fixed = (detections.given > 0) | (segmentation.second is not None)
    is_settled = is_fixed[order.lines.detection]
    open_lines = _without_given(order.lines, is_settled)
    recuts = lattice.propose_recuts(open_lines, detections, candidates.scores)
    candidates = with_more(candidates, recuts.boxes, segmentation, model.recognizer)
    choice = lattice.choose_cuts(open_lines, detections, recuts, candidates.scores, model)
    places, chosen = _with_given(choice, order.lines, is_settled)

    lines = order.lines.take(places)
    is_given = detections.given[lines.detection] > 0
    turned = headings_reversed(lines, order.direction, candidates.scores.classes[chosen, 0], is_given, model)
    chosen = chosen[turned]
    is_given = is_given[turned]
    classes = candidates.scores.classes[chosen, 0]
    given = np.zeros(len(chosen), np.int32)
    probabilities = np.zeros(len(chosen))
    given[is_given] = detections.given[chosen[is_given]]
    probabilities[is_given] = detections.scores[chosen[is_given]]
    embeddings = candidates.embeddings[chosen]
    embeddings[~is_given] = steadied(candidates, chosen[~is_given], segmentation, model.recognizer)
    return DecodedInk(
        segmentation=segmentation,
        detections=detections,
        candidates=candidates,
        direction=order.direction,
        chosen=chosen,
        embeddings=embeddings,
        # A PDF's own text is certain, and says itself which it is.
        given=np.where(probabilities == 1, given, with_circles(given, model.characters[classes])),
        given_probabilities=probabilities,
        lines=with_page_numbers(lines, model.characters[classes], is_given),
        is_read=choice.is_read | is_fixed,
        second=segmentation.second.take(chosen) if segmentation.second else SecondReadings.none(len(chosen)),
        order_doubts=order_doubts(lines, classes, is_given, model)
        if segmentation.order
        else order.doubt[lines.detection],
    )


def _joined_and_parted(ink: Classified, recognizer: Recognizer) -> tuple[Detections, Candidates]:
    """Settle which boxes are one glyph and which two abreast, since the columns and their notes are found from them."""
    segmentation, candidates = ink
    detections = segmentation.detected.glyphs
    pairs = joining.propose_pairs(detections, segmentation.size)
    candidates = with_more(candidates, pairs.boxes, segmentation, recognizer)
    detections = joining.with_pairs(detections, pairs, candidates.scores)
    wholes = parting.propose_wholes(detections, candidates.scores, segmentation.size)
    halves = parting.halved(detections.boxes[wholes], segmentation)
    candidates = with_more(candidates, halves, segmentation, recognizer)
    return parting.with_halves(detections, wholes, halves, candidates.scores), candidates


def _without_given(lines: Lines, is_given: np.ndarray) -> Lines:
    """What is given is read as it is, and parts the glyphs on either side of it."""
    kept = lines.take(~is_given)
    return kept._replace(run=groups.numbered(kept.run, is_given.cumsum()[~is_given]))


def _with_given(choice: lattice.Choice, lines: Lines, is_given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places in the lines of all that is read, and its candidates."""
    places = np.concatenate([np.flatnonzero(~is_given)[choice.places], np.flatnonzero(is_given)])
    chosen = np.concatenate([choice.candidates, lines.detection[is_given]])
    in_order = np.argsort(places, kind="stable")
    return places[in_order], chosen[in_order]
