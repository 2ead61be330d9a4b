"""Glyphs as an archive stores them: in black and white, and the small ones in four levels of grey."""

import numpy as np

from wenyuan.glyphs.ink import INKED
from wenyuan.glyphs.stacks import GlyphStack

# A stored glyph has paper, pale grey, full ink and dark grey.
_LEVELS = np.array([0, 85, 255, 170], np.uint8)
_PALE = 42
# Black and white is enough for a glyph with more pixels across than the network sees.
_MOST_SHADED_SIDE = 32


def pack(glyphs: GlyphStack) -> tuple[np.ndarray, np.ndarray]:
    """Each glyph's ink [N] and shades [N], as bytes.

    Ink is the height and the width in a byte each, then each row in bits. Shades are the rows, in bits, of the pixels
    that are nearer to a middle grey than to black or white; a large glyph has none.
    """
    ink, shades = np.full((2, len(glyphs.shapes)), b"", object)
    inked = np.packbits(glyphs.pixels >= INKED).reshape(len(ink), glyphs.side, glyphs.side // 8)
    for number, (height, width) in enumerate(glyphs.shapes.tolist()):
        ink[number] = bytes((height, width)) + inked[number, :height, : (width + 7) // 8].tobytes()
        if max(height, width) <= _MOST_SHADED_SIDE:
            glyph = glyphs.pixels[number, :height, :width]
            shades[number] = np.packbits((glyph > _PALE) & (glyph < 255 - _PALE), axis=1).tobytes()
    return ink, shades


def unpack(packed: bytes, shades: bytes | None = None) -> np.ndarray:
    """A glyph in black and white or, given its shades, in four levels of grey."""

    def bits(rows: bytes) -> np.ndarray:
        return np.unpackbits(np.frombuffer(rows, np.uint8).reshape(packed[0], -1), axis=1, count=packed[1])

    return _LEVELS[2 * bits(packed[2:]) + (bits(shades) if shades else 0)]
