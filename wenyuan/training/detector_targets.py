"""What the detector should say of each cell of a labelled view."""

from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout.outputs import GLYPH, MARK, OFFSET_UNIT, RULE, SIZE_UNIT, STRIDE, Role
from wenyuan.runtime.compiled import compiled_allocating
from wenyuan.training.synthesis.sheet import LabelledPage

# A glyph's heat is a Gaussian of this share of its sides, and of at least so many pixels.
_SPREAD = 0.17
_LEAST_SPREAD = 2.2
# Cells that are at least this hot learn the glyph's box and role.
_CORE = 0.35


class Targets(NamedTuple):
    heat: np.ndarray  # [h, w, 3]: glyphs, marks and rules
    known: np.ndarray  # [h, w, 3]: where each counts
    weight: np.ndarray  # [h, w]: how much the rest counts
    box: np.ndarray  # [h, w, 4]
    roles: np.ndarray  # [h, w, len(Role)]
    horizontal: np.ndarray  # [h, w]
    upright: np.ndarray  # [h, w]: 0 on a turned page, whose roles and direction are not asked for
    exact: np.ndarray  # [h, w]: 0 on a real page, whose boxes are too loose to learn sizes from


def targets_of(view: LabelledPage, upright: bool) -> Targets:
    cells = len(view.darkness) // STRIDE

    def coarse(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, (cells, cells), interpolation=cv2.INTER_AREA) / 255

    is_mark = view.roles[:, Role.CIRCLE] | view.roles[:, Role.DOT]
    heat, weight, owner, box = _paint(view.boxes.astype(np.float32), np.where(is_mark, MARK, GLYPH), cells)
    known = np.ones_like(heat)
    if view.known is not None:
        known[..., GLYPH] = coarse(view.known)
        known[..., MARK] = 0
    if view.rules is None:
        known[..., RULE] = 0
    else:
        heat[..., RULE] = coarse(view.rules)
    roles = np.r_[view.roles, np.ones((1, len(Role)), bool)][owner]
    horizontal = np.r_[view.horizontal, False][owner].astype(np.float32)
    exact = np.full_like(weight, view.known is None)
    return Targets(heat, known, weight, box, roles, horizontal, np.full_like(weight, upright), exact)


@compiled_allocating
def _paint(boxes: np.ndarray, channels: np.ndarray, cells: int) -> tuple[np.ndarray, ...]:
    heat = np.zeros((cells, cells, 3), np.float32)
    weight = np.zeros((cells, cells), np.float32)
    owner = np.full((cells, cells), -1)
    box = np.zeros((cells, cells, 4), np.float32)
    for glyph, (left, top, right, bottom) in enumerate(boxes):
        x = (left + right) / 2
        y = (top + bottom) / 2
        width = right - left
        height = bottom - top
        spread_x = max(_LEAST_SPREAD, _SPREAD * width)
        spread_y = max(_LEAST_SPREAD, _SPREAD * height)
        # Distances are counted beyond that of the nearest cell, so that every glyph's peak is 1.
        nearest = ((x % STRIDE - STRIDE / 2) / spread_x) ** 2 + ((y % STRIDE - STRIDE / 2) / spread_y) ** 2
        for row in range(max(0, int((y - 3 * spread_y) / STRIDE)), min(cells, int((y + 3 * spread_y) / STRIDE) + 1)):
            first = int((x - 3 * spread_x) / STRIDE)
            last = int((x + 3 * spread_x) / STRIDE)
            for column in range(max(0, first), min(cells, last + 1)):
                dx, dy = x - (column + 0.5) * STRIDE, y - (row + 0.5) * STRIDE
                value = np.exp((nearest - (dx / spread_x) ** 2 - (dy / spread_y) ** 2) / 2)
                heat[row, column, channels[glyph]] = max(heat[row, column, channels[glyph]], value)
                # Each glyph counts about the same, however many cells it covers.
                share = value / (spread_x * spread_y) * STRIDE**2
                if value > _CORE and share > weight[row, column]:
                    weight[row, column] = share
                    owner[row, column] = glyph
                    box[row, column, 0] = dx / OFFSET_UNIT
                    box[row, column, 1] = dy / OFFSET_UNIT
                    box[row, column, 2] = np.log(width / SIZE_UNIT)
                    box[row, column, 3] = np.log(height / SIZE_UNIT)
    return heat, weight, owner, box
