"""Which model reads a page of handwriting. Of so unclear a hand, legibility tells little."""

import numpy as np

from wenyuan.layout.segmentation import Segmentation
from wenyuan.models.reading import Model
from wenyuan.reading.direction import gains_after
from wenyuan.reading.orientation import sample_glyphs
from wenyuan.reading.pages import Classified, PageInks

_COMPARED_GLYPHS = 32
# Each model reads between so many glyphs, and its reading is compared with so many jumbles of itself.
_FEWEST_GLYPHS = 8
_FLUENT_GLYPHS = 200
_JUMBLES = 8


def agreeing_model(segmentation: Segmentation, models: Model) -> Model:
    """The one that reads most glyphs as the second reader does."""
    rows = np.flatnonzero(segmentation.detected.glyphs.given == 0)
    if segmentation.second is None or not len(rows):
        return models
    rows = rows[:: -(-len(rows) // _COMPARED_GLYPHS)]
    glyphs = sample_glyphs(segmentation.ink.darkness, segmentation.in_ink(segmentation.detected.glyphs.boxes[rows]))
    theirs = segmentation.second.points[rows, :1]

    def agreement(model: Model) -> float:
        recognizer = model.drafting.recognizer
        scores = recognizer.score(recognizer.embed_glyphs(glyphs))
        return float((np.exp(scores.log_probs / 4) * (model.drafting.points[scores.classes] == theirs)).sum())

    return max(models.members, key=agreement)


def fluent_model(page: PageInks[Classified]) -> Model:
    """Without a second reader: the one that finds most words in the first lines."""
    models = page.request.model
    if models.load_alternatives is None:
        return page.model
    assert page.main
    segmentation, candidates = page.main
    assert segmentation.order is not None
    found = segmentation.detected.glyphs
    rows = segmentation.order.lines.detection
    rows = rows[found.are_characters[rows]][:_FLUENT_GLYPHS]
    if len(rows) < _FEWEST_GLYPHS:
        return page.model

    def read_by(model: Model) -> np.ndarray:
        if model is page.model:
            return candidates.scores.classes[rows, 0]
        recognizer = model.drafting.recognizer
        return recognizer.score(recognizer.embed_glyphs(candidates.glyphs.glyphs.take(rows).glyphs()), 1).classes[:, 0]

    def fluency(model: Model) -> float:
        reader = model.drafting
        classes = read_by(model)
        # Each language finds some words in any jumble, and the larger it is the more.
        jumbled = np.random.default_rng(0).permutation(np.tile(classes, _JUMBLES))
        return float(gains_after(classes, reader).sum() - gains_after(jumbled, reader).sum() / _JUMBLES)

    # The page keeps its model against a lead that chance could give.
    by_chance = len(rows) ** 0.5
    return max(models.members, key=lambda model: fluency(model) + by_chance * (model is page.model))
