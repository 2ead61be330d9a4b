"""Forms of one character. They are folded to model, align and search; what is stored keeps its code points."""

from functools import cache
from importlib import resources


def _groups(name: str) -> list[str]:
    lines = (resources.files("wenyuan.data") / name).read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def variant_groups() -> list[str]:
    """The forms of each character, the standard one first."""
    return _groups("variants.txt")


@cache
def _folding(name: str) -> dict[int, str]:
    return {ord(form): group[0] for group in _groups(name) for form in group[1:]}


def fold(text: str) -> str:
    """Replace each variant by its standard form."""
    return text.translate(_folding("variants.txt"))


def fold_for_search(text: str) -> str:
    """Fold variant and traditional forms to simplified ones. The length stays the same."""
    return text.translate(search_folding())


def search_folding() -> dict[int, str]:
    """For the code point of each form that a search folds, the character that stands for it."""
    return _folding("search-forms.txt")


@cache
def folding_of_all_forms() -> dict[int, str]:
    """That, with the rare forms of a full table. No model depends on it, so it may grow."""
    return search_folding() | _folding("rare-forms.txt")


def is_traditional(character: str) -> bool:
    """Whether simplified script writes a character otherwise."""
    return ord(character[0]) in _folding("simplified.txt")


def is_simplified(character: str) -> bool:
    """Whether a character is a simplified form that traditional script, as Big5 has it, does not use."""
    return character in _simplified_forms() and not character.encode("big5", "ignore")


@cache
def _simplified_forms() -> frozenset[str]:
    return frozenset(_folding("simplified.txt").values())
