"""An endless supply of labelled glyphs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from wenyuan.training.synthesis import surroundings
from wenyuan.training.synthesis.inking import inked, scanned
from wenyuan.training.synthesis.recipes import Hand, Recipe
from wenyuan.training.synthesis.running import run
from wenyuan.training.synthesis.shapes import OUTLINE, load_fields
from wenyuan.training.synthesis.shorthand import scripts
from wenyuan.training.synthesis.strokes import load_strokes, write

# In a column, these are printed turned a quarter clockwise.
_TURNED = frozenset("「」『』（）《》…")
# The share of its short cuts that a hand takes in the greatest hurry.
_SHORT_CUTS = 0.7
# The side of an ordinary character's ink, in ems.
_BODY = 0.87


class Scribe:
    """Draws the characters of an inventory in the hands of a recipe. Those that no hand has are left out."""

    def __init__(self, recipe: Recipe, characters: Sequence[str], sources: Path, cache: Path) -> None:
        self.recipe = recipe
        self._shapes = [hand_shapes(hand, characters, sources, cache) for hand in recipe.hands]
        self.characters = [each for each in characters if any(each in shapes for shapes in self._shapes)]
        shares = np.array([[each in shapes for shapes in self._shapes] for each in self.characters], np.float64)
        shares = (shares * [hand.share for hand in recipe.hands]).cumsum(1)
        self._odds = shares / shares[:, -1:]

    def glyph(
        self, label: int, rng: np.random.Generator, em: int | None = None, turn: float | None = None
    ) -> np.ndarray:
        """One well-cut glyph of `characters[label]`. A `turn` in [0, 1) picks the hand in place of chance."""
        character = self.characters[label]
        choice = int(np.searchsorted(self._odds[label], rng.random() if turn is None else turn, "right"))
        hand = self.recipe.hands[choice]
        shape = self._shapes[choice][character]
        em = em or self._em(rng)
        wear = min(1.0, max(0.0, rng.uniform(*self.recipe.wear)))
        hurry = min(1.0, rng.uniform(*hand.hurry))
        seed = int(rng.integers(2**31))
        if hand.running:
            return scanned(run(shape.corners(_SHORT_CUTS * hurry, rng), hurry, em, seed), em, wear, rng)
        if not hand.fonts:
            shape = write(shape, hurry, rng.uniform(*self.recipe.brush), seed)
        elif character in _TURNED and rng.random() < 0.5:
            shape = np.rot90(shape, -1)
        looseness = rng.uniform(*hand.looseness)
        weight = rng.uniform(*hand.weight)
        return inked(np.array(shape, order="C"), em, looseness, weight, wear, rng, rng.uniform(*hand.rise))

    def glyphs(self, labels: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """A glyph for each label. Some have lost a side, and some are badly cut."""
        glyphs = [self.glyph(label, rng) for label in labels]
        glyphs = [surroundings.torn(glyph, rng) if rng.random() < self.recipe.torn else glyph for glyph in glyphs]
        for index in rng.permutation(len(glyphs))[: round(self.recipe.badly_cut * len(glyphs))]:
            glyphs[index] = surroundings.badly_cut(glyphs[index], glyphs[index - 1], rng)
        return glyphs

    def non_character(self, kind: int, first: int, second: int, rng: np.random.Generator) -> np.ndarray:
        """A wrong cut of the two labelled characters, or dirt."""
        em = self._em(rng)
        pair = kind in (surroundings.STACKED, surroundings.ABREAST)
        glyph = self.glyph(first, rng, em)
        return surroundings.non_character(kind, glyph, self.glyph(second, rng, em) if pair else glyph, rng)

    def extents(self) -> np.ndarray:
        """Each character's mean width and height in ems [C, 2], with every font scaled to the same body."""
        measured = np.full((len(self._shapes), len(self.characters), 2), np.nan)
        for row, hand, shapes in zip(measured, self.recipe.hands, self._shapes, strict=True):
            for label, character in enumerate(self.characters if hand.fonts else ()):
                if character in shapes:
                    row[label] = cv2.boundingRect((shapes[character] > OUTLINE - 6).view(np.uint8))[2:]
            if hand.fonts:
                row *= _BODY / np.nanmedian(row, axis=0)
        shares = np.array([hand.share for hand in self.recipe.hands])[:, None, None] * ~np.isnan(measured)
        # The slight pull toward a full body covers a character that only the strokes have.
        return ((np.nansum(measured * shares, 0) + 1e-3 * _BODY) / (shares.sum(0) + 1e-3)).astype(np.float32)

    def _em(self, rng: np.random.Generator) -> int:
        return int(np.exp(rng.uniform(*np.log(self.recipe.em))))


def hand_shapes(hand: Hand, characters: Sequence[str], sources: Path, cache: Path) -> dict[str, Any]:
    """The fields, strokes or scripts that a hand has for these characters."""
    if not hand.fonts:
        strokes = load_strokes(characters, sources)
        return scripts(strokes) if hand.running else strokes
    return {name: field for font in hand.fonts for name, field in load_fields(font, characters, sources, cache).items()}
