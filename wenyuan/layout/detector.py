"""Finding glyphs with a small network, tile by tile."""

from collections.abc import Iterator
from functools import cache
from importlib import resources
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import numpy as np

from wenyuan.layout import boxes as geometry
from wenyuan.layout import outputs
from wenyuan.layout.outputs import COARSEST_STRIDE, STRIDE, Role
from wenyuan.runtime.modelfile import read_arrays, write_arrays
from wenyuan.runtime.networks import session

# A tile's side in pixels, and how far it sees into its neighbours: about four glyphs.
_TILE = 896
_CONTEXT = 96
# The paper added around a page, so that a glyph at its edge is seen as the training glyphs were.
_BORDER = 16
# A fainter peak is not even offered to the recognizer. From SURE on, the detector would stand by it alone.
_FAINTEST = 0.12
SURE = 0.5
# A comma's peak is about this much lower, as a logit, than that of a glyph which is as surely there.
_STOP_DEFICIT = 1.0
# Two boxes that share this much of their union are one glyph, found twice.
_SAME_GLYPH = 0.55
# A rule is at least this dark, for more pixels than a glyph is wide.
_FAINTEST_RULE = 40
_SHORTEST_RULE = 41


class Detections(NamedTuple):
    boxes: np.ndarray  # [N, 4]
    scores: np.ndarray  # [N]: about the probability that each is a glyph
    roles: np.ndarray  # [N, len(Role)]: probabilities
    horizontal: np.ndarray  # [N]: the probability that it stands in a horizontal line
    given: np.ndarray  # [N]: the code point of one that needs no recognizer, such as a sign; else 0

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))

    @property
    def sure(self) -> Self:
        return self.take(self.scores > SURE)

    @property
    def are_characters(self) -> np.ndarray:
        """Which are sure, and neither punctuation nor part of a seal."""
        return (self.scores > SURE) & (self.roles[:, Role.PUNCTUATION] + self.roles[:, Role.SEAL] < 0.5)

    @property
    def characters(self) -> Self:
        return self.take(self.are_characters)

    def moved(self, affine: np.ndarray) -> Self:
        return self._replace(boxes=geometry.moved(self.boxes, affine))


class Detected(NamedTuple):
    glyphs: Detections
    marks: Detections  # circles and dots beside the lines
    rules: np.ndarray  # [H / STRIDE, W / STRIDE] bool: where a rule runs across the page
    fishtails: np.ndarray = np.empty((0, 4))


class Detector:
    def __init__(self, graph: bytes) -> None:
        self.graph = graph
        self._session = session(graph)
        # A detector that an earlier release built takes floats from 0 to 1.
        self._takes_bytes = self._session.get_inputs()[0].type == "tensor(uint8)"

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(read_arrays(path, "detecting")[1]["graph"].tobytes())

    def save(self, path: Path) -> None:
        write_arrays(path, "detecting", {}, {"graph": np.frombuffer(self.graph, np.uint8)})

    def __call__(self, darkness: np.ndarray) -> Detected:
        """What stands on a page [H, W] whose glyphs are 10 to 60 pixels wide."""
        height, width = darkness.shape
        far_borders = [_BORDER + -(side + 2 * _BORDER) % COARSEST_STRIDE for side in (height, width)]
        padded = cv2.copyMakeBorder(darkness, _BORDER, far_borders[0], _BORDER, far_borders[1], cv2.BORDER_CONSTANT)
        rules = np.zeros((len(padded) // STRIDE, padded.shape[1] // STRIDE), bool)
        glyphs = []
        marks = []
        for rows, own_rows in _tiles(len(padded)):
            for columns, own_columns in _tiles(padded.shape[1]):
                pixels = padded[None, None, rows, columns]
                shades = pixels if self._takes_bytes else pixels / np.float32(255)
                maps = self._session.run(None, {"darkness": shades})[0][0]
                corner = np.array([columns.start, rows.start]) - _BORDER
                own = np.zeros(maps.shape[1:], bool)
                own[own_rows, own_columns] = True
                glyphs.append(_peaks(maps, outputs.GLYPH, own, corner))
                marks.append(_peaks(maps, outputs.MARK, own, corner))
                window = rules[rows.start // STRIDE :, columns.start // STRIDE :][: len(own), : own.shape[1]]
                window |= own & (maps[outputs.RULE] > -0.5)
        if rules.any():
            rules &= _has_line(padded)
        first = _BORDER // STRIDE
        return Detected(_distinct(glyphs), _distinct(marks).sure, rules[first:, first:])


@cache
def shipped_detector() -> Detector:
    return Detector.load(Path(str(resources.files("wenyuan.data"))) / "models" / "detector.npz")


def _tiles(length: int) -> Iterator[tuple[slice, slice]]:
    """Along one axis, each tile's pixels, and the cells of it that no other tile answers for."""
    count = max(1, -(-(length - 2 * _CONTEXT) // _TILE))
    step = -(-length // count // COARSEST_STRIDE) * COARSEST_STRIDE
    for start in range(0, length, step):
        first = max(0, start - _CONTEXT)
        own = slice((start - first) // STRIDE, (start + step - first) // STRIDE)
        yield slice(first, min(length, start + step + _CONTEXT)), own


def _has_line(darkness: np.ndarray) -> np.ndarray:
    """The cells by which ink runs level for a while. The network also takes an even gap in a grid for a rule."""
    inked = cv2.dilate((darkness > _FAINTEST_RULE).view(np.uint8), np.ones((2, 3), np.uint8))
    level = cv2.morphologyEx(inked, cv2.MORPH_OPEN, np.ones((1, _SHORTEST_RULE), np.uint8))
    return cv2.dilate(level, np.ones((STRIDE + 1, 1), np.uint8))[STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE] > 0


def _peaks(maps: np.ndarray, channel: int, own: np.ndarray, corner: np.ndarray) -> Detections:
    heat = maps[channel]
    faintest = np.log(_FAINTEST / (1 - _FAINTEST))
    is_peak = own & (heat == cv2.dilate(heat, None)) & (heat > faintest - _STOP_DEFICIT)
    rows, columns = np.divmod(np.flatnonzero(is_peak), heat.shape[1])
    cells = maps[:, rows, columns].T
    middles = corner + STRIDE * (np.c_[columns, rows] + 0.5) + outputs.OFFSET_UNIT * cells[:, outputs.OFFSET]
    boxes = geometry.around(middles, outputs.SIZE_UNIT * np.exp(cells[:, outputs.SIZE]))
    possible = (np.arange(len(Role)) >= Role.CIRCLE) == (channel == outputs.MARK)
    roles = np.exp(cells[:, outputs.ROLES]) * possible
    roles /= roles.sum(1, keepdims=True)
    logits = cells[:, channel] + _STOP_DEFICIT * roles[:, Role.PUNCTUATION]
    horizontal = _sigmoid(cells[:, outputs.HORIZONTAL])
    given = np.zeros(len(cells), np.int32)
    return Detections(boxes, _sigmoid(logits), roles, horizontal, given).take(logits > faintest)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits))


def _distinct(tiles: list[Detections]) -> Detections:
    """The tiles' detections, without the weaker of any two that are one."""
    found = Detections(*map(np.concatenate, zip(*tiles, strict=True)))
    found = found.take(np.argsort(-found.scores, kind="stable"))
    first, second = geometry.neighbours(geometry.centres(found.boxes), outputs.SIZE_UNIT)
    areas = geometry.sides(found.boxes).prod(1)
    shared = geometry.shared_area(found.boxes[first], found.boxes[second])
    repeated = (first < second) & (shared > _SAME_GLYPH * (areas[first] + areas[second] - shared))
    return found.take(np.bincount(second[repeated], minlength=len(areas)) == 0)
