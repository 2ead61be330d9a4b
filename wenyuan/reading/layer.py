"""One ink of a page on its way from the detector to the rows of a draft."""

from dataclasses import dataclass, field

import numpy as np

from wenyuan.drafts import REGIONS, Cuts
from wenyuan.glyphs.features import extract
from wenyuan.glyphs.ink import pack, pack_shades
from wenyuan.glyphs.recognizer import quantize
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detected
from wenyuan.layout.order import Order, Run
from wenyuan.layout.outputs import Role
from wenyuan.layout.straighten import Upright
from wenyuan.models import Model
from wenyuan.reading import proportions
from wenyuan.reading.candidates import Candidates
from wenyuan.reading.choose import Choice, Recuts, glyph_log_odds, misfits
from wenyuan.records import Direction

# Line elements are stored in a byte each, in units of one over this.
LINE_ELEMENT_SCALE = 400
# Finer steps than these would hold little but noise, which does not compress.
_LINE_ELEMENT_STEP, _EMBEDDING_LEVELS, _EXTENT_DECIMALS = 16, 15, 2
# A detected box may cut the tips of strokes off, so it is stored with this much more, in working pixels.
_STROKE_TIPS = np.array([-0.5, -0.5, 0.5, 0.5])
# A box that was not read is reported if it is writing with this probability.
_WORTH_REPORTING = 0.15
# A mark that lies this far inside a glyph's box is one of its strokes.
_OWN_STROKE = 0.85


@dataclass
class Layer:
    """Each stage fills in the next field."""

    page: Upright
    model: Model
    red: bool
    detected: Detected = field(init=False)
    leftovers: np.ndarray = field(init=False)
    candidates: Candidates = field(init=False)
    direction: Direction = field(init=False)
    order: Order = field(init=False)
    recuts: Recuts = field(init=False)
    choice: Choice = field(init=False)

    @property
    def runs(self) -> list[Run]:
        return [run for line in self.order.lines for run in line.runs]

    def cuts(self, stored: bool) -> Cuts:
        """The chosen glyphs. Only those that are to be `stored` get line elements, which reading does not need."""
        rows, candidates, lines = self.choice.candidates, self.candidates, self.order.lines
        line_of = np.repeat(np.arange(len(lines)), [len(line.runs) for line in lines])[self.choice.runs]
        places = np.array([run.place for run in self.runs])[self.choice.runs]
        glyphs, warps = [candidates.glyphs[row] for row in rows], [candidates.warps[row] for row in rows]
        elements = extract(glyphs, warps, "fuzzy") if stored else np.empty((len(rows), 0))
        elements = _LINE_ELEMENT_STEP * np.round(elements * LINE_ELEMENT_SCALE / _LINE_ELEMENT_STEP)
        return Cuts(
            line=np.unique(line_of, return_inverse=True)[1],
            region=np.array([REGIONS.index("red" if self.red else line.region) for line in lines])[line_of],
            note=places,
            box=self.page.in_scan(candidates.boxes[rows] + _STROKE_TIPS),
            gap=self._gaps(np.array([line.horizontal for line in lines])[line_of]),
            extent=self._extents(places != Role.BODY),
            line_elements=np.minimum(255, elements).astype(np.uint8),
            ink=np.array([pack(glyph) for glyph in glyphs], object),
            shades=np.array([pack_shades(glyph) for glyph in glyphs], object),
            **quantize("embedding", candidates.embeddings[rows], _EMBEDDING_LEVELS),
        )

    def unread(self) -> tuple[np.ndarray, float]:
        """The boxes [M, 4] of the scan that may be writing and were not read, and how many glyphs the body misses."""
        glyphs = self.detected.glyphs
        log_odds = glyph_log_odds(glyphs) - misfits(self.candidates)[: len(glyphs.scores)]
        chances = ~self.choice.used / (1 + np.exp(-log_odds))
        read = self.candidates.boxes[self.choice.candidates]
        for row in np.flatnonzero(chances > _WORTH_REPORTING / 10):
            box = glyphs.boxes[row]
            chances[row] *= max(0, 1 - 2 * geometry.shared_area(read, box).sum() / np.prod(box[2:] - box[:2]))
        missed = 0 if self.red else chances @ glyphs.roles[:, : Role.STRIP].sum(1)
        return self.page.in_scan(np.r_[glyphs.boxes[chances > _WORTH_REPORTING], self.leftovers]), float(missed)

    def marks(self) -> np.ndarray:
        """The reading marks [M, 5] that stand by a glyph: the box in the scan, then 0 for a circle or 1 for a dot."""
        marks, boxes = self.detected.marks, self.detected.glyphs.sure.boxes
        inside = geometry.shared_area(marks.boxes[:, None], boxes[None]).max(1, initial=0)
        marks = marks.take(inside < _OWN_STROKE * geometry.sides(marks.boxes).prod(1))
        glyphs = geometry.centres(boxes)
        first, second = geometry.neighbours(np.r_[geometry.centres(marks.boxes), glyphs], 1.5 * self.candidates.size)
        marks = marks.take(np.unique(first[(first < len(marks.boxes)) & (second >= len(marks.boxes))]))
        return np.c_[self.page.in_scan(marks.boxes), marks.roles.argmax(1) - Role.CIRCLE]

    def _gaps(self, horizontal: np.ndarray) -> np.ndarray:
        """The blank places [N] before each glyph, counted in the usual steps of its line's body or notes."""
        boxes, runs = self.candidates.boxes[self.choice.candidates], self.choice.runs
        middles = np.where(horizontal, *geometry.centres(boxes).T)
        steps, follows = np.abs(np.diff(middles, prepend=0)), np.diff(runs, prepend=-1) == 0
        in_note = np.array([run.place != Role.BODY for run in self.runs])[runs]
        usual = np.empty(len(runs))
        for kind in (in_note, ~in_note):
            usual[kind] = np.median(np.r_[steps[kind & follows], self.candidates.size])
        # A run begins where something ends, half a glyph before the middle of its first.
        starts = np.array([run.start for run in self.runs])[runs]
        indents = (middles - starts - np.minimum(usual, self.candidates.size) / 2) / usual
        return np.where(follows, steps / usual - 1, indents).round().clip(0).astype(int)

    def _extents(self, in_note: np.ndarray) -> np.ndarray:
        rows, recognizer = self.choice.candidates, self.candidates.recognizer
        extents = geometry.sides(self.candidates.boxes[rows]) / self.candidates.size
        if len(recognizer.extents):
            scores = self.candidates.scores
            usual, sure = recognizer.extents[scores.classes[rows, 0]], scores.log_probs[rows, 0] > -0.4
            extents = proportions.in_ems(extents, usual, sure, in_note)
        return extents.round(_EXTENT_DECIMALS).astype(np.float32)
