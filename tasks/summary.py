"""The artifacts and the log with which a digitization or reprocessing ends."""

import base64
import io

from PIL import Image

from wenyuan.pipeline.outcome import Outcome
from wenyuan.records.errors import InputError
from wenyuan.records.page import DoubtfulPage
from wenyuan.scans.images import load_scan
from wenyuan.tasks.artifacts import escaped, publish, publish_table
from wenyuan.tasks.common import in_place, log

_MOST_ROWS = 200
_WORST_PAGES = 4
_THUMBNAIL = (320, 320)


def summarize(outcome: Outcome) -> None:
    """Each book's expected accuracy; the failed, doubtful and changed pages; and thumbnails of the worst."""
    failures = outcome.failures + outcome.left
    counts = {
        "from_scans": outcome.pages_read,
        "from_stored_features": outcome.pages_reread,
        "up_to_date": outcome.up_to_date,
        "waiting": outcome.waiting,
        "failed": len(failures),
    }
    log("Pages: " + ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()) + ".")
    for notice in outcome.notices()[:_MOST_ROWS]:
        log(notice)
    models = ", ".join(f"{name} ({count:,})" for name, count in outcome.models.items() if name)
    log(f"{outcome.characters:,} characters; {outcome.pages_doubtful:,} doubtful pages. Models: {models or 'none'}.")
    others = {"characters": outcome.characters, "characters_changed": outcome.characters_changed, "models": models}
    publish_table("summary", "This run", [{"pages": sum(counts.values())} | counts | others])
    tables: dict[tuple[str, str], list[dict[str, object]]] = {
        ("failed-pages", f"{len(failures):,} failed pages"): [
            {"page": page, "cause": cause} for page, cause in failures[:_MOST_ROWS]
        ],
        ("doubtful-pages", f"{outcome.pages_doubtful:,} doubtful pages, worst first"): [
            {"page": page.name, "expected_accuracy": page.expected_accuracy, "flags": ", ".join(page.flags)}
            for page in outcome.worst
        ],
        ("changed-pages", f"{outcome.pages_changed:,} pages whose text changed"): [
            {"page": page.name} | {name: value for name, value in page._asdict().items() if name != "name"}
            for page in outcome.most_changed
        ],
        ("known-pages", "Pages that the archive had before"): [
            {"what": each} for each in outcome.notices()[:_MOST_ROWS]
        ],
        ("books", "The expected accuracy of what was read of each book, worst first"): _books(outcome)[:_MOST_ROWS],
    }
    for (key, title), rows in tables.items():
        if rows:
            publish_table(key, title, rows)
    if worst := [page for page in outcome.worst if page.scan][:_WORST_PAGES]:
        publish("worst-pages", "The worst pages", "\n\n".join(map(_thumbnail, worst)))


def _books(outcome: Outcome) -> list[dict[str, object]]:
    return [
        {
            "book": book,
            "pages": totals.pages_done,
            "failed": totals.pages_failed,
            "characters": totals.characters,
            "before": outcome.before[book].expected_accuracy if book in outcome.before else None,
            "after": totals.expected_accuracy,
        }
        for book, totals in sorted(outcome.after.items(), key=lambda item: item[1].expected_accuracy or 0)
    ]


def _thumbnail(page: DoubtfulPage) -> str:
    assert page.scan is not None
    caption = f"**{escaped(page.name)}**: expected accuracy {page.expected_accuracy:.3f}"
    try:
        image = Image.fromarray(load_scan(page.scan))
    except InputError:
        return caption
    image.thumbnail(_THUMBNAIL)
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=60)
    return f"{caption}\n\n![scan](data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()})"


publish_summary = in_place(summarize, "summarize")
