"""Cleaning a text. Markup is removed only from what is markup, and other code points stay as they are."""

import html
import re
from html.entities import html5

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
# Only a whole entity is one: `&copy=2` is part of an address. But crawlers often drop the semicolon of a space.
_ENTITY = re.compile(r"&(?:amp;)*(?:(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[A-Za-z]\w{1,30};)|nbsp)")
_KANRIPO = re.compile(r"(?m)^<pb:[^<>\n]*>¶|\A# ?-\*- mode: ?mandoku")
_KANRIPO_MARKUP = re.compile(r"(?m)^#.*\n?|^\*+ |<(?:pb|md):[^<>]*>")
_KANRIPO_NOTE = re.compile(r"\(([^()]*)\)")


def clean(text: str) -> str:
    """Text that may have been taken from a web page, with or without its tags."""
    if "<" in text:
        from wenyuan.corpus.markup import is_markup, without_markup

        if is_markup(text):
            return tidy(without_markup(_ENTITY.sub(_once_escaped, without_controls(text))))
    return tidy(_ENTITY.sub(_unescaped, text) if "&" in text else text)


def clean_file(text: str) -> str:
    """As `clean`, or as a file of the Kanripo repositories, whose lines are those of the page."""
    if not _KANRIPO.search(text[:10_000]):
        return clean(text)
    joined = re.sub(r"¶\r?\n?", "", _KANRIPO_MARKUP.sub("", text)).replace(")(", "")
    notes_whole = _KANRIPO_NOTE.sub(lambda note: note[0].replace("/", ""), joined)
    return tidy(re.sub(r"&KR\d+;", "〓", notes_whole))


def tidy(text: str) -> str:
    """Without control characters, blank lines, and blanks at the ends of lines."""
    if text.isprintable():
        return text.strip()
    return "\n".join(filter(None, map(str.strip, without_controls(text).splitlines())))


def without_controls(text: str) -> str:
    return _CONTROLS.sub("", text)


def _unescaped(entity: re.Match) -> str:
    name = entity[1] or "nbsp;"
    return html.unescape(f"&{name}").replace("\xa0", " ") if name.startswith("#") or name in html5 else entity[0]


def _once_escaped(entity: re.Match) -> str:
    return f"&{entity[1] or 'nbsp;'}"
