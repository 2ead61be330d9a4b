"""Documents from RSS and Atom feeds. Only the feed is fetched, never the pages that it links to."""

import io
import re
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import feedparser

from wenyuan.corpus.cleaning import clean
from wenyuan.corpus.dates import date_of
from wenyuan.corpus.documents import Document, Layout
from wenyuan.io import web
from wenyuan.io.credentials import shown_address, without_keys_of
from wenyuan.io.files import decode, guess_encoding
from wenyuan.records.errors import InputError

MAX_FEED_BYTES = 20 << 20
_DECLARED = re.compile(r"""\s*<\?xml[^>]*encoding=["']([\w-]+)""")
_CHARSET = re.compile(r"charset=\W?([\w-]+)")
_FRONT_PAGE = re.compile(r"https?://[^/]+/?")
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


def fetch_feed(
    address: str, layout: Layout, seen: Mapping[str, str], timeout: float = 30
) -> tuple[list[Document], dict[str, str]]:
    """The feed's entries, unless it is as it was when `seen`; and the validators to send next time."""
    headers = {request: seen[answer] for answer, request in _CONDITIONS.items() if seen.get(answer)}
    content, answered = web.fetch(address, MAX_FEED_BYTES, timeout, headers)
    if content is None:
        return [], dict(seen)
    documents = parse_feed(content, shown_address(address), layout, answered.get("content-type", ""))
    validators = {name: answered[name] for name in _CONDITIONS if name in answered}
    return [_without_keys(document, address) for document in documents], validators


def _without_keys(document: Document, address: str) -> Document:
    extra = {field: without_keys_of(address, value) for field, value in (document.extra or {}).items()}
    return document._replace(id=without_keys_of(address, str(document.id)), extra=extra)


def read_feed(path: Path, layout: Layout) -> list[Document]:
    if path.stat().st_size > MAX_FEED_BYTES:
        raise InputError(f"it is past the limit of {MAX_FEED_BYTES >> 20} MB for a feed")
    return parse_feed(path.read_bytes(), str(path), layout)


def parse_feed(content: bytes, source: str, layout: Layout, content_type: str = "") -> list[Document]:
    """What the feed declares outranks what its server says, which is often only the server's default."""
    declared = _DECLARED.match(content[:200].decode("latin-1")) or _CHARSET.search(content_type)
    text = decode(content, layout.encoding or guess_encoding(content, declared and declared[1]), tolerant=True)
    stream = io.BytesIO(text.lstrip().encode())
    as_utf8 = {"content-type": "application/xml; charset=utf-8"}
    feed = feedparser.parse(stream, response_headers=as_utf8, sanitize_html=False, resolve_relative_uris=False)
    if not feed.get("version") or (feed.bozo and not feed.entries):
        raise InputError("it is not an RSS or Atom feed")
    names = [entry.get("id") or entry.get("link", "") for entry in feed.entries]
    counts = Counter([*names, feed.feed.get("link")])
    documents = []
    for entry, name in zip(feed.entries, names, strict=True):
        title = clean(entry.get("title", ""))
        body = clean("\n".join(part.value for part in entry.get("content", ())) or entry.get("summary", ""))
        text = body if body.startswith(title) else f"{title}\n{body}".strip()
        # Some feeds give every entry the address of their front page.
        is_own = name and counts[name] == 1 and not _FRONT_PAGE.fullmatch(name)
        # feedparser's own `get` would warn, and give `published` for a missing `updated`.
        moment = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
        date = date_of(entry.get("published") or dict.get(entry, "updated")) or (
            time.strftime("%Y-%m-%d", moment) if moment else None
        )
        extra = {field: entry.get(field) for field in ("link", "author", "published")} | {
            "outlet": feed.feed.get("title")
        }
        known = {field: value for field, value in extra.items() if value}
        document = Document(name if is_own else text[:200], text, layout.label, source, None, date, known)
        documents.append(document._replace(has_id=bool(is_own), arrived=time.strftime("%Y-%m-%d")))
    return documents
