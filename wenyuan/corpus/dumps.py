"""Text files that hold many documents: a label and a text on each line, or `<doc>` records."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from wenyuan.corpus.documents import Document, Layout, clean
from wenyuan.corpus.rows import BAD_BYTES, has_bad_bytes, label_of, row_document
from wenyuan.corpus.tables import head_of, opened

Reader = Callable[[Path, Layout], Iterator[Document]]
_LABEL = r"[^\s，。；：！？]{1,24}"
# fastText's form; the label first; the label last.
_FASTTEXT = re.compile(r"(?:__label__(?P<label>\S+)[\s,]+)+(?P<text>.+)")
_LINE_FORMS = re.compile(rf"(?P<label>{_LABEL})\t(?P<text>\S.*)"), re.compile(rf"(?P<text>\S.*)\t(?P<label>{_LABEL})")
# Most lines must have the form, and the labels must repeat, as the first words of a plain text's lines do not.
_FITTING_SHARE, _FEWEST_LINES, _MOST_LABELS = 0.9, 4, 0.8
_FIELD = re.compile(r"<(\w+)>(.*?)</\1>", re.DOTALL)


def dump_reader(path: Path, layout: Layout, is_labelled: bool) -> Reader | None:
    """None for a file that is one document. One whose folder `is_labelled` is not looked at for labels after tabs."""
    head = head_of(path, layout)
    if re.match(r"\s*(<\?xml[^>]*>\s*)?(<\w+>\s*)?<doc[\s>]", head):
        return _read_records
    lines = list(filter(None, map(str.strip, head.splitlines())))
    for form in (_FASTTEXT, *(() if is_labelled else _LINE_FORMS)):
        matches = list(filter(None, map(form.fullmatch, lines)))
        labels, texts = ({match[part] for match in matches} for part in ("label", "text"))
        repeats = len(lines) >= _FEWEST_LINES and len(labels) <= _MOST_LABELS * len(texts)
        if matches and len(matches) >= _FITTING_SHARE * len(lines) and (repeats or form is _FASTTEXT):
            return lambda path, layout: _read_lines(path, layout, form)  # noqa: B023
    return None


def _read_lines(path: Path, layout: Layout, form: re.Pattern) -> Iterator[Document]:
    with opened(path, layout) as stream:
        lines = ((number, line.strip()) for number, line in enumerate(stream, 1) if line.strip(" \t\r\n\0\x1a"))
        for index, (number, line) in enumerate(lines):
            match = form.fullmatch(line)
            if match is None or has_bad_bytes(line):
                cause = BAD_BYTES if match else "it does not have a label and a text, as the others do"
                yield Document(index, "", None, str(path), f"line {number}: {cause}")
            elif (match["label"], match["text"]) != ("label", "text"):
                yield Document(index, clean(match["text"]), label_of(match["label"]), str(path))


def _read_records(path: Path, layout: Layout) -> Iterator[Document]:
    """As Sogou's corpora and Wikipedia's extracts have them. They are not valid XML."""
    with opened(path, layout) as stream:
        for index, record in enumerate(_records(stream)):
            opening, _, inner = record[record.find("<doc") :].partition(">")
            fields = dict(re.findall(r'(\w+)="([^"]*)"', opening)) | (dict(_FIELD.findall(inner)) or {"text": inner})
            if has_bad_bytes(record):
                yield Document(index, "", None, str(path), f"record {index + 1}: {BAD_BYTES}")
            else:
                yield row_document(fields, index, path, layout)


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
