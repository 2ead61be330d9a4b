"""Headings in type that show themselves by their numbers, such as 一、 or （一）, and not by their size."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from wenyuan.edition.paragraphs import BookLine
from wenyuan.edition.sheets import NUMERAL
from wenyuan.language.variants import fold_for_search

# The ways of numbering, in their usual order of rank.
_WAYS = [
    re.compile(fold_for_search(way))
    for way in (f"第{NUMERAL}章", f"第{NUMERAL}節", f"{NUMERAL}[、，.]", f"[（(]{NUMERAL}[）)〉]")
]
# After its number a heading has a short phrase, and no sentence. A colon may end it, and is often misread.
_PHRASE = re.compile("[^。，；：！？,;:]{1,14}[：:；，]?")


def numbered_headings(stretches: Sequence[Sequence[BookLine]]) -> dict[int, int]:
    """The rank, from 1, of each such line by its number. Another in the book must be numbered in the same way."""
    ways = [_way(own[0]) for own in stretches]
    # A line that has another number of its kind right above or below it is an item of a list.
    beside = zip([None, *ways], [*ways[1:], None], strict=False)
    heads = [
        way if way is not None and way not in neighbours and _is_phrase(own, way) else None
        for own, way, neighbours in zip(stretches, ways, beside, strict=False)
    ]
    counts = Counter(way for way in heads if way is not None)
    # A heading that stands right above another is of a higher rank, whatever is usual.
    above = Counter(upper for upper, lower in pairwise(heads) if upper is not None and lower is not None)
    ranked = sorted((way for way in counts if counts[way] > 1), key=lambda way: (not above[way], way))
    return {own[0].number: 1 + ranked.index(way) for own, way in zip(stretches, heads, strict=True) if way in ranked}


def _way(line: BookLine) -> int | None:
    if not line.is_typeset or line.column.kind not in ("text", "heading"):
        return None
    text = fold_for_search(line.column.row.text)
    return next((way for way, number in enumerate(_WAYS) if number.match(text)), None)


def _is_phrase(stretch: Sequence[BookLine], way: int) -> bool:
    rest = _WAYS[way].sub("", fold_for_search(stretch[0].column.row.text), count=1)
    return len(stretch) == 1 and bool(_PHRASE.fullmatch(rest))
