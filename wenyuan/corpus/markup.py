"""The text of HTML."""

import re

from lxml import etree, html
from lxml.html import defs

_HIDDEN = ("script", "style", "noscript", "template")
_AROUND_A_PAGE = ("nav", "footer", "aside")
_BLOCKS = defs.block_tags | defs.html5_tags - {"mark", "time", "ruby", "rt", "rp", "wbr"} | {"br", "title"}
_NAMES = "|".join(defs.tags | _BLOCKS | {*_HIDDEN, "main", "picture", "path", "o:p"})
# Only HTML's own tags are markup: Chinese writers also put titles in angle brackets.
_MARKUP = rf"/?(?:{_NAMES})(?:\s[^<>]*)?/?>|!--|!doctype"
_TAG, _NO_TAG = re.compile(f"<(?:{_MARKUP})", re.I), re.compile(f"<(?!{_MARKUP})", re.I)


def without_markup(text: str) -> str:
    """Text that may have some HTML in it."""
    if not _TAG.search(text):
        return text
    # A comment that is never closed would swallow the rest.
    closed, end, rest = _NO_TAG.sub("&lt;", text).rpartition("-->")
    return _text_of(closed + end + rest.replace("<!--", ""), _HIDDEN)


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
        parts += ["\n" * (element.tag in _BLOCKS), (element.text if event == "start" else element.tail) or ""]
    return "".join(parts)
