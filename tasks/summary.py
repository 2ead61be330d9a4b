"""The artifacts with which a digitization or reprocessing ends."""

import base64
import io

import pyarrow.compute as pc
from PIL import Image

from wenyuan.archive import rows
from wenyuan.archive.catalogue import read_catalogue, summarize
from wenyuan.archive.jobs import Outcome
from wenyuan.archive.planning import COLUMNS, Plan
from wenyuan.archive.store import Store
from wenyuan.errors import InputError
from wenyuan.scans.images import load_scan
from wenyuan.tasks.artifacts import escaped, publish, publish_table
from wenyuan.tasks.common import in_place

_MOST_ROWS = 200
_WORST_PAGES = 4
_THUMBNAIL = (320, 320)


def _publish_summary(store: Store, plan: Plan, outcome: Outcome) -> None:
    """Each book's expected accuracy, the failed and the doubtful pages, and thumbnails of the worst."""
    counts: dict[str, object] = {name: value for name, value in vars(outcome).items() if isinstance(value, int)}
    counts["models"] = ", ".join(filter(None, outcome.models))
    failures = outcome.failures + plan.left
    publish_table("summary", "This run", [counts | {"pages_failed": len(failures), "up_to_date": plan.up_to_date}])
    if failures:
        listed = [{"page": page, "cause": cause} for page, cause in failures[:_MOST_ROWS]]
        publish_table("failed-pages", f"{len(failures):,} failed pages", listed)
    if outcome.worst:
        doubts = [
            {"page": page.name, "expected_accuracy": page.expected_accuracy, "flags": ", ".join(page.flags)}
            for page in outcome.worst
        ]
        publish_table("doubtful-pages", f"{outcome.pages_doubtful:,} doubtful pages, worst first", doubts)
    touched = sorted({page.book for job in plan.sections.values() for page in job.readings()})
    if not touched:
        return
    pages = read_catalogue(store, [*COLUMNS, "characters"]).pages.filter(pc.field("book").isin(touched))
    books = sorted(summarize(pages), key=lambda book: book["expected_accuracy"] or 0)
    publish_table("books", "Books, worst first", books[:_MOST_ROWS])
    # A rereading from stored features opens no scan, not even for a thumbnail.
    if plan.count("draft"):
        worst = pages.filter(pc.field("expected_accuracy") < 1).sort_by("expected_accuracy").slice(0, _WORST_PAGES)
        publish("worst-pages", "The worst pages", "\n\n".join(map(_thumbnail, worst.to_pylist())))


def _thumbnail(row: rows.Row) -> str:
    caption = f"**{escaped(row['book'])} {escaped(row['page'])}**: expected accuracy {row['expected_accuracy']:.3f}"
    try:
        image = Image.fromarray(load_scan(rows.scan_of(row)))
    except InputError:
        return caption
    image.thumbnail(_THUMBNAIL)
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=60)
    return f"{caption}\n\n![scan](data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()})"


publish_summary = in_place(_publish_summary, "summarize")
