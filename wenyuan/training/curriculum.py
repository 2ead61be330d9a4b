"""What the recognizer learns from: freshly drawn glyphs, wrong cuts, and real glyphs mixed in from the start."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from wenyuan.language.variants import fold
from wenyuan.training.synthesis.rescan import jostled, rescanned
from wenyuan.training.synthesis.scribe import Scribe

# The share of drawn samples given to each kind of non-character: part, half, stacked, abreast, dirt.
_NON_CHARACTER_SHARES = (0.02, 0.012, 0.025, 0.008, 0.012)
# A character with n real glyphs in a book is shown in proportion to this power of n, and a book to this of its size.
_CHARACTER_POWER = 0.55
_BOOK_POWER = 0.5


class Batch(NamedTuple):
    glyphs: list[np.ndarray]
    labels: np.ndarray  # past the last character, they are kinds of non-character
    is_real: np.ndarray


class Curriculum:
    """`priors` says how often each class is drawn, and `real_priors` how often it is shown as a real glyph.

    Transcribers seldom keep a book's own forms, so a real glyph may be any form of its label. Forms share `names`.
    """

    def __init__(self, scribe: Scribe, counts: np.ndarray, books: Iterable[Iterable[tuple[str, np.ndarray]]]) -> None:
        self.scribe = scribe
        # Common characters are drawn more often, but none never.
        weights = (counts / counts.sum() + 3e-7) ** 0.42
        self.priors = np.r_[weights / weights.sum() * (1 - sum(_NON_CHARACTER_SHARES)), _NON_CHARACTER_SHARES]
        standard = [*map(fold, scribe.characters), *(f"kind {kind}" for kind in range(len(_NON_CHARACTER_SHARES)))]
        self.names = np.unique(standard, return_inverse=True)[1]
        number = {character: label for label, character in enumerate(scribe.characters)}
        self._real = list[np.ndarray]()
        labels = [np.empty(0, int)]
        probabilities = [np.empty(0)]
        for book in books:
            known = [(number.get(char, number.get(fold(char))), glyph) for char, glyph in book]
            self._real += [glyph for label, glyph in known if label is not None]
            labels.append(np.array([label for label, _ in known if label is not None], int))
            own = np.bincount(labels[-1])[labels[-1]] ** (_CHARACTER_POWER - 1)
            probabilities.append(own / own.sum() * len(own) ** _BOOK_POWER)
        self._real_labels = np.concatenate(labels)
        shares = np.concatenate(probabilities)
        self._real_odds = shares.cumsum() / shares.sum() if self._real else shares
        by_name = np.bincount(self.names[self._real_labels], np.diff(self._real_odds, prepend=0), len(self.names))
        shown = by_name[self.names] * self.priors / np.bincount(self.names, self.priors)[self.names]
        self.real_priors = 0.98 * shown + 0.02 * self.priors

    def batch(self, size: int, rng: np.random.Generator) -> Batch:
        known = len(self.scribe.characters)
        recipe = self.scribe.recipe
        real = round(size * recipe.real_share) if self._real else 0
        labels = np.sort(rng.choice(len(self.priors), size - real, p=self.priors))
        glyphs = self.scribe.glyphs(labels[labels < known], rng)
        # Wrong cuts come from running text, where common characters are commoner still.
        running = self.priors[:known] ** 1.5
        pairs = rng.choice(known, (len(labels) - len(glyphs), 2), p=running / running.sum())
        for kind, (first, second) in zip(labels[len(glyphs) :] - known, pairs, strict=True):
            glyphs.append(self.scribe.non_character(kind, first, second, rng))
        if recipe.is_rescanned:
            glyphs = [rescanned(each, glyphs[index - 1], recipe.small_scans, rng) for index, each in enumerate(glyphs)]
        rows = np.searchsorted(self._real_odds[:-1], rng.random(real))
        glyphs += [jostled(self._real[row], rng) for row in rows]
        return Batch(glyphs, np.r_[labels, self._real_labels[rows]], np.arange(size) >= len(labels))
