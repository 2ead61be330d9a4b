"""What the app's requests may hold."""

import re
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, Field

from wenyuan.records.errors import InputError
from wenyuan.records.page import Box

_LONGEST_READING = 16
_SELECTOR = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")


class StaleError(InputError):
    """The author saw something that has since changed."""


class Author(NamedTuple):
    name: str = ""  # nobody has logged in
    tab: str = ""


def _reading(char: str) -> str:
    if not 0 < len(char) <= _LONGEST_READING or any(each.isspace() or each < " " for each in char):
        raise ValueError(f"a reading is one character, or a description of up to {_LONGEST_READING} with no spaces")
    letters = _SELECTOR.sub("", char).replace("'", "")
    if _SELECTOR.match(char) or (len(letters) > 1 and letters.isalnum()):
        raise ValueError(f"{char} is not one character")
    return char


Reading = Annotated[str, AfterValidator(_reading)]
Side = Annotated[float, Field(ge=0, lt=2**31, allow_inf_nan=False)]
Sides = Annotated[tuple[Side, Side, Side, Side], AfterValidator(lambda sides: Box(*map(int, sides)))]


class OnPage(BaseModel):
    """A page is named by its book and name, or by its number in `/api/contents`."""

    page: int | None = None
    book: str | None = None
    name: str | None = None


class Correction(OnPage):
    replaces: list[Sides]
    glyphs: list[tuple[Reading, Sides]]
    seen: list[str] | None = None  # each replaced glyph's `seen`
    state: str | None = None  # the page's, where the whole page was seen
    # The glyph next to which new ones are inserted. By default their boxes decide.
    after: Sides | None = None
    before: Sides | None = None


class PageChange(OnPage):
    state: str
    action: Literal["check", "confirm", "role", "add", "move", "turn"]
    boxes: list[Sides] = []  # the glyphs that get a role, or one of the line that moves
    role: Literal["body", "note", "margin"] = "body"
    glyphs: list[tuple[Reading, Sides]] = []  # of the line that is added
    step: int = Field(1, ge=-3, le=3)  # places later for a line; quarter turns anticlockwise for a page


class Claim(BaseModel):
    book: str
    first: str | None = None  # by default, the book's first and last pages
    last: str | None = None
