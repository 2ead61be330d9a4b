"""The texts from which the shipped language models and character frequencies are counted."""

import re
from pathlib import Path

import numpy as np

from wenyuan.io.files import read_text
from wenyuan.language.variants import is_traditional
from wenyuan.records.errors import InputError
from wenyuan.records.han import HAN
from wenyuan.training.synthesis.shapes import find_file

_MODERN_WORDS = 1_200_000
_WORD_POWER = 0.7
# Prose counts so many times. Of each classical work, so many characters do.
_PROSE_WEIGHT = 2
_EDITION_LENGTH = 2500


def classical_texts(folder: Path) -> list[str]:
    """Unpunctuated texts, from a folder for each division."""
    paths = sorted(folder.glob("*/*.txt"))
    if not paths:
        raise InputError(f"{folder} holds no folders of .txt files")
    return [re.sub(f"[^{HAN}○]", " ", read_text(path)) for path in paths]


def punctuated_texts(folder: Path) -> list[str]:
    """Modern editions as an old book would have them: in traditional forms, and without their punctuation.

    OpenCC goes by words, which keeps most of 云 and 雲, 后 and 後, and 里 and 裏 apart.
    """
    from opencc import OpenCC

    paths = sorted(folder.glob("*.txt"))
    if not paths:
        raise InputError(f"{folder} holds no .txt files")
    to_traditional = OpenCC("s2t").convert
    return [re.sub(f"[^{HAN}\n]", "", to_traditional(read_text(path))) for path in paths]


def word_counts(sources: Path) -> dict[str, int]:
    """jieba's list of modern words."""
    lines = read_text(find_file("dict.txt", sources), "utf-8").splitlines()
    return {word: int(count) for word, count, _ in map(str.split, lines)}


def modern_prose(folder: Path) -> list[str]:
    """Running text in either script, a paragraph a line."""
    paths = sorted(folder.glob("*.txt"))
    if not paths:
        raise InputError(f"{folder} holds no .txt files")
    return [read_text(path) for path in paths]


def simplified_texts(prose: Path | None, sources: Path, punctuated: Path | None) -> list[str]:
    """What the language of `modern` is counted from: prose, words drawn by their frequency, and classical quotation."""
    from opencc import OpenCC

    running = list(map(OpenCC("tw2sp").convert, modern_prose(prose) if prose else ()))
    editions = [read_text(path)[:_EDITION_LENGTH] for path in sorted(punctuated.glob("*.txt"))] if punctuated else []
    return [*running * _PROSE_WEIGHT, _drawn_words(word_counts(sources)), *editions]


def _drawn_words(counts: dict[str, int]) -> str:
    """Words apart from each other. Rare ones are drawn more often than they occur, so that they are known at all."""
    rng = np.random.default_rng(0)
    words = [word for word in counts if len(word) > 1 and not any(map(is_traditional, word))]
    weights = np.array([counts[word] for word in words], float) ** _WORD_POWER
    return " ".join(words[index] for index in rng.choice(len(words), _MODERN_WORDS, p=weights / weights.sum()))
