"""The text of HTML."""

import re
from html import escape

from lxml import etree, html
from lxml.html import defs

# Ruby is a gloss on the text, and no part of it.
_HIDDEN = ("script", "style", "noscript", "template", "rt", "rp")
_AROUND_A_PAGE = ("nav", "footer", "aside")
_BLOCKS = defs.block_tags | defs.html5_tags - {"mark", "time", "ruby", "rt", "rp", "wbr"} | {"br", "title"}
# Only HTML's own tags are markup: Chinese writers also put titles in angle brackets.
TAG_NAMES = frozenset(defs.tags | _BLOCKS | {*_HIDDEN, "main", "picture", "path", "rb", "o:p"})
_VOID = frozenset(("br", "hr", "img"))
_ATTRIBUTE = r"""\s+[A-Za-z_:][-\w:.]*+(?:\s*=\s*(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))?"""
_TAG = re.compile(rf"<(/?)({'|'.join(sorted(TAG_NAMES))})((?:{_ATTRIBUTE})*+)\s*(/?)>", re.IGNORECASE)
_PART = re.compile(rf"{_TAG.pattern}|<!--|<!doctype|<|&(?!#?\w+;)", re.IGNORECASE)


def is_markup(text: str) -> bool:
    """Whether it has a tag that is closed, or needs no closing. A text may merely speak of `<script>`, or of a<b>c."""
    opened = set()
    for closing, name, attributes, is_closed in (tag.groups() for tag in _TAG.finditer(text)):
        name = name.lower()
        if is_closed or name in _VOID or "=" in attributes or (closing and (name in opened or name in _BLOCKS)):
            return True
        opened.add(name)
    return False


def without_markup(text: str) -> str:
    """Text with some HTML in it. What is no tag stays, and so does all that follows one that is never closed."""
    lowered = text.lower()
    last_ends = {name: lowered.rfind(f"</{name}") for name in ("script", "style", "title", "textarea", "template")}
    last_comment_end = text.rfind("-->")

    def kept(part: re.Match) -> str:
        if part[0] == "<!--":
            return part[0] if part.start() < last_comment_end else "&lt;!--"
        is_unclosed = part[2] and not part[1] and last_ends.get(part[2].lower(), len(text)) < part.start()
        return escape(part[0]) if is_unclosed or len(part[0]) == 1 else part[0]

    return _text_of(_PART.sub(kept, text), _HIDDEN)


def page_text(page: str) -> str:
    """A whole web page, without its menus."""
    return _text_of(page, _HIDDEN + _AROUND_A_PAGE)


def _text_of(markup: str, dropped: tuple[str, ...]) -> str:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    try:
        root = html.document_fromstring(markup.encode(), parser)
    except etree.ParserError:
        return ""
    etree.strip_elements(root, *dropped, with_tail=False)
    parts = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        parts += [("\n" if element.tag in _BLOCKS else ""), (element.text if event == "start" else element.tail) or ""]
    return "".join(parts).replace("\xa0", " ")
