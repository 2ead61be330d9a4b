"""One web page about a corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from html import escape
from typing import Any, NamedTuple

import numpy as np
from sklearn.manifold import TSNE

from wenyuan.corpus import charts
from wenyuan.corpus.clustering import Clustering
from wenyuan.corpus.documents import Document
from wenyuan.corpus.evaluation import Confusion

_MAPPED = 1200
_EXCERPT = 60
_STYLE = """
body { max-width: 60em; margin: 2em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif; color: #222; }
h2 { margin-top: 2em; } table { border-collapse: collapse; } svg { display: block; margin: 1em 0; }
svg { max-width: 100%; height: auto; } .table { overflow-x: auto; } h1 { overflow-wrap: anywhere; }
td, th { padding: 4px 12px; border-bottom: 1px solid #ddd; text-align: left; vertical-align: top;
  white-space: pre-line; }"""


class Listing(NamedTuple):
    """What the page shows of a document."""

    label: str
    date: str | None
    excerpt: str

    @classmethod
    def of(cls, document: Document) -> "Listing":
        label = document.label or (f"{document.predicted} (predicted)" if document.predicted else "no label")
        return cls(label, document.date or document.arrived, " ".join(document.text[:_EXCERPT].split()))


def report_page(
    name: str,
    documents: Sequence[Listing],
    found: Clustering,
    weightings: Sequence[Mapping],
    confusion: Confusion | None,
) -> Iterator[str]:
    yield f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>{escape(name)}</title>'
    yield '<meta name="viewport" content="width=device-width">'
    yield f"<style>{_STYLE}</style>\n"
    yield f"<h1>{escape(name)}: {len(documents):,} documents</h1>\n<h2>Labels over time</h2>"
    dated = [(str(each.date), each.label) for each in documents if _is_date(each.date)]
    picture, left_out = charts.timeline(dated) if dated else ("", 0)
    yield f"<p>{len(dated):,} documents have a date; a feed's entry without one has the day on which it came."
    if left_out:
        yield f" Of those, {left_out:,} are far from the others or too vague, and are not drawn."
    yield f"</p>{picture}"
    yield _table(
        {"label": label, "documents": count}
        for label, count in Counter(each.label for each in documents).most_common(200)
    )
    if confusion:
        yield f"<h2>The weightings compared</h2>{charts.comparison(weightings)}"
        yield "<h2>Confusions</h2><p>With the best weighting, on documents that it did not learn from.</p>"
        yield confusion.svg()
        yield _table(confusion.classes())
    else:
        yield "<p>Weightings and confusions need documents of two labels or more.</p>"
    yield f"<h2>{len(found.clusters)} clusters</h2><p>Near points are alike. Point at one to read its opening.</p>"
    yield _map(documents, found)
    yield _table(_described(number, documents, found) for number in range(len(found.clusters)))


def _is_date(date: str | None) -> bool:
    with suppress(ValueError):
        return not np.isnat(np.datetime64(date))
    return False


def _map(documents: Sequence[Listing], found: Clustering) -> str:
    rows = np.random.default_rng(0).permutation(len(documents))[:_MAPPED]
    points = np.pad(found.points[rows], ((0, 0), (0, 1)))
    if len(rows) > 10:
        points = TSNE(perplexity=min(30, len(rows) / 4), max_iter=400, random_state=0).fit_transform(points)
    names = [" ".join([str(number), *each.words[:2]]) for number, each in enumerate(found.clusters)]
    return charts.cluster_map(points[:, :2], found.assignments[rows], [documents[row].excerpt for row in rows], names)


def _described(number: int, documents: Sequence[Listing], found: Clustering) -> dict[str, Any]:
    rows = np.flatnonzero(found.assignments == number)
    typical = rows[np.argsort(-found.closeness[rows])[:3]]
    excerpts = "\n".join(documents[row].excerpt for row in typical)
    return {
        "cluster": number,
        "documents": len(rows),
        "terms": " ".join(found.clusters[number].words),
        "excerpts": excerpts,
    }


def _table(rows: Iterable[Mapping[str, Any]]) -> str:
    listed = list(rows)
    lines = ["".join(f"<th>{escape(name)}" for name in listed[0])]
    lines += ("".join(f"<td>{escape(str(value))}" for value in row.values()) for row in listed)
    return '<div class="table"><table>' + "".join(f"<tr>{line}" for line in lines) + "</table></div>\n"
