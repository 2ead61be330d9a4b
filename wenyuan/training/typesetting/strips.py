"""An endless supply of labelled strips: a line among its neighbours, ruby and rules, as some scanner gives it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase
from typing import NamedTuple

import cv2
import numpy as np

from wenyuan.layout.typeset import outputs as signs
from wenyuan.training.synthesis import clutter
from wenyuan.training.synthesis.recipes import MODERN
from wenyuan.training.synthesis.scribe import Scribe
from wenyuan.training.synthesis.shapes import Font
from wenyuan.training.synthesis.sheet import log_uniform, pick, smooth_noise
from wenyuan.training.typesetting import faces
from wenyuan.training.typesetting.copywriting import BOPOMOFO, KANA, Copywriter
from wenyuan.training.typesetting.faces import EM, Face, FontFace, PenFace
from wenyuan.training.typesetting.setting import HEIGHT, SetLine, StopPlace, Style

STRIP_EMS = 14
_SET_LENGTH = 19 * EM
_VERTICAL_SHARE = 0.33
_HANDWRITTEN_SHARE = 0.12
_RUBY_SHARE = 0.14
_STOP_PLACES: tuple[StopPlace, ...] = ("corner", "corner", "corner", "middle", "bottom left")


class LabelledStrip(NamedTuple):
    darkness: np.ndarray  # [signs.HEIGHT, W]
    is_vertical: bool
    boxes: np.ndarray  # [N, 4]
    classes: np.ndarray  # [N], into signs.CLASSES


class StripSetter:
    def __init__(self, texts: Sequence[str], sources: Path, cache: Path) -> None:
        self._copy = Copywriter(texts)
        self._han = [FontFace(font, sources) for font in faces.HAN_FONTS]
        latin = {font: FontFace(font, sources) for font in faces.LATIN_FONTS}
        self._latin = [latin[font] for font in faces.LATIN_FONTS]
        self._hands: list[Face] = [
            FontFace(Font(f"{name}-chinese-simplified-400-normal.woff"), sources) for name in faces.HAND_NAMES
        ]
        self._latin_hands = [FontFace(Font(f"{name}-latin-400-normal.woff"), sources) for name in faces.HAND_NAMES]
        scribe = Scribe(replace(MODERN, hands=MODERN.hands[:1]), self._copy.characters, sources, cache)
        self._hands += [PenFace(scribe)] * 3
        self._neighbour = np.zeros((HEIGHT, _SET_LENGTH), np.uint8)

    def strip(self, rng: np.random.Generator) -> LabelledStrip:
        style = self._style(rng)
        line = SetLine(style, rng, _SET_LENGTH, pen=rng.uniform(-1, 2.5) * EM)
        line.set(self._copy.line(40, rng), _SET_LENGTH if rng.random() < 0.7 else rng.uniform(0, 13) * EM)
        bare = line.ink.copy()
        has_ruby = rng.random() < _RUBY_SHARE
        self._surround(line, has_ruby, rng)
        self._neighbour = bare
        boxes = np.array(line.boxes, np.float32).reshape(-1, 4)
        classes = np.array([signs.CLASSES.index(name) for name in line.classes], int)
        return _scanned(LabelledStrip(line.ink, style.is_vertical, boxes, classes), has_ruby, rng)

    def _style(self, rng: np.random.Generator) -> Style:
        is_handwritten = rng.random() < _HANDWRITTEN_SHARE
        han = pick(self._hands if is_handwritten else self._han, rng)
        latin = pick(self._latin_hands if is_handwritten else [*self._latin, *[han] * 16], rng)
        return Style(
            han=han,
            latin=latin,
            spare=self._han[0],
            is_vertical=rng.random() < _VERTICAL_SHARE,
            spacing=pick((0, 0, 0, rng.uniform(-0.06, 0.12), rng.uniform(0, 0.3), rng.uniform(0, 0.8)), rng),
            latin_size=rng.uniform(0.85, 1.15),
            latin_spacing=pick((0, 0, rng.uniform(-0.03, 0.05), rng.uniform(0, 0.1)), rng),
            latin_rise=rng.normal(-0.02, 0.03),
            has_wide_latin=rng.random() < 0.08,
            stop_place=pick(_STOP_PLACES, rng),
            narrow_marks=pick((0, 0, 0, 0.15, 0.5, 0.9), rng),
            unevenness=rng.uniform(0.04, 0.12) if is_handwritten else pick((0, 0, rng.uniform(0, 0.06)), rng),
        )

    def _surround(self, line: SetLine, has_ruby: bool, rng: np.random.Generator) -> None:
        leading = pick((rng.uniform(1.08, 1.4), rng.uniform(1.3, 2.2)), rng) * EM
        if has_ruby:
            _add_ruby(line, rng)
            leading = 2 * EM
        for side in (-1, 1):
            if rng.random() < 0.7:
                line.stamp(np.roll(self._neighbour, rng.integers(_SET_LENGTH), 1), 0, side * leading)
        if rng.random() < 0.16:
            _add_side_lines(line, rng)
        if rng.random() < 0.04:
            _add_emphasis(line, rng)
        if line.pen < 12 * EM and rng.random() < 0.35:
            _add_dirt(line, rng)
        if rng.random() < 0.14:
            _add_rules(line, rng)
        elif rng.random() < 0.12:
            _add_squares(line, rng)


def _add_ruby(line: SetLine, rng: np.random.Generator) -> None:
    """Pinyin, zhuyin or kana, above a line or to the right of a column."""
    style = line.style
    clearance = rng.uniform(0.4, 0.66) * EM
    alphabet = pick((BOPOMOFO, BOPOMOFO, KANA) if style.is_vertical else (ascii_lowercase + signs.ACCENTED, KANA), rng)
    size = rng.uniform(0.28, 0.55)
    for (left, _, right, _), name in zip(line.boxes, line.classes, strict=True):
        if name == signs.HAN:
            letters = [pick(alphabet, rng) for _ in range(rng.integers(1, 5 if alphabet[0] == "a" else 4))]
            sorts = [line.sort(each, style.latin, size, style.is_vertical) for each in letters]
            pen = (left + right - sum(sort.advance for sort in sorts)) / 2
            for sort in sorts:
                line.stamp(sort.ink, pen + sort.left, HEIGHT / 2 - clearance - size * EM / 2 + sort.top)
                pen += sort.advance


def _add_side_lines(line: SetLine, rng: np.random.Generator) -> None:
    """Straight or wavy, as beside names and titles."""
    y = HEIGHT / 2 + pick((1, 1, 1, -1), rng) * rng.uniform(0.48, 0.68) * EM
    for _ in range(rng.integers(1, 5)):
        along = rng.uniform(0, _SET_LENGTH) + np.arange(0, rng.uniform(1, 5) * EM, 2)
        wave = pick((0, rng.uniform(1.5, 3.5)), rng) * np.sin(along * rng.uniform(0.35, 0.7))
        cv2.polylines(line.ink, [np.c_[along, y + wave].astype(np.int32)], False, 255, int(rng.integers(1, 3)))


def _add_emphasis(line: SetLine, rng: np.random.Generator) -> None:
    y = round(HEIGHT / 2 + (-1 if line.style.is_vertical else 1) * rng.uniform(0.6, 0.75) * EM)
    radius, thickness = pick(((3, -1), (4, -1), (6, 2)), rng)
    for (left, _, right, _), name in zip(line.boxes, line.classes, strict=True):
        if name == signs.HAN and rng.random() < 0.6:
            cv2.circle(line.ink, (round((left + right) / 2), y), radius, 255, thickness)


def _add_dirt(line: SetLine, rng: np.random.Generator) -> None:
    """Beyond the line's end: a picture, smudges or specks."""
    beyond = np.zeros((HEIGHT, _SET_LENGTH - round(max(0, line.pen) + EM * rng.uniform(0.5, 2))), np.uint8)
    pick((clutter.picture, clutter.smudge, clutter.specks, clutter.specks), rng)(beyond, rng)
    line.stamp(beyond, _SET_LENGTH - beyond.shape[1], 0)


def _add_squares(line: SetLine, rng: np.random.Generator) -> None:
    """Squared paper: a frame around each place that is wide enough for one."""
    shade = int(rng.integers(70, 256))
    thickness = int(rng.integers(1, 3))
    half = rng.uniform(0.55, 0.75) * EM
    top, bottom = round(HEIGHT / 2 - half), round(HEIGHT / 2 + half)
    apart = pick((0, 0, 2, 4), rng)
    wide = [(left + right) / 2 for left, _, right, _ in line.boxes if right - left > 0.6 * EM]
    reach = (1 + line.style.spacing) * EM / 2
    for border in {round(middle + side * (reach - apart)) for middle in wide for side in (-1, 1)}:
        if not any(left - 2 < border < right + 2 for left, _, right, _ in line.boxes):
            cv2.line(line.ink, (border, top), (border, bottom), shade, thickness)
    if wide:
        for y in (top, bottom):
            cv2.line(line.ink, (round(wide[0] - reach), y), (round(wide[-1] + reach), y), shade, thickness)


def _add_rules(line: SetLine, rng: np.random.Generator) -> None:
    """Those of a table, a frame or squared paper: along the line, and across it where it has a gap."""
    shade = int(rng.integers(90, 256))
    thickness = int(rng.integers(1, 4))
    for side in (-1, 1):
        if rng.random() < 0.6:
            y = round(HEIGHT / 2 + side * rng.uniform(0.55, 0.95) * EM)
            cv2.line(line.ink, (0, y), (_SET_LENGTH, y), shade, thickness)
    ends = [-EM, *(side for box in line.boxes for side in box[::2]), line.pen + EM]
    for start, end in zip(ends[::2], ends[1::2], strict=True):
        if end - start > 0.3 * EM and rng.random() < 0.35:
            x = round(rng.uniform(start + 0.12 * EM, end - 0.12 * EM))
            cv2.line(line.ink, (x, 0), (x, HEIGHT), shade, thickness)


def _scanned(strip: LabelledStrip, has_ruby: bool, rng: np.random.Generator) -> LabelledStrip:
    """Printed, scanned at some size, and cut out by a line whose size and place are known only roughly."""
    # The size of a line without Han glyphs is often overrated or underrated.
    spread = 0.07 if (strip.classes == 0).any() else 0.17
    # Close ruby is taken for part of the glyphs, which then seem larger and higher.
    swelling = rng.uniform(0, 0.5) if has_ruby and rng.random() < 0.5 else 0
    scale = signs.EM / EM * np.exp(rng.normal(0.02, spread)) / (1 + swelling)
    stretch = np.exp(rng.normal(0, 0.03)) if rng.random() < 0.85 else log_uniform(0.68, 1.35, rng)
    scanned_em = pick((log_uniform(7.5, 16, rng), *[log_uniform(15, 48, rng)] * 4), rng)
    ink = _printed(strip.darkness, scanned_em, rng)

    slope = rng.normal(0, 0.005)
    linear = np.array([[scale * stretch, rng.normal(0, 0.015) * scale], [slope, scale]])
    width = STRIP_EMS * signs.EM
    drop = signs.HEIGHT / 2 + rng.normal(0, 0.8 * spread * signs.EM) - scale * HEIGHT / 2 - slope * width / scale / 2
    offset = np.array([0, drop + scale * swelling * EM / 2])
    enlarging = np.array(strip.darkness.shape[::-1]) / ink.shape[::-1]
    # OpenCV counts from the middle of a pixel, and boxes from its corner.
    affine = np.c_[linear * enlarging, offset + linear @ (enlarging / 2) - 0.5]
    darkness = cv2.warpAffine(ink, affine, (width, signs.HEIGHT))
    middles = (strip.boxes[:, :2] + strip.boxes[:, 2:]) / 2 @ linear.T + offset
    halves = (strip.boxes[:, 2:] - strip.boxes[:, :2]) / 2 * linear.diagonal()
    return strip._replace(darkness=darkness, boxes=np.hstack([middles - halves, middles + halves]))


def _printed(ink: np.ndarray, scanned_em: float, rng: np.random.Generator) -> np.ndarray:
    """The ink with the faults of press and scanner, at an em of `scanned_em` pixels."""
    weighted, rough, patchy, broken, specked, bilevel, noisy = rng.random(7)
    shades = ink.astype(np.float32)
    if weighted < 0.55:
        shades = cv2.GaussianBlur(shades, (5, 5), rng.uniform(0.6, 1.3))
        if rough < 0.5:
            shades *= 1 + rng.uniform(0.1, 0.35) * smooth_noise(ink.shape, log_uniform(1.5, 5, rng), rng)
        shades = np.clip((shades - rng.uniform(0, 75)) * rng.uniform(1.5, 4), 0, 255)
    if patchy < 0.25:
        shades *= np.clip(0.85 + 0.2 * smooth_noise(ink.shape, log_uniform(6, 60, rng), rng), 0.3, 1)
    if broken < 0.15:
        shades *= np.clip(rng.uniform(0.6, 1.6) + smooth_noise(ink.shape, log_uniform(2, 7, rng), rng), 0, 1)
    ink = shades.astype(np.uint8)
    if specked < 0.12:
        clutter.specks(ink, rng)
    size = [round(side * scanned_em / EM) for side in ink.shape[::-1]]
    shades = cv2.resize(ink, size, interpolation=cv2.INTER_AREA).astype(np.float32)
    shades = cv2.GaussianBlur(shades, (3, 3), rng.uniform(0.1, 0.6))
    shades *= rng.uniform(0.75, 1.15) * 255 / max(100, shades.max())
    if bilevel < 0.2 and scanned_em > 22:
        shades = 255.0 * (shades > rng.uniform(70, 130))
    elif noisy < 0.5:
        shades += rng.uniform(0, 14) * (0.5 + smooth_noise(shades.shape, 1.3, rng))
    return shades.clip(0, 255).astype(np.uint8)
