"""Whole leaves for the detector to train on: frames, rules, centre strips, margins, tables and title pages."""

import cv2
import numpy as np

from wenyuan.layout.outputs import Role
from wenyuan.training.synthesis import clutter
from wenyuan.training.synthesis.columns import Compositor
from wenyuan.training.synthesis.sheet import LabelledPage, Sheet, log_uniform, pick, smooth_noise
from wenyuan.training.synthesis.typecase import Typecase

_FISHTAIL = cv2.fillPoly(np.zeros((40, 40), np.uint8), [np.array([(0, 0), (39, 0), (39, 39), (20, 20), (0, 39)])], 255)


def draw_page(case: Typecase, rng: np.random.Generator) -> LabelledPage:
    """A page of a kind, style and size that are drawn by chance."""
    # Pages are read at the middle sizes. The others occur while a page's size is being found.
    size = log_uniform(18, 31, rng) if rng.random() < 0.85 else log_uniform(11, 56, rng)
    kind = rng.choice(("leaf", "horizontal", "typeset", "title", "picture"), p=(0.7, 0.13, 0.06, 0.04, 0.07))
    scripts = case.classical if kind in ("leaf", "title") or rng.random() < 0.25 else case.modern
    compositor = Compositor(pick(scripts, rng), pick(case.typefaces, rng), size, rng)
    if kind in ("horizontal", "typeset"):
        compositor.punctuate()
    if kind == "horizontal":
        sheet = _horizontal_page(compositor, rng)
    elif kind == "title":
        sheet = _title_page(compositor, rng)
    elif kind == "picture":
        sheet = Sheet(360, 360)
        clutter.picture(sheet.ink, rng)
    else:
        sheet = _Leaf(compositor, rng).sheet
    if rng.random() < 0.12:
        clutter.seal(sheet, compositor.script, size, rng)
    wear = np.clip(rng.uniform(0.2, 2.2) + 0.6 * smooth_noise(sheet.lines.shape, log_uniform(3, 30, rng), rng), 0, 1)
    return sheet.labelled(np.maximum(sheet.ink, (sheet.lines * wear).astype(np.uint8)))


def _horizontal_page(compositor: Compositor, rng: np.random.Generator) -> Sheet:
    sheet = Sheet(int(rng.integers(300, 480)), int(rng.integers(260, 420)))
    ruled = rng.random() < 0.15
    margin = rng.uniform(2, 40)
    rows = np.arange(margin + compositor.pitch / 2, sheet.height - compositor.pitch / 2, compositor.pitch)
    for y in rows[: pick((1, 3, 99, 99, 99, 99), rng)]:
        end = sheet.width * (rng.uniform(0.2, 1) if rng.random() < 0.25 else 1)
        compositor.row(sheet, margin + compositor.advance * pick((0, 0, 0, 2), rng), end - margin, y)
        if ruled:
            sheet.line((0, y + compositor.pitch / 2), (sheet.width, y + compositor.pitch / 2), 1, crossing=True)
    return sheet


def _title_page(compositor: Compositor, rng: np.random.Generator) -> Sheet:
    """A few words, far apart and of several sizes."""
    sheet = Sheet(340, 380)
    x = 320.0
    while x > 90:
        size = compositor.body * log_uniform(0.7, 2, rng)
        step = size[1] * rng.uniform(1.05, 2.2)
        top = rng.uniform(10, 150)
        count = min(int(rng.integers(1, 9)), int((sheet.height - top) / step))
        end = compositor.run(sheet, x - size[0], top, count, size, step, Role.BODY)
        if rng.random() < 0.4:
            cv2.rectangle(sheet.lines, (int(x - 2 * size[0]), int(top - 8)), (int(x), int(end + 8)), 255, 2)
        x -= 2 * size[0] + rng.uniform(0, 150)
    return sheet


class _Leaf:
    """Columns in a frame, which may be cropped off, with what stands around them."""

    def __init__(self, compositor: Compositor, rng: np.random.Generator) -> None:
        self.compositor = compositor
        self.rng = rng
        size = compositor.body[0]
        pitch = compositor.pitch
        count = max(3, int(rng.uniform(260, 480) / pitch))
        self.rows = max(4, int(rng.uniform(280, 460) / compositor.advance))
        self.framed = rng.random() < 0.75
        self.frame = max(1, size * log_uniform(0.05, 0.3, rng))
        self.rule = rng.uniform(0.3, 1.6) if rng.random() < (0.75 if self.framed else 0.25) else 0
        self.inset = self.frame / 2 + size * pick((0, 0.1, 0.25, rng.random()), rng)
        strip_side = pick((None, None, "left", "left", "right", "right", "middle", "title", "title"), rng)
        margins = [size * pick((0.2, 0.6, 1.5, 3.5), rng) for _ in range(4)]
        # A half leaf ends at the fold, which runs through the strip.
        if strip_side in ("left", "right") and rng.random() < 0.75:
            margins[0 if strip_side == "left" else 2] = -pitch * rng.uniform(0.25, 0.65)
        self.left, self.top = margins[:2]
        self.right = self.left + count * pitch
        self.bottom = self.top + self.rows * compositor.advance + 2 * self.inset
        beyond = pick((0, 0, 0, 0.5, 1, 1), rng) * size * 2.5 * (margins[0] > 0)
        self.sheet = Sheet(int(self.right + margins[2]), int(self.bottom + margins[3] + beyond))
        strips = {"left": 0, "right": count - 1, "middle": count // 2, "title": pick((0, count - 1), rng)}
        self._fill(count, strips.get(strip_side or ""), strip_side == "title")
        if self.framed:
            self._draw_frame()
        self._fill_margins()
        if rng.random() < 0.35:
            edge = pick((0, self.sheet.width - 1), rng)
            self.sheet.line((edge, 0), (edge, self.sheet.height), rng.uniform(0.5, 4))

    def _fill(self, count: int, strip: int | None, is_title: bool) -> None:
        rng = self.rng
        compositor = self.compositor
        pitch = self.compositor.pitch
        borders = self._cell_borders()
        ragged = pick((0.05, 0.2, 0.5, 0.9), rng)
        indent = pick((0, 0, 0, 1, 2), rng)
        pictured = range(count // 2) if rng.random() < 0.05 else range(0)
        if pictured:
            clutter.picture(self.sheet.ink[:, : max(8, int(self.left + len(pictured) * pitch))], rng)
        for number in range(len(pictured), count):
            x = self.left + (number + 0.5) * pitch
            if number == strip:
                self._running_title(x) if is_title else self._strip(x)
                continue
            if self.rule and number:
                self.sheet.line((x - pitch / 2, self.top), (x - pitch / 2, self.bottom), self.rule)
            for top, bottom in zip(borders, borders[1:], strict=False):
                top, bottom = top + self.inset, bottom - self.inset
                top += compositor.advance * (pick((0, 1, 2, 3, 6), rng) if rng.random() < ragged / 2 else indent)
                if rng.random() < ragged:
                    bottom = rng.uniform(top - compositor.advance, max(top, bottom))
                compositor.column(self.sheet, x, top, bottom)

    def _cell_borders(self) -> list[float]:
        """The head, the foot, and in a table the rules between them."""
        rng = self.rng
        inner = []
        if rng.random() < 0.12:
            self.inset = min(self.inset, 3)
            step = self.compositor.advance * rng.uniform(2.2, 8) + 2 * self.inset
            inner = np.arange(self.top + step, self.bottom - step / 2, step).tolist()
        thickness = rng.uniform(0.8, 2.5)
        for y in inner:
            self.sheet.line((self.left, y), (self.right, y), thickness, crossing=True)
        return [self.top, *inner, self.bottom]

    def _strip(self, x: float) -> None:
        rng = self.rng
        compositor = self.compositor
        sheet = self.sheet
        pitch = self.compositor.pitch
        for side in (-1, 1):
            sheet.line((x + side * pitch / 2, self.top), (x + side * pitch / 2, self.bottom), rng.uniform(0.8, 2.5))
        size = compositor.body * rng.uniform(0.6, 1.05) * (1, rng.uniform(0.65, 1))
        step = size[1] * rng.uniform(1, 1.2)
        y = self.top + 3
        length = self.bottom - self.top
        if rng.random() < 0.6:
            y = compositor.run(sheet, x, y, int(rng.uniform(0.15, 0.35) * length / step), size, step, Role.STRIP)
        elif rng.random() < 0.4:
            sheet.line((x, y), (x, y + 0.2 * length), pitch * rng.uniform(0.1, 0.6))
        y = max(y, self.top + 0.2 * length) + rng.uniform(2, 20)
        if rng.random() < 0.75:
            sheet.line((x - pitch / 2, y), (x + pitch / 2, y), 1)
            sheet.stamp(_FISHTAIL, (x, y + 0.45 * pitch), (pitch, 0.75 * pitch), None)
        size = size * rng.uniform(0.65, 1)
        y = compositor.run(
            sheet,
            x + pick((0, 0, 0.22, -0.22), rng) * pitch,
            y + pitch,
            int(rng.integers(1, 5)),
            size,
            step,
            Role.STRIP,
        )
        y = max(y + step, self.top + rng.uniform(0.65, 0.8) * length)
        y = compositor.run(
            sheet, x, y, min(int(rng.integers(1, 4)), int((self.bottom - y) / step)), size, step, Role.STRIP
        )
        if rng.random() < 0.5 and y < self.bottom:
            sheet.line((x - pitch / 2, y + 6), (x + pitch / 2, y + 6), 1.5)

    def _running_title(self, x: float) -> None:
        """Small words with gaps, in the outermost column of a sheet that has no strip."""
        rng = self.rng
        size = self.compositor.body * self.rng.uniform(0.5, 0.72)
        y = self.top + self.compositor.advance * rng.uniform(1, 4)
        step = size[1] * rng.uniform(1, 1.2)
        for count in (int(rng.integers(4, 10)), int(rng.integers(3, 6)), 1, 1):
            count = max(0, min(count, int((self.bottom - y) / step)))
            y = self.compositor.run(self.sheet, x, y, count, size, step, Role.STRIP) + step * rng.uniform(0.6, 2.5)

    def _draw_frame(self) -> None:
        gap = self.frame / 2 + 2
        for outward, thickness in [(0, self.frame)] if self.rng.random() < 0.6 else [(0, 1), (gap, self.frame)]:
            left = self.left - outward
            top = self.top - outward
            right = self.right + outward
            bottom = self.bottom + outward
            for x in (left, right):
                self.sheet.line((x, top), (x, bottom), thickness)
            for y in (top, bottom):
                self.sheet.line((left, y), (right, y), thickness, crossing=True)

    def _fill_margins(self) -> None:
        rng = self.rng
        compositor = self.compositor
        sheet = self.sheet
        small = compositor.body * rng.uniform(0.5, 0.8)
        if self.top > 3 * small[1] and rng.random() < 0.5:
            x = rng.uniform(self.left, self.right)
            for column in range(rng.integers(1, 6)):
                count = int((self.top - self.frame - 4) / small[1] / 1.1)
                compositor.run(sheet, x - 1.2 * column * small[0], 2, count, small, 1.1 * small[1], Role.MARGIN)
        elif self.top > 2 * compositor.body[1] and rng.random() < 0.5:
            self._across(self.top / 2 - 2, compositor.body * rng.uniform(0.9, 1.4), Role.BODY)
        if sheet.height - self.bottom > 2.5 * small[1] and rng.random() < 0.5:
            self._across((sheet.height + self.bottom) / 2 + 2, small, Role.MARGIN)
        for x, room in ((self.left / 2, self.left), ((self.right + sheet.width) / 2, sheet.width - self.right)):
            if self.framed and room > 1.4 * compositor.body[0] and rng.random() < 0.4:
                size = compositor.body * rng.uniform(0.6, 1.1)
                top = rng.uniform(self.top, self.bottom / 2)
                compositor.run(
                    sheet, x, top, int(rng.integers(2, 9)), size, size[1] * rng.uniform(1.1, 1.8), Role.MARGIN
                )
            elif room > 1.2 * compositor.body[0] and rng.random() < 0.25:
                # The scan's edge cuts a column of the facing page.
                edge = (0 if x < self.left else sheet.width) + rng.uniform(-0.1, 0.1) * compositor.body[0]
                compositor.run(sheet, edge, self.top, self.rows, compositor.body, compositor.advance, Role.MARGIN)

    def _across(self, y: float, size: np.ndarray, role: Role) -> None:
        """A heading or a caption."""
        step = size[0] * self.rng.uniform(1.05, 1.8)
        start = self.rng.uniform(self.left, self.right / 2) + size[0]
        for number in range(self.rng.integers(2, 9)):
            self.compositor.glyph(self.sheet, start + number * step, y, size, role, horizontal=True)
