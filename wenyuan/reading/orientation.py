"""Which way up a page is, and which model suits it, from a sample of its glyphs."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.cutting import cut_glyphs
from wenyuan.layout import affine
from wenyuan.layout import boxes as geometry
from wenyuan.models.reading import Model
from wenyuan.reading.legibility import LEGIBLE, count_scripts, legibilities, legibility

# So many of a page's glyphs are read, from a copy in which they are at most this large.
_SAMPLE_GLYPHS = 32
_SAMPLE_SIZE = 72
# The dots of a halftone pass for glyphs with the detector, but fewer than this share do with the recognizer.
_LEAST_WRITING = 0.15
# Another way must be this many times as legible. A few glyphs can look right by chance, so they need a lead too.
_BENEFIT_OF_DOUBT = 1.25
_LEAD = 1.0


class Trial(NamedTuple):
    """A sample of glyphs, turned one way and read by one model."""

    model: Model
    quarter_turns: int  # anticlockwise
    glyphs: list[np.ndarray]  # as turned
    embeddings: np.ndarray
    legibility: float
    writing: float  # the share that are more like a character than like a dot or dirt

    @property
    def to_beat(self) -> float:
        """The legibility that another trial needs, to take the place of this one."""
        return _BENEFIT_OF_DOUBT * self.legibility + _LEAD / len(self.glyphs)

    def is_simplified(self) -> bool:
        model = self.model.drafting
        # To a model of old books simplified forms are rare, and a quick score would take 纽约 for 紐約.
        return count_scripts(model.characters[model.recognizer.score(self.embeddings, 1).classes[:, 0]]).is_simplified()


def sample_glyphs(darkness: np.ndarray, boxes: np.ndarray) -> list[np.ndarray]:
    """Some glyphs from the surer half of a page's boxes [N, 4], which come surest first."""
    surer = boxes[: max(_SAMPLE_GLYPHS, len(boxes) // 2)]
    sample = surer[np.unique(np.linspace(0, len(surer) - 1, _SAMPLE_GLYPHS).astype(int))]
    reduced, to_page = affine.resized(darkness, min(1.0, _SAMPLE_SIZE / geometry.usual_size(boxes)))
    sample = geometry.moved(sample, np.linalg.inv(to_page))
    return cut_glyphs(reduced, sample, geometry.usual_size(sample)).glyphs()


def best_trial(glyphs: list[np.ndarray], model: Model, forced_turns: int | None) -> Trial | None:
    """None for what is no writing: a halftone, or a leaf's other side showing through."""
    first = _tried(glyphs, model, forced_turns or 0)
    if first.writing < _LEAST_WRITING:
        return None
    is_settled = first.legibility >= LEGIBLE or forced_turns is not None
    trial = first if is_settled else _best_turn(first)
    if trial is None or model.load_alternatives is None:
        return trial
    trial = _better_model(glyphs, trial)
    return trial if trial.model is model or trial.writing >= _LEAST_WRITING else None


def _best_turn(unturned: Trial) -> Trial | None:
    """None if the glyphs read best in a mirror."""
    others = [_tried(unturned.glyphs, unturned.model, turns) for turns in (1, 2, 3)]
    turned = max(others, key=lambda trial: trial.legibility)
    mirrored = legibility(list(map(np.fliplr, unturned.glyphs)), unturned.model.drafting.recognizer)
    if mirrored > max(unturned.to_beat, turned.legibility):
        return None
    return turned if turned.legibility > unturned.to_beat else unturned


def _better_model(glyphs: list[np.ndarray], trial: Trial) -> Trial:
    """The best alternative has the benefit of the doubt for simplified script, and the first model for any other."""
    is_simplified = trial.is_simplified()
    if trial.legibility > LEGIBLE and not is_simplified:
        return trial
    rivals = (_tried(glyphs, alternative, trial.quarter_turns) for alternative in trial.model.alternatives)
    rival = reduce(lambda best, later: later if later.legibility > best.to_beat else best, rivals)
    favourite, other = (rival, trial) if is_simplified else (trial, rival)
    return other if other.legibility > favourite.to_beat else favourite


def _tried(glyphs: list[np.ndarray], model: Model, quarter_turns: int) -> Trial:
    recognizer = model.drafting.recognizer
    turned = [np.rot90(glyph, quarter_turns) for glyph in glyphs]
    embeddings = recognizer.embed_glyphs(turned)
    scores = recognizer.score(embeddings, quick=True)
    is_letter = [recognizer.characters[label].isalnum() for label in scores.classes[:, 0]]
    writing = (1 - np.exp(scores.log_dirt)) * is_letter
    return Trial(model, quarter_turns, turned, embeddings, float(legibilities(scores).mean()), float(writing.mean()))
