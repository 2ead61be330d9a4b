"""The language model with which pages are read, from any corpus."""

import re
from collections.abc import Iterable

from wenyuan.corpus.documents import Document, in_shards
from wenyuan.corpus.duplicates import DuplicateFinder
from wenyuan.language import ngrams
from wenyuan.language.variants import variant_groups
from wenyuan.models.reading import Model
from wenyuan.records.errors import InputError
from wenyuan.records.han import HAN

# Counting takes about 100 bytes for each character.
MAX_CHARACTERS = 40_000_000
# In a larger corpus, trigrams seen once fill the file and barely help.
SMALL_CORPUS = 2_000_000
_EDITORIAL = re.compile(f"[^{HAN}○\\s]")


def learn_language(documents: Iterable[Document], base: Model) -> tuple[Model, int]:
    """The base model's recognizer with a new language model, and the number of characters that it learned from.

    Where the base reads unpunctuated books, an editor's punctuation is left out, since it is not on their pages.
    """
    punctuated = base.language is None or base.is_punctuated
    finder = DuplicateFinder()
    texts = []
    size = 0
    for shard in in_shards(documents):
        for document, repeat in zip(shard, finder.add_texts([each.text for each in shard]), strict=True):
            if repeat is None:
                texts.append(document.text if punctuated else _EDITORIAL.sub("", document.text))
                size += len(texts[-1])
        if size > MAX_CHARACTERS:
            raise InputError(f"the corpus is past the limit of {MAX_CHARACTERS:,} characters: choose a part of it")
    if not any(text.strip() for text in texts):
        raise InputError("the corpus holds no Chinese text")
    language = ngrams.fit(texts, () if punctuated else variant_groups(), 1 if size < SMALL_CORPUS else 2)
    return Model(base.recognizer, language, base.cutter), size
