"""Character shapes from fonts, kept as signed distance fields so that their weight is a threshold.

A *field* is uint8 [64, 64]: 128 on the outline, 12 more for each pixel inward, with the em square 52 pixels wide.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from wenyuan.io.files import replacing
from wenyuan.records.errors import InputError

FIELD_SIDE = 64
EM = 52
OUTLINE = 128
LEVELS_PER_PIXEL = 12
PEN_RADIUS = 1.3
_OVERSAMPLE = 2


@dataclass(frozen=True)
class Font:
    """A font file, found by name. `pen` redraws its skeleton at one width, as a hard pen would."""

    file: str
    face: int = 0
    pen: bool = False


def find_file(name: str, folder: Path) -> Path:
    found = sorted(folder.rglob(name))
    if not found:
        raise InputError(f"{name} is not under {folder}: run scripts/fetch-sources {folder}")
    return found[0]


def load_fields(font: Font, characters: Sequence[str], folder: Path, cache: Path) -> dict[str, np.ndarray]:
    """The field of each character that the font draws. Fields are drawn once, then mapped from `cache`."""
    key = hashlib.sha256(f"{font}{''.join(characters)}".encode()).hexdigest()[:16]
    fields_path = cache / f"{key}.npy"
    names_path = cache / f"{key}.txt"
    if not names_path.exists():
        drawn = draw_fields(font, find_file(font.file, folder), characters)
        with replacing(fields_path) as partial, partial.open("wb") as stream:
            np.save(stream, np.array(list(drawn.values()), np.uint8).reshape(-1, FIELD_SIDE, FIELD_SIDE))
        with replacing(names_path) as partial:
            partial.write_text("".join(drawn), "utf-8")
    return dict(zip(names_path.read_text("utf-8"), np.asarray(np.load(fields_path, mmap_mode="r")), strict=True))


def draw_fields(font: Font, path: Path, characters: Sequence[str]) -> dict[str, np.ndarray]:
    from fontTools.ttLib import TTFont

    with TTFont(path, fontNumber=font.face, lazy=True) as tables:
        covered = tables.getBestCmap()
    face = ImageFont.truetype(path, EM * _OVERSAMPLE, index=font.face, layout_engine=ImageFont.Layout.BASIC)
    side = FIELD_SIDE * _OVERSAMPLE
    fields = {}
    for character in characters:
        if ord(character) not in covered:
            continue
        left, top, right, bottom = face.getbbox(character)
        image = Image.new("L", (side, side))
        ImageDraw.Draw(image).text(((side - left - right) / 2, (side - top - bottom) / 2), character, 255, face)
        ink = np.asarray(image) >= 100
        if ink.any():
            fields[character] = _field(ink, font.pen)
    return fields


def _field(ink: np.ndarray, pen: bool) -> np.ndarray:
    def depth(mask: np.ndarray) -> np.ndarray:
        return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, 3)

    if pen:
        from skimage.morphology import skeletonize

        inward = PEN_RADIUS * _OVERSAMPLE - depth(~skeletonize(ink))
    else:
        inward = np.where(ink, depth(ink) - 0.5, 0.5 - depth(~ink))
    inward = cv2.resize(inward, (FIELD_SIDE, FIELD_SIDE), interpolation=cv2.INTER_AREA) / _OVERSAMPLE
    return np.clip(OUTLINE + inward * LEVELS_PER_PIXEL, 0, 255).astype(np.uint8)
