"""Bending a language model toward one book, from a few of its pages."""

from collections import Counter
from dataclasses import replace

import numpy as np

from wenyuan.language.ngrams import STEP, LanguageModel, code_points

# The book's own frequencies have up to this share of the mixture, and half of that with so many characters.
_BOOK_SHARE = 0.22
_TRUSTED_LENGTH = 500
# A passage of so many characters repeats its own words, as a dictionary's entry does its headword.
_PASSAGE = 300


def adapted(language: LanguageModel, text: str) -> LanguageModel:
    """A copy in which each character of the text is likelier, in any context, as far as the book uses it more.

    So a carver's own form, or a name that fills the book, is no longer overruled by a commoner look-alike.
    """
    counts = Counter(text)
    characters = "".join(counts)
    tokens, form_costs = language.encode(characters)
    usual = np.exp(-STEP * language.tables.unigram_costs[tokens] - form_costs)
    share = _BOOK_SHARE * len(text) / (len(text) + _TRUSTED_LENGTH)
    # Only what recurs from passage to passage says much of the next page, so one passage's share is left out.
    passages = Counter(each for start in range(0, len(text), _PASSAGE) for each in set(text[start : start + _PASSAGE]))
    own = np.array([count - count / passages[each] for each, count in counts.items()]) / len(text)
    gains = np.log1p(share / (1 - share) * own / usual)

    forms, places = np.unique(np.r_[code_points(characters), language.forms], return_index=True)
    every_token = np.r_[tokens, language.form_tokens].astype(language.form_tokens.dtype)
    every_cost = np.r_[form_costs - gains, language.form_costs].astype(np.float32)
    return replace(language, forms=forms, form_tokens=every_token[places], form_costs=every_cost[places])
