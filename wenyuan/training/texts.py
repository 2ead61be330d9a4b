"""The texts from which the shipped language models and character frequencies are counted."""

import re
from collections import Counter
from pathlib import Path
from string import ascii_lowercase, digits

import numpy as np

from wenyuan.errors import InputError
from wenyuan.files import read_text
from wenyuan.script import HAN
from wenyuan.training.synthesis.recipes import inventory
from wenyuan.training.synthesis.shapes import find_file

_MODERN_WORDS = 1_500_000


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


def modern_text(counts: dict[str, int]) -> str:
    """Words drawn by their frequency, with punctuation, numbers and Latin words among them."""
    rng, known = np.random.default_rng(0), set(inventory("modern", Counter()))
    weights = {word: float(count) for word, count in counts.items() if known.issuperset(word)}
    total = sum(weights.values())
    shares = (
        {"，": 0.09, "。": 0.04, "、": 0.012}
        | dict.fromkeys("；：？！“”（）《》", 0.003)
        | dict.fromkeys("「」『』…·.%-/+=〇", 0.0005)
    )
    weights |= {mark: share * total for mark, share in shares.items()}
    for alphabet, longest, share in (
        (digits, 4, 0.025),
        (ascii_lowercase, 7, 0.006),
        (ascii_lowercase.upper(), 4, 0.004),
    ):
        for length in rng.integers(1, longest + 1, 3000):
            word = "".join(rng.choice(list(alphabet), length))
            weights[word] = weights.get(word, 0) + share * total / 3000
    words, chances = list(weights), np.array(list(weights.values()))
    return "".join(words[index] for index in rng.choice(len(words), _MODERN_WORDS, p=chances / chances.sum()))
