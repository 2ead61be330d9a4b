"""A text is read as it was meant; where that is in doubt, its file is stopped and the option named."""

import io
import zipfile
from datetime import datetime

import docx
import pytest
from conftest import wenyuan

from wenyuan.corpus import charts, feeds
from wenyuan.corpus.cleaning import clean
from wenyuan.corpus.dates import date_of
from wenyuan.corpus.documents import Layout
from wenyuan.corpus.sources import read_documents
from wenyuan.io.files import as_cell

ROWS = [
    {"id": f"n{n}", "label": "甲乙"[n % 2], "text": f"第{n}篇的正文。", "date": f"2024-03-0{1 + n % 2}"}
    for n in range(8)
]


def read(path, content, **layout):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents([path], Layout(**layout, needs_dates=True)))


def tabbed(columns, header=None):
    return "".join(
        "\t".join(row) + "\n" for row in [header or columns, *([row[name] for name in columns] for row in ROWS)]
    )


@pytest.mark.parametrize("name", ["a.tsv", "a.txt"])
@pytest.mark.parametrize(
    ("columns", "header", "layout"),
    [
        (["id", "label", "text", "date"], None, {}),
        (["id", "text", "label"], None, {}),
        (["text", "label"], ["content", "category"], {}),
        (["label", "text", "date"], ["栏目", "稿件", "date"], {"text_column": "稿件", "label_column": "栏目"}),
        (["id", "label", "text"], None, {"text_column": "3", "label_column": "2"}),
    ],
)
def test_a_header_comes_before_any_guess(tmp_path, name, columns, header, layout):
    documents = read(tmp_path / name, tabbed(columns, header), **layout)
    assert [(each.label, each.text) for each in documents] == [(row["label"], row["text"]) for row in ROWS]


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("a.csv", "title,story\n短题,这才是长长的正文。\n", "--text-column"),
        ("a.tsv", tabbed(["id", "text", "label"]).partition("\n")[2], "--text-column"),
        ("a.csv", "text,date\n甲,9/3/2024\n乙,1/4/2024\n", "--date-order"),
    ],
)
def test_a_file_with_two_readings_is_stopped(tmp_path, name, content, option):
    (failure,) = read(tmp_path / name, content)
    assert option in failure.error


@pytest.mark.parametrize(
    "text",
    ["使用<script>标签时要小心。正文。", "若a<b 且 c>d", "若a<b>c", "http://a.cn/?x=1&region=bj&copy=2", "R&D; <论语>"],
)
def test_plain_text_stays_as_it_is(tmp_path, text):
    assert clean(text) == read(tmp_path / "a.txt", text)[0].text == text
    assert clean(f"<p>{text}</p>") == text.replace("<b>", "")


def test_markup_in_records_pages_and_kanripos_files(tmp_path):
    records = f'<doc title="水">水是H<sub>2</sub>O。</doc><doc title="行">甲{"<br>" * 10_000}乙</doc>'
    assert [each.text for each in read(tmp_path / "a.dat", records)] == ["水是H2O。", "甲\n乙"]
    page = "<ruby>温<rp>(</rp><rt>wēn</rt><rp>)</rp></ruby>故 &lt;p&gt;新&lt;/p&gt;"
    assert read(tmp_path / "a.html", page)[0].text == "温故 <p>新</p>"
    kanripo = "# -*- mode: mandoku-view; -*-\n#+TITLE: 論語\n"
    kanripo += "<pb:KR1_001-1a>¶\n子曰學(馬融/曰子)¶\n<pb:KR1_001-1b>¶\n(者男/子也)而時習¶\n"
    assert read(tmp_path / "a.txt", kanripo)[0].text == "子曰學(馬融曰子者男子也)而時習"
    assert [each.label for each in read(tmp_path / "b.txt", "__label__财经,银行 利率\n__label__财经,股市 上涨\n")] == [
        "财经"
    ] * 2


def test_words_ruby_and_text_boxes(tmp_path):
    def run(text):
        return f"<w:r><w:t>{text}</w:t></w:r>"

    boxed = f"<w:pict><w:txbxContent><w:p>{run('框中')}</w:p></w:txbxContent></w:pict>"
    ruby = f"<w:r><w:ruby><w:rt>{run('wēn')}</w:rt><w:rubyBase>{run('温')}</w:rubyBase></w:ruby></w:r>"
    choices = f'<mc:Choice Requires="w14">{boxed}</mc:Choice><mc:Fallback>{boxed}</mc:Fallback>'
    choices = f"<mc:AlternateContent>{choices}</mc:AlternateContent>"
    body = f"<w:body><w:p>{ruby}{run('故&lt;br&gt;')}</w:p><w:p><w:r>{choices}</w:r></w:p>"
    blank, made = io.BytesIO(), io.BytesIO()
    docx.Document().save(blank)
    with zipfile.ZipFile(blank) as old, zipfile.ZipFile(made, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"<w:body>", body.encode()))
    assert read(tmp_path / "a.docx", made.getvalue())[0].text == "温故<br>\n框中"


@pytest.mark.parametrize(
    "written",
    [
        "9.3.2024",
        "9 March 2024",
        "Mar 9, 2024",
        "9-Mar-24",
        45360,
        "45360.5",
        "2024年3月9日",
        "二〇二四年三月九日",
        "２０２４/３/９",
        20240309,
        1709985600,
        datetime(2024, 3, 9, 7),
        "Sat, 09 Mar 2024 07:00:00 +0800",
    ],
)
def test_dates(written):
    assert date_of(written) == "2024-03-09"


def test_the_order_of_day_and_month_is_that_of_the_column_or_the_option(tmp_path):
    table = "text,date\n" + "甲,9/3/2024\n" * 300
    assert read(tmp_path / "a.csv", table + "乙,25/3/2024\n")[0].date == "2024-03-09"
    assert read(tmp_path / "a.csv", table + "乙,3/25/2024\n")[0].date == "2024-09-03"
    assert read(tmp_path / "a.csv", table, date_order="month-first")[0].date == "2024-09-03"
    assert [date_of(each) for each in ("2024-03", "March 2024", 2024, "2024-13-01", "soon")] == [
        "2024-03",
        "2024-03",
        "2024",
        None,
        None,
    ]


def test_a_feeds_entry_keeps_its_own_day():
    item = "<item><title>早报</title><pubDate>Sat, 09 Mar 2024 07:00:00 +0800</pubDate></item>"
    assert (
        feeds.parse_feed(f'<rss version="2.0"><channel>{item}</channel></rss>'.encode(), "", Layout())[0].date
        == "2024-03-09"
    )


def test_a_number_is_no_formula():
    assert list(map(as_cell, ["-5.2", "-5+2", "-A1", "=1", "+86"])) == ["-5.2", "'-5+2", "'-A1", "'=1", "'+86"]


def test_the_timeline_leaves_out_what_is_far_off_and_draws_no_month_as_a_day():
    days = [(f"2024-03-{day:02}", "甲") for day in range(1, 29)]
    picture, left_out = charts.timeline([("1970-01-01", "甲"), *days])
    assert left_out == 1 and "2024-03-28" in picture and "1970" not in picture
    picture, left_out = charts.timeline([*days, *[("2024-04", "乙")] * 9])
    assert left_out == 0 and "2024-04 乙: 9" in picture


def test_a_dry_run_says_how_it_reads_and_stores_nothing(tmp_path):
    (tmp_path / "a.tsv").write_text(tabbed(["date", "text", "label"], ["日期", "正文", "类别"]), "utf-8")
    shown = wenyuan("corpus", "ingest", tmp_path / "a.tsv", "--archive", tmp_path / "out", "--dry-run").stdout
    assert (
        all(each in shown for each in ("TSV", "正文", "类别", "日期", "第2篇", "2024-03-02")) and "第3篇" not in shown
    )
    assert not (tmp_path / "out").exists()
