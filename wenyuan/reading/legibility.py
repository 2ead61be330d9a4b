"""How well some glyphs read, which tells whether a page was turned the right way and given the right model."""

from typing import NamedTuple

import numpy as np

from wenyuan.glyphs.recognizer import Recognizer, Scores
from wenyuan.language.variants import is_simplified, is_traditional

# Glyphs that are this legible on average are upright, and in a script that the model knows.
LEGIBLE = 0.62
# Old books have a few of the forms that became simplified ones, among many more that did not.
_FEWEST_SIMPLIFIED = 2


class ScriptCounts(NamedTuple):
    """How many glyphs were read as forms that only one of the scripts uses."""

    simplified: int
    traditional: int

    def is_simplified(self, favour: float = 1) -> bool:
        """Whether the simplified forms prevail, if each counts `favour` times."""
        return self.simplified >= _FEWEST_SIMPLIFIED and favour * self.simplified >= self.traditional


def legibilities(scores: Scores) -> np.ndarray:
    """About the probability [N] that each glyph is clearly some character."""
    return np.exp(scores.log_probs[:, 0]) * scores.clarity.clip(0, 1)


def legibility(glyphs: list[np.ndarray], recognizer: Recognizer) -> float:
    """The mean legibility of one or more glyphs."""
    return float(legibilities(recognizer.score(recognizer.embed_glyphs(glyphs), quick=True)).mean())


def count_scripts(characters: np.ndarray) -> ScriptCounts:
    return ScriptCounts(sum(map(is_simplified, characters)), sum(map(is_traditional, characters)))
