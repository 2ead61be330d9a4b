"""What the app's requests may hold."""

import re
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, BaseModel, Field, model_validator

from wenyuan.records.errors import InputError
from wenyuan.records.han import CLOSING_MARKS, OPENING_MARKS
from wenyuan.records.page import BLOCK_KINDS, Beginning, Box, Direction

_LONGEST_READING = 16
_MOST_MARKS = 4
_SELECTOR = re.compile("[\ufe00-\ufe0f\U000e0100-\U000e01ef]")


class StaleError(InputError):
    """The author saw something that has since changed."""


class ForbiddenError(InputError):
    """Only a lead may do it."""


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
    book: str
    name: str


class Correction(OnPage):
    replaces: list[Sides]
    seen: list[str]  # each replaced glyph's `seen`
    glyphs: list[tuple[Reading, Sides]]
    # For an insertion: the page's `state`, and the glyph next to which it stands. By default its box decides.
    state: str = ""
    after: Sides | None = None
    before: Sides | None = None


class PageChange(OnPage):
    state: str
    action: Literal["check", "confirm", "role", "add", "move", "turn", "region"]
    boxes: list[Sides] = []  # the glyphs that get a role, one of the line that moves, or a region to read
    role: Literal["body", "note", "margin"] = "body"
    glyphs: list[tuple[Reading, Sides]] = []  # of the line that is added
    step: int = Field(1, ge=-3, le=3)  # places later for a line; quarter turns anticlockwise for a page
    direction: Direction | None = None  # of a region
    place: int | None = Field(None, ge=0)  # the line before which a region is read. By default, as it lies.


class Decision(BaseModel):
    """An editor's, at one glyph."""

    box: Sides
    field: Literal["opening", "mark", "begins", "kind"]
    value: str | None
    was: str | None  # as its author saw it

    @model_validator(mode="after")
    def _is_allowed(self) -> Self:
        signs = {"opening": OPENING_MARKS, "mark": CLOSING_MARKS}.get(self.field)
        if signs and not re.fullmatch(f"[{signs}]{{0,{_MOST_MARKS}}}", self.value or ""):
            raise ValueError(f"up to {_MOST_MARKS} of these marks may stand there: {signs}")
        if not signs and self.value not in (BLOCK_KINDS if self.field == "kind" else (None, *get_args(Beginning))):
            raise ValueError(f"{self.value} is no {self.field}")
        return self


class Editorial(OnPage):
    decisions: list[Decision] = []
    label: str | None = Field(None, max_length=60, pattern=r"^[^\x00-\x1f<>¶]*$")
    label_was: str = ""


class Example(OnPage):
    box: Sides


class LookAlikes(BaseModel):
    examples: list[Example] = Field(min_length=1, max_length=200)
    other_than: str | None = None
    within: str | None = None  # a book


class Dismissal(OnPage):
    key: str = Field(max_length=64)


class SampleAnswer(OnPage):
    state: str
    line: int
    wrong: list[Sides]
    missing: int = Field(ge=0, le=200)


class Claim(BaseModel):
    book: str
    first: str | None = None  # by default, the book's first and last pages
    last: str | None = None
