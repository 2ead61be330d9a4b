"""The acceptance report: for each volume, what was read, how well, and who checked what."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from html import escape
from importlib.metadata import version

from wenyuan.review.shelf import book_details, shelf
from wenyuan.review.team import Team
from wenyuan.search.hits import Answer
from wenyuan.search.index import Index

_STYLE = """body { max-width: 70em; margin: 2em auto; padding: 0 1em; }
body { font: 15px/1.5 system-ui, sans-serif; color: #26221e; }
.table { overflow-x: auto; } table { border-collapse: collapse; margin: 0.6em 0 1.2em; }
th, td { padding: 4px 12px; border-bottom: 1px solid #ddd4c2; text-align: left; vertical-align: top; }
th, small { font-weight: normal; color: #766d60; } h2 { margin-top: 2em; }"""
_METHOD = (
    "Expected accuracy is the model's own estimate, with checked characters counted as right. Sampled accuracy comes "
    "from people, who checked randomly drawn lines; its interval holds the true figure 95 times in 100. A sample "
    "does not show a line that was missed altogether. "
    "預估準確率是模型自己的估計；抽檢準確率來自人工核對的隨機行，括號內為 95% 信賴區間。"
)
_VOLUMES = (
    "書 Volume",
    "頁 Pages",
    "失敗 Failed",
    "字 Characters",
    "預估 Expected",
    "抽檢 Sampled",
    "已校 Checked pages",
    "已覆核 Confirmed",
)
_PEOPLE = "校者 Person", "字 Characters", "已校 Checked pages", "已覆核 Confirmed", "抽檢行 Sampled lines"


def report(index: Index) -> Iterator[str]:
    """As a web page."""
    books = [book_details(index, each["book"]) for each in shelf(index)]
    title = f"驗收報告 Acceptance report: {escape(index.store.path.name)}"
    yield f'<!DOCTYPE html>\n<html lang="zh-Hant"><meta charset="utf-8"><title>{title}</title>'
    yield f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>\n<h1>{title}</h1>'
    yield f"<p><small>Wenyuan {version('wenyuan')}, {datetime.now():%Y-%m-%d %H:%M}. {_METHOD}</small></p>\n"
    yield _table(_VOLUMES, map(_summary, books))
    for book in books:
        yield f"<h2>{escape(book['book'])}</h2>\n"
        yield _table((), [(field, value) for field, value in book["record"].items() if value])
        yield _table(("警示 Flag", "頁 Pages"), book["flags"].items())
        yield _table(("失敗頁 Failed page", "原因 Cause"), [(each["page"], each["error"]) for each in book["failures"]])
        yield _table(_PEOPLE, _people(index, book)) or "<p>尚未校對。Nobody has checked this volume.</p>"
    yield "</html>\n"


def _summary(book: Answer) -> tuple:
    expected = book["expected_accuracy"]
    sampled = book["sampled"]
    found = "—"
    if sampled:
        interval = f"{1 - sampled['high']:.2%}–{1 - sampled['low']:.2%}"
        found = f"{1 - sampled['rate']:.2%} ({interval}); {sampled['errors']:,} errors in {sampled['lines']:,} lines"
    counts = book["pages"], len(book["failures"]), book["glyphs"]
    return (
        book["book"],
        *counts,
        f"{expected:.2%}" if expected else "—",
        found,
        book["pages_checked"],
        book["pages_confirmed"],
    )


def _people(index: Index, book: Answer) -> list[tuple]:
    people = {each["name"]: each for each in Team(index).by_person(book["book"])}
    return [
        (
            name or "未登入 not logged in",
            *(people.get(name, {}).get(count, 0) for count in ("glyphs", "pages_checked", "pages_confirmed")),
            book["sampled_by"].get(name, 0),
        )
        for name in {**people, **book["sampled_by"]}
    ]


def _table(heads: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    def cell(value: object) -> str:
        return f"<td>{value:,}" if isinstance(value, int) else f"<td>{escape(str(value))}"

    body = "".join(f"<tr>{''.join(map(cell, row))}\n" for row in rows)
    return body and f'<div class="table"><table><tr>{"".join(f"<th>{head}" for head in heads)}\n{body}</table></div>\n'
