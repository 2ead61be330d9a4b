"""Which way a page's lines run. The detector makes a guess, and the language model checks it."""

import numpy as np

from wenyuan.glyphs.recognizer import Scores
from wenyuan.language import ngrams
from wenyuan.layout.detector import Detected
from wenyuan.layout.lines import Lines
from wenyuan.layout.order import Order, find_lines, likelier_direction
from wenyuan.models import Model
from wenyuan.records import Direction

# Columns that the detector is this sure of are not checked.
_SURE = 0.9
# The less likely way must read more fluently by this many nats.
_CLEARLY_BETTER = 3.0


def order_lines(detected: Detected, scores: Scores, model: Model, forced: Direction | None) -> Order:
    """The lines in the given direction, or in the likelier one."""
    direction, probability = likelier_direction(detected.glyphs)
    order = find_lines(detected, forced or direction)
    if forced or (direction == "vertical" and probability > _SURE):
        return order
    rival = find_lines(detected, "horizontal" if direction == "vertical" else "vertical")

    def fluency(order: Order) -> float:
        """Of the lines that run in its direction. Headings across the columns speak for the other one."""
        lines = order.lines
        gains = _gains(scores.classes[lines.detection, 0], model)
        is_counted = (np.diff(lines.run) == 0) & (lines.horizontal[1:] == (order.direction == "horizontal"))
        return float(gains[is_counted].sum())

    return rival if fluency(rival) > fluency(order) + _CLEARLY_BETTER else order


def headings_reversed(lines: Lines, direction: Direction, classes: np.ndarray, model: Model) -> np.ndarray:
    """The order [N] in which to read glyphs of these classes [N].

    A heading over columns is read from the right, and a lone line from the left, unless it makes no sense so.
    """
    order = np.arange(len(classes))
    if direction == "horizontal" and len(np.unique(lines.run)) > 1:
        return order
    for run in np.unique(lines.run[lines.horizontal]):
        places = np.flatnonzero(lines.run == run)
        lead = _gains(classes[places[::-1]], model).sum() - _gains(classes[places], model).sum()
        is_heading = direction == "vertical" and lines.region[places[0]] == 0
        if lead > (-_CLEARLY_BETTER if is_heading else _CLEARLY_BETTER):
            order[places] = places[::-1]
    return order


def _gains(classes: np.ndarray, model: Model) -> np.ndarray:
    """By how many nats each character but the first is made likelier by the one before it."""
    if model.language is None or len(classes) < 2:
        return np.zeros(len(classes[1:]))
    return ngrams.association(model.language.tables, model.encoding.tokens[classes]).clip(-2, 3)
