"""From the classified glyphs of one ink to those that are read, in their order."""

from typing import NamedTuple

import numpy as np

from wenyuan.layout.detector import Detections
from wenyuan.layout.lines import Lines
from wenyuan.layout.segmentation import Segmentation
from wenyuan.models import Model
from wenyuan.reading import joining, lattice
from wenyuan.reading.candidates import Candidates, with_more
from wenyuan.reading.direction import headings_reversed, order_lines
from wenyuan.reading.pages import Classified
from wenyuan.reading.second_cut import steadied
from wenyuan.records import Direction


class DecodedInk(NamedTuple):
    segmentation: Segmentation
    detections: Detections  # the detector's, then the pairs that were tried as one glyph
    candidates: Candidates
    direction: Direction
    chosen: np.ndarray  # [M]: the candidates that are read, in order
    embeddings: np.ndarray  # [M, D]
    lines: Lines  # where each of those stands
    is_read: np.ndarray  # [N]: whether each detection's ink was read
    order_doubts: np.ndarray  # [M]: the probability that each is out of its order


def decode_ink(ink: Classified, model: Model, forced: Direction | None) -> DecodedInk:
    segmentation, candidates = ink
    detections = segmentation.detected.glyphs

    pairs = joining.propose_pairs(detections, segmentation.size)
    candidates = with_more(candidates, pairs.boxes, segmentation, model.recognizer)
    detections = joining.with_pairs(detections, pairs, candidates.scores)

    order = order_lines(segmentation.detected._replace(glyphs=detections), candidates.scores, model, forced)

    recuts = lattice.propose_recuts(order.lines, detections, candidates.scores)
    candidates = with_more(candidates, recuts.boxes, segmentation, model.recognizer)
    choice = lattice.choose_cuts(order.lines, detections, recuts, candidates.scores, model)

    lines = order.lines.take(choice.places)
    classes = candidates.scores.classes[choice.candidates, 0]
    chosen = choice.candidates[headings_reversed(lines, order.direction, classes, model)]
    return DecodedInk(
        segmentation=segmentation,
        detections=detections,
        candidates=candidates,
        direction=order.direction,
        chosen=chosen,
        embeddings=steadied(candidates, chosen, segmentation, model.recognizer),
        lines=lines,
        is_read=choice.is_read,
        order_doubts=order.doubt[lines.detection],
    )
