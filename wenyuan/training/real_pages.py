"""Real pages as training data. Their transcribers boxed either each glyph or each line.

The glyphs of a line are labelled where the detector finds just as many as its text has characters.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pyarrow.parquet as pq
from PIL import Image

from wenyuan.glyphs.cutting import CUT_SIDE, cut_glyph
from wenyuan.io.files import read_text
from wenyuan.layout import boxes as geometry
from wenyuan.layout.detector import Detections, Detector
from wenyuan.layout.outputs import Role
from wenyuan.records.errors import InputError
from wenyuan.records.han import is_han
from wenyuan.records.scan import IMAGE_SUFFIXES
from wenyuan.scans.images import to_pixels
from wenyuan.scans.ink import is_negative, separate
from wenyuan.training.synthesis.sheet import LabelledPage

_WORKING_SIZE = 25
# A line's surest peaks are its glyphs if the weakest of them leads the next by this much, and no step between them
# is further than this factor from the usual one.
_CLEAR_LEAD = 0.1
_UNEVEN = 1.5
# A note's half stands at least this share of its width from the middle of its column.
_OFF_AXIS = 0.3
_TEXT = np.isin(np.arange(len(Role)), (Role.BODY, Role.RIGHT, Role.LEFT))
_NOT_TEXT = np.isin(np.arange(len(Role)), (Role.STRIP, Role.MARGIN, Role.SEAL))


class RealPage(NamedTuple):
    page: LabelledPage
    characters: list[str]  # of the first boxes; the others stand outside the text

    def glyphs(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each Chinese character with its glyph."""
        em = _usual_size(self.page.boxes)
        scale = min(1, 1.3 * CUT_SIDE / em)
        darkness = _scaled(self.page.darkness, scale)
        for character, box in zip(self.characters, self.page.boxes, strict=False):
            if is_han(character):
                yield character, cut_glyph(darkness, box * scale, em * scale)

    def at_working_size(self) -> LabelledPage:
        scale = _WORKING_SIZE / _usual_size(self.page.boxes)
        assert self.page.known is not None
        darkness, known = (_scaled(each, scale) for each in (self.page.darkness, self.page.known))
        return self.page._replace(darkness=darkness, boxes=self.page.boxes * scale, known=known)


def read_real_book(path: Path, detector: Detector) -> Iterator[RealPage]:
    """The pages of a folder of scans with `.box` files, or of Parquet with the columns `image` and `lines`."""
    if path.is_dir():
        scans = sorted(each for each in path.iterdir() if each.suffix.lower() in IMAGE_SUFFIXES)
        pages = (_boxed_page(scan) for scan in scans if scan.with_suffix(".box").exists())
    elif path.suffix == ".parquet" and path.exists() and {"image", "lines"} <= set(pq.read_schema(path).names):
        rows = (row for batch in pq.ParquetFile(path).iter_batches(64) for row in batch.to_pylist())
        pages = (
            _lined_page(_darkness(io.BytesIO(row["image"])), row["lines"], detector) for row in rows if row["lines"]
        )
    else:
        raise InputError(f"{path} has no boxes: neither .box files beside scans, nor the columns `image` and `lines`")
    return (page for page in pages if page.characters)


def _darkness(file: Path | io.BytesIO) -> np.ndarray:
    with Image.open(file) as image:
        pixels = to_pixels(image)
    return separate(255 - pixels if is_negative(pixels) else pixels).main


def _usual_size(boxes: np.ndarray) -> float:
    return float(np.median(geometry.sides(boxes).max(1)))


def _scaled(image: np.ndarray, scale: float) -> np.ndarray:
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _boxed_page(scan: Path) -> RealPage:
    """Tesseract's boxes stand in reading order, and count from the bottom left."""
    darkness = _darkness(scan)
    rows = [fields for line in read_text(scan.with_suffix(".box")).splitlines() if len(fields := line.split()) == 6]
    left, bottom, right, top = np.array([row[1:5] for row in rows], np.float32).reshape(-1, 4).T
    boxes = np.c_[left, len(darkness) - top, right, len(darkness) - bottom]
    known = np.full_like(darkness, 255)
    page = LabelledPage(darkness, boxes, _roles_by_place(boxes, scan), np.zeros(len(boxes), bool), None, known)
    return RealPage(page, [row[0] for row in rows])


def _roles_by_place(boxes: np.ndarray, scan: Path) -> np.ndarray:
    """Tell the halves of notes from the body, if a transcription says where each column ends."""
    roles = np.tile(_TEXT, (len(boxes), 1))
    transcription = scan.with_suffix(".gt.txt")
    lengths = [len(line) for line in read_text(transcription).split()] if transcription.exists() else []
    if sum(lengths) != len(boxes):
        return roles
    for rows in np.split(np.arange(len(boxes)), np.cumsum(lengths)[:-1]):
        across = geometry.centres(boxes[rows])[:, 0]
        width = np.median(geometry.sides(boxes[rows])[:, 0])
        offsets = (across - (across.min() + across.max()) / 2) / width
        places = np.select([offsets > _OFF_AXIS, offsets < -_OFF_AXIS], [Role.RIGHT, Role.LEFT], Role.BODY)
        roles[rows] = np.eye(len(Role), dtype=bool)[places]
    return roles


def _lined_page(darkness: np.ndarray, lines: list[dict], detector: Detector) -> RealPage:
    line_boxes = np.array([line["box"] for line in lines], int)
    scale = _WORKING_SIZE / np.median(geometry.sides(line_boxes)[:, 1] / [max(1, len(each["text"])) for each in lines])
    found = detector(_scaled(darkness, scale)).glyphs
    found = found._replace(boxes=found.boxes / scale)
    x, y = geometry.centres(found.boxes).T
    boxes = [np.empty((0, 4))]
    characters = []
    known = np.full_like(darkness, 255)
    # Strips have no boxes, so nothing is known beside the text but what the detector is sure of.
    first, last = max(0, line_boxes[:, 0].min()), line_boxes[:, 2].max()
    known[:, :first] = known[:, last:] = 0
    for line, (left, top, right, bottom) in zip(lines, line_boxes.clip(0).tolist(), strict=True):
        glyphs = _line_glyphs(found.take((left < x) & (x < right) & (top < y) & (y < bottom)), len(line["text"]))
        if glyphs is None:
            known[top:bottom, left:right] = 0
        else:
            boxes.append(glyphs)
            characters += line["text"]
    outside = found.take((x < first) | (x > last)).sure.boxes
    roles = np.r_[np.tile(_TEXT, (len(characters), 1)), np.tile(_NOT_TEXT, (len(outside), 1))]
    every_box = np.concatenate([*boxes, outside]).astype(np.float32)
    return RealPage(LabelledPage(darkness, every_box, roles, np.zeros(len(roles), bool), None, known), characters)


def _line_glyphs(found: Detections, count: int) -> np.ndarray | None:
    """The boxes of a column's glyphs from the top, if the detections clearly hold so many."""
    scores = np.r_[found.scores, 0]  # surest first
    if not 0 < count < len(scores) or scores[count - 1] < scores[count] + _CLEAR_LEAD:
        return None
    boxes = found.boxes[:count]
    boxes = boxes[np.argsort(geometry.centres(boxes)[:, 1])]
    steps = np.diff(geometry.centres(boxes)[:, 1])
    if count > 2 and steps.min() * _UNEVEN < np.median(steps):
        return None
    return boxes
