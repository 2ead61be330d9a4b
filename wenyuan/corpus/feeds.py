"""Documents from RSS and Atom feeds. Only the feed is fetched, never the pages that it links to."""

import io
from collections.abc import Mapping

import feedparser

from wenyuan import web
from wenyuan.corpus.documents import Document, Layout, clean
from wenyuan.errors import InputError

MAX_FEED_BYTES = 20 << 20
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


def fetch_feed(
    address: str, layout: Layout, seen: Mapping[str, str], timeout: float = 30
) -> tuple[list[Document], dict[str, str]]:
    """The feed's entries, unless it is as it was when `seen`; and the validators to send next time."""
    headers = {request: seen[answer] for answer, request in _CONDITIONS.items() if seen.get(answer)}
    content, answered = web.fetch(address, MAX_FEED_BYTES, timeout, headers)
    if content is None:
        return [], dict(seen)
    documents = parse_feed(content, address, layout, answered.get("content-type", "application/xml"))
    return documents, {name: answered[name] for name in _CONDITIONS if name in answered}


def parse_feed(content: bytes, source: str, layout: Layout, content_type: str = "application/xml") -> list[Document]:
    content_type = f"application/xml; charset={layout.encoding}" if layout.encoding else content_type
    feed = feedparser.parse(io.BytesIO(content), response_headers={"content-type": content_type})
    if not feed.get("version") or (feed.bozo and not feed.entries):
        raise InputError("it is not an RSS or Atom feed")
    # feedparser's last resort reads any bytes as a Western code page, which would garble Chinese.
    if isinstance(feed.get("bozo_exception"), feedparser.CharacterEncodingOverride) and feed.encoding != "utf-8":
        raise InputError("the feed is not in the encoding that it declares: name the right one with --encoding")
    documents = []
    for entry in feed.entries:
        body = "\n".join(part.value for part in entry.get("content", ())) or entry.get("summary", "")
        text = clean(f"{entry.get('title', '')}\n{body}")
        documents.append(Document(entry.get("id") or entry.get("link") or text[:200], text, layout.label, source))
    return documents
