"""What one correction says of one page. It names boxes on the scan, never glyph numbers, so it outlives the cuts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

from wenyuan.archive.page_row import id_of_name
from wenyuan.records.page import Box, Editing, NoteHalf, Region


class Slot(NamedTuple):
    """A glyph of a page that may have been corrected."""

    char: str
    box: Box
    line: int = 0
    region: Region = "body"
    half: NoteHalf | None = None
    gap: int = 0
    entry: str = ""  # the id of the correction that set or confirmed it
    source: int = -1  # the model's glyph that it is, by its place on the page; -1 if a proofreader cut it
    confidence: float = 1.0
    editing: Editing = Editing()


_LOGGED_FIELDS = Slot._fields.index("source")


class Neighbour(NamedTuple):
    """A glyph next to an edit in its line, as the author saw it."""

    char: str
    box: Box
    is_corrected: bool


class Annotation(NamedTuple):
    """An editor's decision at the glyph that has a box: the value of one field of its `Editing`."""

    box: Box
    field: Literal["opening", "mark", "begins", "kind", "direction"]
    value: str | None


@dataclass(frozen=True)
class Edit:
    """The glyphs at `replaces` give way to `glyphs`: one for one to relabel, none to delete, and so on.

    An edit of a page's lines, or one that marks it as checked, holds the `whole` page instead. An editor's holds
    `annotations`, or the `label` of the leaf.
    """

    book: str
    page: str
    replaces: Sequence[Box] = ()
    glyphs: Sequence[tuple[str, Box]] = ()
    scan: str = ""  # the id of that on which its boxes lie
    saw: Sequence[str] = ()  # the characters that it replaces
    previous: Neighbour | None = None
    following: Neighbour | None = None
    whole: Sequence[Slot] | None = None
    checked: bool = False
    page_id: str = ""
    half: NoteHalf | None = None  # of a note, if its glyphs begin that; else they are like their neighbours
    annotations: Sequence[Annotation] = ()
    label: str | None = None  # "" takes an editor's label away

    @property
    def target(self) -> str:
        """The id of its page. `book` and `page` are only what that was called at the time."""
        return self.page_id or id_of_name(self.book, self.page)

    @property
    def is_relabelling(self) -> bool:
        return self.whole is None and list(self.replaces) == [box for _, box in self.glyphs]

    @property
    def is_editorial(self) -> bool:
        """Whether it leaves the glyphs as they are."""
        return bool(self.annotations) or self.label is not None

    def footprint(self) -> set[object]:
        """The boxes on which it depends, or which it changes; or the decisions that it makes."""
        if self.is_editorial:
            return {each[:2] for each in self.annotations} or {"label"}
        beside = [] if self.is_relabelling else [each.box for each in (self.previous, self.following) if each]
        return {*self.replaces, *(box for _, box in self.glyphs), *beside, *(slot.box for slot in self.whole or ())}

    def fields(self) -> dict[str, Any]:
        """As the log holds it."""
        fields = {name: value for name, value in vars(self).items() if value or name in ("replaces", "glyphs")}
        if self.label is not None:
            fields["label"] = self.label
        return fields if self.whole is None else fields | {"whole": [slot[:_LOGGED_FIELDS] for slot in self.whole]}

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Self:
        own: dict[str, Any] = dict(fields, replaces=[Box(*box) for box in fields["replaces"]])
        own["glyphs"] = [(char, Box(*box)) for char, box in fields["glyphs"]]
        for side in own.keys() & {"previous", "following"}:
            char, box, is_corrected = own[side]
            own[side] = Neighbour(char, Box(*box), is_corrected)
        own["annotations"] = [Annotation(Box(*box), *rest) for box, *rest in own.get("annotations", ())]
        if "whole" in own:
            own["whole"] = [Slot(char, Box(*box), *rest) for char, box, *rest in own["whole"]]
        return cls(**own)
