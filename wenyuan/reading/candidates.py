"""The boxes of a page that may be glyphs, and what the recognizer makes of each."""

import numpy as np

from wenyuan.glyphs.cutting import cut_glyph
from wenyuan.glyphs.normalization import Warp, fit_warp
from wenyuan.glyphs.recognizer import Recognizer, Scores
from wenyuan.layout.straighten import Upright
from wenyuan.reading.stops import with_stops


class Candidates:
    """The detections come first, in their own order. Other ways to cut them follow."""

    def __init__(self, page: Upright, size: float, recognizer: Recognizer) -> None:
        self.page, self.size, self.recognizer = page, size, recognizer
        self.boxes = np.empty((0, 4))
        self.glyphs: list[np.ndarray] = []
        self.warps: list[Warp] = []
        self._embeddings: list[np.ndarray] = []
        self._scores: list[Scores] = []

    def cut(self, boxes: np.ndarray) -> tuple[list[np.ndarray], list[Warp]]:
        """Add boxes [N, 4]. Returns their glyphs and warps, whose features `classify` is then to be given."""
        darkness, side = self.page.survey.darkness, self.recognizer.cut_side
        glyphs = [cut_glyph(darkness, box, self.size, self.page.to_survey, side) for box in boxes]
        warps = [fit_warp(glyph, self.recognizer.normalization) for glyph in glyphs]
        self.boxes = np.r_[self.boxes, boxes]
        self.glyphs += glyphs
        self.warps += warps
        return glyphs, warps

    def classify(self, features: np.ndarray, is_stop: np.ndarray | None = None) -> None:
        """`is_stop` marks those that the detector takes for punctuation."""
        embeddings = self.recognizer.embed(features)
        scores = self.recognizer.score(embeddings, quick=True)
        self._embeddings.append(embeddings)
        self._scores.append(scores if is_stop is None else with_stops(scores, embeddings, is_stop, self.recognizer))

    @property
    def embeddings(self) -> np.ndarray:
        return np.concatenate(self._embeddings)

    @property
    def scores(self) -> Scores:
        return Scores(*map(np.concatenate, zip(*self._scores, strict=True)))
