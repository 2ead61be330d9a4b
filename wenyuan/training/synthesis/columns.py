"""Setting text in columns and in horizontal lines, in a style that is drawn by chance for each page."""

import cv2
import numpy as np

from wenyuan.layout.outputs import Role
from wenyuan.training.synthesis.sheet import Point, Sheet, pick
from wenyuan.training.synthesis.typecase import Script, Sort, Typeface

_DOT = cv2.fillPoly(np.zeros((24, 24), np.uint8), [np.array([(0, 0), (20, 10), (23, 20), (14, 23)])], 255)
_BLOCK = np.full((8, 8), 255, np.uint8)


def _ring(thickness: int) -> np.ndarray:
    return cv2.circle(np.zeros((41, 41), np.uint8), (20, 20), 20 - thickness // 2, 255, thickness)


class Compositor:
    """Sets one page's text. Sizes are (width, height) in pixels."""

    def __init__(self, script: Script, typeface: Typeface, size: float, rng: np.random.Generator) -> None:
        self.script = script
        self.typeface = typeface
        self.rng = rng
        self.note_share = pick((0, 0, 0, 0.1, 0.3, 0.5, 0.7, 0.8, 0.9), rng)
        # A page is scaled by its usual glyph, which may be a note's.
        size *= 1.4 if self.note_share > 0.5 else 1
        height = rng.uniform(*pick(((0.68, 1.0), (0.8, 1.1), (0.95, 1.3)) * 6 + ((0.45, 1.8),), rng))
        self.body = size * np.array([1, height])
        self.advance = self.body[1] * rng.uniform(*pick(((0.95, 1.08), (1, 1.15), (1, 1.3), (1.1, 1.6)), rng))
        self.pitch = size * rng.uniform(1.2 if self.note_share else 1.05, 2.1)
        note_width = min(0.88 * size, self.pitch / 2 * rng.uniform(0.75, 1.02))
        self.note = np.array([note_width, min(0.92 * self.body[1], note_width * rng.uniform(0.75, 1.35))])
        self.note_advance = self.advance if rng.random() < 0.5 else self.note[1] * rng.uniform(0.95, 1.35)
        self.note_length = pick((1, 2, 4, 8, 20), rng)
        self.note_offset = max(0.5 * note_width, self.pitch * rng.uniform(0.215, 0.26))
        self.jitter = pick((0.01, 0.03, 0.05, 0.08), rng)
        # How far a glyph's room follows its own height: a carver gives 一 little, and 書 much.
        self.packing = pick((0, 0, 0.4, 0.7, 0.9), rng)
        self.numerals = pick((0.02, 0.02, 0.05, 0.15, 0.5), rng)
        self.gaps = pick((0, 0, 0.02, 0.06, 0.25), rng)
        self.marks = pick((0, 0, 0, 0.12, 0.2, 0.5), rng)
        self.mark_size = rng.uniform(0.22, 0.6)
        self.circles = pick((0, 0.5, 1, 1), rng)
        self.ring = _ring(int(rng.integers(4, 11)))
        self.stops = 0.0
        self.letters = 0.0
        self.centred_stops = rng.random() < 0.5

    def punctuate(self) -> None:
        """Make the style a modern one: square glyphs, with punctuation and letters and no notes."""
        rng = self.rng
        self.body[1] = self.body[0] * rng.uniform(0.92, 1.1)
        self.advance = self.body[0] * pick((rng.uniform(1.03, 1.2), rng.uniform(0.95, 1.5)), rng)
        self.pitch = self.body[0] * rng.uniform(1.25, 2.3)
        self.note_share = 0
        self.marks = 0
        self.packing = 0
        self.gaps = pick((0, 0, 0.02), rng)
        self.stops = pick((0.08, 0.14, 0.2), rng)
        self.letters = pick((0, 0.02, 0.08), rng)

    def glyph(self, sheet: Sheet, x: float, y: float, size: np.ndarray, role: Role, horizontal: bool = False) -> None:
        self._stamp(sheet, *self._next_glyph(), (x, y), size, role, horizontal)

    def run(self, sheet: Sheet, x: float, top: float, count: int, size: np.ndarray, step: float, role: Role) -> float:
        """Set glyphs one under another. Returns where they end."""
        for _ in range(count):
            ink, shape = self._next_glyph()
            shape[1] *= 1 + 0.12 * self.packing * self.rng.uniform(-1, 1.5)
            room = step * (1 + self.packing * (max(shape[1], 0.25) - 1))
            self._stamp(sheet, ink, shape, (x, top + room / 2), size, role)
            if role <= Role.LEFT and self.rng.random() < self.marks:
                self._reading_mark(sheet, x, top + room / 2, size)
            top += room
        return top

    def _next_glyph(self) -> tuple[np.ndarray, np.ndarray]:
        """A glyph's ink, and its width and height as shares of the usual ones."""
        ink = pick(self.script.numerals if self.rng.random() < self.numerals else self.script.glyphs, self.rng)
        shape = ink.shape[::-1] / self.script.usual + self.jitter * self.rng.standard_normal(2)
        return ink, shape.clip(0.05, 1.25)

    def _stamp(
        self,
        sheet: Sheet,
        ink: np.ndarray,
        shape: np.ndarray,
        centre: Point,
        size: np.ndarray,
        role: Role,
        horizontal: bool = False,
    ) -> None:
        x, y = (centre + self.jitter * self.rng.standard_normal(2) * size * (1, 0.7)).tolist()
        sheet.stamp(ink, (x, y), tuple((size * shape).tolist()), role, horizontal)

    def column(self, sheet: Sheet, x: float, top: float, bottom: float) -> None:
        """Fill a column with body text and notes."""
        rng = self.rng
        y = top
        in_note = rng.random() < self.note_share
        body_length = self.note_length * (1 - self.note_share) / self.note_share if self.note_share else 30
        while y + 0.8 * self.advance < bottom:
            if in_note:
                y = self._note(sheet, x, y, bottom)
            else:
                for _ in range(1 + int(rng.exponential(body_length))):
                    if y + 0.8 * self.advance < bottom:
                        y = self._body_place(sheet, x, y)
            in_note = not in_note and self.note_share > 0

    def row(self, sheet: Sheet, left: float, right: float, y: float) -> None:
        """Fill a horizontal line."""
        rng = self.rng
        x = left
        em = 1.1 * self.body[0]
        while x + self.advance < right:
            chance = rng.random()
            if chance < self.stops:
                x = self._sort(sheet, pick(self.typeface.stops, rng), x, y, em, Role.PUNCTUATION)
            elif chance < self.stops + self.letters:
                for _ in range(rng.integers(1, 7)):
                    x = self._sort(sheet, pick(self.typeface.letters, rng), x, y, em, Role.BODY)
            self.glyph(sheet, x + self.advance / 2, y, self.body, Role.BODY, horizontal=True)
            x += self.advance * (1 + (rng.random() < self.gaps) + self.jitter * rng.standard_normal())

    def _sort(self, sheet: Sheet, sort: Sort, x: float, y: float, em: float, role: Role) -> float:
        left, top, right, bottom = (em * sort.box).tolist()
        centre = x + (left + right) / 2, y + (top + bottom) / 2
        sheet.stamp(sort.ink, centre, (right - left, bottom - top), role, horizontal=True)
        return x + em * sort.advance + max(0, self.advance - em)

    def _body_place(self, sheet: Sheet, x: float, y: float) -> float:
        rng = self.rng
        middle = y + self.advance / 2
        chance = rng.random()
        if chance < self.stops:
            self._upright_sort(sheet, pick(self.typeface.stops, rng), x, middle, Role.PUNCTUATION)
        elif chance < self.stops + self.letters:
            self._upright_sort(sheet, pick(self.typeface.letters, rng), x, middle, Role.BODY)
        elif chance > 0.998:
            sheet.stamp(_BLOCK, (x, middle), tuple(self.body), None)  # an uncut block (墨釘)
        elif chance > 0.994:
            sheet.stamp(_ring(3), (x, middle), (0.75 * self.body[0],) * 2, Role.BODY)
        elif rng.random() < self.gaps:
            return y + self.advance * rng.integers(1, 4)
        else:
            y = self.run(sheet, x, y, 1, self.body, self.advance, Role.BODY) - self.advance
        return y + self.advance * (1 + self.jitter * rng.standard_normal())

    def _upright_sort(self, sheet: Sheet, sort: Sort, x: float, y: float, role: Role) -> None:
        ink = sort.ink
        width, height = (1.1 * self.body[0] * (sort.box[2:] - sort.box[:2])).tolist()
        if role == Role.PUNCTUATION and height > 0.55 * self.body[0] and self.rng.random() < 0.6:
            ink, width, height = np.ascontiguousarray(np.rot90(ink, -1)), height, width
        elif role == Role.PUNCTUATION and not self.centred_stops:
            side = pick((0.3, -0.3), self.rng)
            x = x + side * (self.body[0] - width)
            y = y - side * (self.body[1] - height)
        sheet.stamp(ink, (x, y), (width, height), role)

    def _note(self, sheet: Sheet, x: float, y: float, bottom: float) -> float:
        rng = self.rng
        rows = min(1 + int(rng.exponential(self.note_length)), int((bottom - y) / self.note_advance + 0.2))
        if rng.random() < 0.08:  # small glyphs in a single line
            role = pick((Role.BODY, Role.RIGHT), rng)
            x += self.note_offset * (role == Role.RIGHT)
            return self.run(sheet, x, y, rows, self.note, self.note_advance, role)
        shorter = rows - pick((0, 0, 1), rng)
        step = self.note_advance * (rows / shorter if shorter > 2 and rng.random() < 0.2 else 1)
        left_end = self.run(sheet, x - self.note_offset, y, shorter, self.note, step, Role.LEFT)
        return max(left_end, self.run(sheet, x + self.note_offset, y, rows, self.note, self.note_advance, Role.RIGHT))

    def _reading_mark(self, sheet: Sheet, x: float, y: float, size: np.ndarray) -> None:
        rng = self.rng
        side = max(4, size[0] * self.mark_size * rng.uniform(0.85, 1.15))
        centre = x + size[0] * rng.uniform(0.42, 0.72), y + size[1] * rng.uniform(0.15, 0.55)
        if rng.random() < 0.08:  # a line beside a name
            sheet.stamp(_BLOCK, (centre[0], y), (rng.uniform(1, 2), 1.6 * size[1]), None)
        elif rng.random() < self.circles:
            sheet.stamp(self.ring, centre, (side, side), Role.CIRCLE)
        else:
            sheet.stamp(_DOT, centre, (max(4, 0.7 * side),) * 2, Role.DOT)
