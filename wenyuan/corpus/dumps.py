"""Text files that hold many documents: a table, a label and a text on each line, or `<doc>` records."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from wenyuan.corpus.documents import Layout
from wenyuan.corpus.markup import TAG_NAMES
from wenyuan.corpus.pieces import BadRow, Row, Table
from wenyuan.corpus.rows import BAD_BYTES, has_bad_bytes, names_columns
from wenyuan.corpus.tables import delimited_rows, head_of, opened
from wenyuan.records.errors import InputError

_LABEL = r"[^\s，。；：！？]{1,24}"
_FASTTEXT = re.compile(r"__label__(?P<label>[^\s,]+)[\s,]+(?:__label__[^\s,]+[\s,]+)*(?P<text>.+)")
_LINE_FORMS = {
    "label⇥text lines": re.compile(rf"(?P<label>{_LABEL})\t(?P<text>\S.*)"),
    "text⇥label lines": re.compile(rf"(?P<text>\S.*)\t(?P<label>{_LABEL})"),
}
# Most lines must have the form, and the labels must repeat, as the first words of a plain text's lines do not.
_FITTING_SHARE = 0.9
_FEWEST_LINES = 4
_MOST_LABELS = 0.8
_OPENING = re.compile(r"\s*<(\w+)>")
# Within a record, any other tag of HTML is part of its text.
_MARKUP = TAG_NAMES - {"title", "label", "body", "time", "article", "source", "summary", "link"}
_CHOOSE = "give --text-column and --label-column as numbers from 1"


def find_dump(path: Path, layout: Layout, is_labelled: bool) -> Table | None:
    """None for a file that is one document. One whose folder `is_labelled` is not looked at for labels after tabs."""
    head = head_of(path, layout)
    lines = list(filter(None, map(str.strip, head.splitlines())))
    if re.match(r"\s*(<\?xml[^>]*>\s*)?(<\w+>\s*)?<doc[\s>]", head):
        return Table("<doc> records", partial(_record_rows, path, layout))
    if _is_usual(list(map(_FASTTEXT.fullmatch, lines))):
        return Table("fastText lines", partial(_line_rows, path, layout, _FASTTEXT))
    has_tabs = _is_usual(["\t" in line for line in lines])
    is_declared = layout.text_column or layout.label_column
    if has_tabs and (is_declared or names_columns(lines[0].split("\t"), layout)):
        return Table("TSV", partial(delimited_rows, path, layout))
    fitting = [name for name, form in _LINE_FORMS.items() if has_tabs and not is_labelled and _has_labels(lines, form)]
    if fitting and _is_usual([line.count("\t") > 1 for line in lines]):
        raise InputError(f"it has three columns or more, and no header: {_CHOOSE}")
    if len(fitting) > 1:
        raise InputError(f"either of its columns may be the label: {_CHOOSE}")
    return Table(fitting[0], partial(_line_rows, path, layout, _LINE_FORMS[fitting[0]])) if fitting else None


def _is_usual(holds: Sequence[object]) -> bool:
    return sum(map(bool, holds)) >= max(1, _FITTING_SHARE * len(holds))


def _has_labels(lines: Sequence[str], form: re.Pattern) -> bool:
    matches = list(map(form.fullmatch, lines))
    labels, texts = ({match[part] for match in matches if match} for part in ("label", "text"))
    return _is_usual(matches) and len(lines) >= _FEWEST_LINES and len(labels) <= _MOST_LABELS * len(texts)


def _line_rows(path: Path, layout: Layout, form: re.Pattern) -> Iterator[Row]:
    with opened(path, layout) as stream:
        for number, line in enumerate(stream, 1):
            if has_bad_bytes(line):
                yield BadRow(f"line {number}: {BAD_BYTES}")
            elif match := form.fullmatch(line.strip()):
                yield match.groupdict()
            elif line.strip(" \t\r\n\0\x1a"):
                yield BadRow(f"line {number}: it does not have a label and a text, as the others do")


def _record_rows(path: Path, layout: Layout) -> Iterator[Row]:
    """As Sogou's corpora and Wikipedia's extracts have them. They are not valid XML."""
    with opened(path, layout) as stream:
        for number, record in enumerate(_records(stream), 1):
            opening, _, inner = record[record.find("<doc") :].partition(">")
            fields = dict(re.findall(r'(\w+)="([^"]*)"', opening)) | _fields(inner)
            yield BadRow(f"record {number}: {BAD_BYTES}") if has_bad_bytes(record) else fields


def _fields(inner: str) -> dict[str, str]:
    """The elements with which a record begins. Whatever follows them is its text."""
    fields = {}
    place = 0
    while (opening := _OPENING.match(inner, place)) and opening[1] not in _MARKUP:
        end = inner.find(f"</{opening[1]}>", opening.end())
        if end < 0:
            break
        fields[opening[1]] = inner[opening.end() : end]
        place = end + len(f"</{opening[1]}>")
    return {"text": inner[place:]} | fields if inner[place:].strip() or not fields else fields


def _records(lines: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    for line in lines:
        *ended, rest = line.split("</doc>")
        for part in ended:
            yield "".join([*pending, part])
            pending = []
        pending.append(rest)
    if "<doc" in "".join(pending):
        yield "".join(pending)
