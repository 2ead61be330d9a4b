"""A first look at a few of a page's glyphs: which way up it is, and which model suits it."""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.cutting import cut_glyph
from wenyuan.language.variants import is_simplified, is_traditional
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import shipped_detector
from wenyuan.layout.straighten import Survey, survey
from wenyuan.models import Model
from wenyuan.scans.ink import above, ghost_level

_SAMPLE = 32
# Glyphs that are this legible on average are upright, and no other way is tried.
_LEGIBLE = 0.62
# A glyph that is less legible than this does more harm than good.
_ILLEGIBLE = 0.25
# The dots of a halftone pass for glyphs with the detector, but fewer than this share do with the recognizer.
_LEAST_WRITING = 0.15
# Another way must be this many times as legible. A few glyphs can look right by chance, so they need a lead too.
_BENEFIT_OF_DOUBT, _LEAD = 1.25, 1.0
# Old books have a few of the forms that became simplified ones, among many more that did not.
_FEWEST_SIMPLIFIED = 2


class Impression(NamedTuple):
    model: Model
    # Anticlockwise. None for a halftone, and for a leaf's other side showing through, which reads best in a mirror.
    quarter_turns: int | None


class _Glance(NamedTuple):
    legibility: float  # about the share of the glyphs that are clearly some character
    is_simplified: bool
    writing: float  # the share that are more like a character than like a dot or dirt


def first_impression(page: Survey, model: Model, forced_turns: int | None = None) -> Impression:
    surest, size = page.glyphs.boxes[: max(_SAMPLE, len(page.glyphs.boxes) // 2)], page.size
    sample = surest[np.unique(np.linspace(0, len(surest) - 1, _SAMPLE).astype(int))]
    glyphs = [cut_glyph(page.darkness, box, size) for box in sample]

    def to_beat(glance: _Glance) -> float:
        return _BENEFIT_OF_DOUBT * glance.legibility + _LEAD / len(glyphs)

    turns = forced_turns or 0
    glance = _glance([np.rot90(glyph, turns) for glyph in glyphs], model)
    if glance.writing < _LEAST_WRITING:
        return Impression(model, None)
    if glance.legibility < _LEGIBLE and forced_turns is None:
        others = {each: _glance([np.rot90(glyph, each) for glyph in glyphs], model) for each in (1, 2, 3)}
        best = max(others, key=lambda each: others[each].legibility)
        if _glance([glyph[:, ::-1] for glyph in glyphs], model).legibility > max(to_beat(glance), others[best][0]):
            return Impression(model, None)
        if others[best].legibility > to_beat(glance):
            turns, glance = best, others[best]
    if model.alternative is None or (glance.legibility > _LEGIBLE and not glance.is_simplified):
        return Impression(model, turns)
    rival = _glance([np.rot90(glyph, turns) for glyph in glyphs], model.alternative)
    suits = rival.legibility > to_beat(glance) or (glance.is_simplified and to_beat(rival) > glance.legibility)
    if not suits:
        return Impression(model, turns)
    return Impression(model.alternative, turns if rival.writing >= _LEAST_WRITING else None)


def without_ghosts(page: Survey, model: Model, turns: int) -> Survey:
    """The page without its paler marks, if it has many and reads better so: show-through, or a grey watermark.

    Faint writing is as pale, but reads worse without itself.
    """
    left, top = np.percentile(page.glyphs.boxes[:, :2], 3, axis=0).clip(0).astype(int)
    right, bottom = np.percentile(page.glyphs.boxes[:, 2:], 97, axis=0).astype(int)
    text = page.darkness[top:bottom, left:right]
    level = ghost_level(text, page.size) if text.size else None
    again = survey(above(page.darkness, level), shipped_detector(), page.size) if level else None
    if again is None:
        return page
    reads_better = _legible_glyphs(again, model, turns) > _legible_glyphs(page, model, turns)
    if reads_better or _lost_only_mirror_images(page, again, model, turns):
        return again._replace(to_scan=page.to_scan @ again.to_scan)
    return page


def _lost_only_mirror_images(page: Survey, again: Survey, model: Model, turns: int) -> bool:
    """Whether the glyphs that a second survey of the page no longer finds read better in a mirror."""
    kept = geometry.mapped(again.glyphs.boxes, again.to_scan)
    lost = page.glyphs.boxes[~geometry.shared_area(page.glyphs.boxes[:, None], kept[None]).any(1)]
    glyphs = [np.rot90(cut_glyph(page.darkness, box, page.size), turns) for box in lost[:_SAMPLE]]
    mirrored = [glyph[:, ::-1] for glyph in glyphs]
    return len(glyphs) > 0 and _glance(mirrored, model).legibility > _glance(glyphs, model).legibility


def _legible_glyphs(page: Survey, model: Model, turns: int) -> float:
    """About how many of a page's glyphs are clearly some character, less a share for the others."""
    boxes, size = page.glyphs.boxes, page.size
    sample = boxes[np.unique(np.linspace(0, len(boxes) - 1, 3 * _SAMPLE).astype(int))]
    glyphs = [np.rot90(cut_glyph(page.darkness, box, size), turns) for box in sample]
    return len(boxes) * (_glance(glyphs, model).legibility - _ILLEGIBLE)


def _glance(glyphs: list[np.ndarray], model: Model) -> _Glance:
    recognizer = model.drafting.recognizer
    points = recognizer.points([np.ascontiguousarray(glyph) for glyph in glyphs])
    scores = recognizer.score(points, quick=True)
    clear = np.exp(scores.log_probs[:, 0]) * scores.clarity.clip(0, 1)
    read = [recognizer.characters[label] for label in scores.classes[:, 0]]
    # To a model of old books simplified forms are rare, and a quick score would take 纽约 for 紐約.
    forms = [recognizer.characters[label] for label in recognizer.score(points).classes[:, 0]]
    simplified, traditional = sum(map(is_simplified, forms)), sum(map(is_traditional, forms))
    writing = (1 - np.exp(scores.log_dirt)) * [character.isalnum() for character in read]
    return _Glance(float(clear.mean()), simplified >= max(_FEWEST_SIMPLIFIED, traditional), float(writing.mean()))
