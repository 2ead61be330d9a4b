"""Which way a page's lines run. The detector makes a guess, and the language model checks it."""

import numpy as np

from wenyuan.glyphs.recognizer import Scores
from wenyuan.language import ngrams
from wenyuan.layout.direction import is_surely_vertical
from wenyuan.layout.lines import Lines
from wenyuan.layout.order import Order, find_lines
from wenyuan.layout.segmentation import Segmentation
from wenyuan.models.reading import Model
from wenyuan.records.page import Direction

# The less likely way must read more fluently by this many nats.
_CLEARLY_BETTER = 3.0
# Typeset lines are not checked if so many pairs of their glyphs are likelier together than apart.
_FEWEST_PAIRS = 20
# The other way must gain this many nats a pair.
_FLUENT = 0.15


def better_direction(segmentation: Segmentation, scores: Scores, model: Model) -> Direction | None:
    """The other direction than that in which a page was segmented, if it reads clearly better so."""
    detected = segmentation.detected
    order = segmentation.order
    if order is None:
        if is_surely_vertical(detected.glyphs):
            return None
        order = find_lines(detected, "vertical")
    gains = _gains_in_lines(order, segmentation, scores, model)
    if segmentation.order and len(gains) > _FEWEST_PAIRS and gains.mean() > 0:
        return None
    other: Direction = "horizontal" if order.direction == "vertical" else "vertical"
    as_other = detected.glyphs._replace(horizontal=np.full(len(detected.glyphs.scores), float(other == "horizontal")))
    rival = find_lines(detected._replace(glyphs=as_other) if segmentation.order else detected, other)
    rival_gains = _gains_in_lines(rival, segmentation, scores, model)
    is_better = rival_gains.sum() > max(gains.sum(), _FLUENT * len(rival_gains)) + _CLEARLY_BETTER
    return other if is_better else None


def _gains_in_lines(order: Order, segmentation: Segmentation, scores: Scores, model: Model) -> np.ndarray:
    """Of the Han glyphs in the lines that run in its direction. Headings across the columns speak for the other one."""
    lines = order.lines
    classes = scores.classes[lines.detection, 0]
    is_open = segmentation.detected.glyphs.given[lines.detection] == 0
    is_counted = (np.diff(lines.line if segmentation.order else lines.run) == 0) & is_open[1:] & is_open[:-1]
    # A table may repeat itself either way.
    is_counted &= np.diff(classes) != 0
    is_counted &= lines.horizontal[1:] == (order.direction == "horizontal")
    return gains_after(classes, model)[is_counted]


def headings_reversed(
    lines: Lines, direction: Direction, classes: np.ndarray, is_given: np.ndarray, model: Model
) -> np.ndarray:
    """The order [N] in which to read glyphs of these classes [N].

    A heading over columns is read from the right, and a lone line from the left, unless it makes no sense so. With
    signs in it, a heading is more likely modern, and a lone line surely is.
    """
    order = np.arange(len(classes))
    if direction == "horizontal" and (model.is_punctuated or is_given.any() or len(np.unique(lines.line)) > 1):
        return order
    for line in np.unique(lines.line[lines.horizontal]):
        places = np.flatnonzero(lines.line == line)
        read = classes[places[~is_given[places]]]
        lead = gains_after(read[::-1], model).sum() - gains_after(read, model).sum()
        is_old_heading = direction == "vertical" and lines.region[places[0]] == 0 and not is_given[places].any()
        if lead > (-_CLEARLY_BETTER if is_old_heading else _CLEARLY_BETTER):
            order[places] = places[::-1]
    return order


def gains_after(classes: np.ndarray, model: Model) -> np.ndarray:
    """By how many nats each character but the first is made likelier by the one before it."""
    if model.language is None or len(classes) < 2:
        return np.zeros(len(classes[1:]))
    return ngrams.association(model.language.tables, model.encoding.tokens[classes]).clip(-2, 3)
