"""Which way a page's lines run. The detector makes a guess, and the sense of the text checks it."""

import numpy as np

from wenyuan.language import ngrams
from wenyuan.layout.order import Order, find_lines, likelier_direction
from wenyuan.models import Model
from wenyuan.reading.layer import Layer
from wenyuan.records import Direction

# Columns that the detector is this sure of are not checked.
_SURE = 0.9
# The less likely way must read more fluently by this many nats.
_CLEARLY_BETTER = 3.0


def order_lines(layer: Layer, forced: Direction | None) -> tuple[Direction, Order]:
    """The layer's direction, and its lines in that direction."""
    direction, probability = likelier_direction(layer.detected.glyphs)
    order = find_lines(layer.detected, forced or direction)
    if forced or (direction == "vertical" and probability > _SURE):
        return forced or direction, order
    other: Direction = "horizontal" if direction == "vertical" else "vertical"
    rival, classes = find_lines(layer.detected, other), layer.candidates.scores.classes[:, 0]

    def fluency(order: Order) -> float:
        return sum(_fluency(classes[run.rows], layer.model) for line in order.lines for run in line.runs)

    return (other, rival) if fluency(rival) > fluency(order) + _CLEARLY_BETTER else (direction, order)


def reverse_headings(layer: Layer) -> None:
    """A heading over columns is read from the right, and a lone line from the left, unless it makes no sense so."""
    lines, choice = [line for line in layer.order.lines for _ in line.runs], layer.choice
    for number, line in enumerate(lines):
        if line.horizontal and (layer.direction == "vertical" or len(lines) == 1):
            places = np.flatnonzero(choice.runs == number)
            classes = layer.candidates.scores.classes[choice.candidates[places], 0]
            lead = _fluency(classes[::-1], layer.model) - _fluency(classes, layer.model)
            is_heading = layer.direction == "vertical" and line.region == "body"
            if lead > (-_CLEARLY_BETTER if is_heading else _CLEARLY_BETTER):
                choice.candidates[places] = choice.candidates[places[::-1]]


def _fluency(classes: np.ndarray, model: Model) -> float:
    """By how many nats, in all, each character of a text is made likelier by the one before it."""
    if model.language is None or len(classes) < 2:
        return 0.0
    return float(ngrams.association(model.language.tables, model.encoding[0][classes]).clip(-2, 3).sum())
