import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import SAMPLE_CORPUS, shared, wenyuan
from lxml import html
from test_corpus import NEWS, UNSEEN, ingest, trained

from wenyuan.corpus import duplicates, feeds, terms
from wenyuan.corpus.cleaning import clean
from wenyuan.corpus.clustering import cluster
from wenyuan.corpus.counting import count_terms
from wenyuan.corpus.documents import Document, Layout
from wenyuan.corpus.sources import read_documents

PAIRS = [(row["label"], row["text"]) for row in NEWS]


def read(source):
    return [(each.label, each.text) for each in read_documents([source]) if not each.error]


def test_every_saved_form_gives_its_documents():
    folder = shared("text/as-saved")
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        assert sorted(read(folder / name), key=str) == sorted(map(tuple, expected), key=str), name


@pytest.mark.parametrize(
    "form",
    ["{0}\t{1}\n", "{1}\t{0}\r\n", "__label__{0} {1}\n", "<doc>\n<class>{0}</class><content>{1}</content></doc>\n"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "gb18030"])
def test_many_documents_in_a_text_file_and_one_bad_byte(tmp_path, form, encoding):
    lines = [form.format(*pair).encode(encoding) for pair in PAIRS]
    lines[5] = lines[5].replace("，".encode(encoding), b"\xff", 1) if "，" in PAIRS[5][1] else b"\xff" + lines[5]
    (tmp_path / "train.txt").write_bytes(b"".join(lines))
    assert read(tmp_path) == PAIRS[:5] + PAIRS[6:]
    assert sum(bool(each.error) for each in read_documents([tmp_path])) == 1


def test_a_plain_text_with_tabs_is_one_document(tmp_path):
    (tmp_path / "a.txt").write_text("".join(f"{number}\t{text}\n" for number, (_, text) in enumerate(PAIRS)), "utf-8")
    assert len(read(tmp_path)) == 1


@pytest.mark.parametrize(("declared", "encoding", "text"), [("GBK", "gbk", "朱镕基"), ("big5", "cp950", "裏面恒春")])
@pytest.mark.parametrize("served", ["text/xml", "text/xml; charset=ISO-8859-1"])
def test_feeds_in_chinese_encodings(declared, encoding, text, served):
    item = "<item><title>{}</title><pubDate>Sat, 09 Mar 2024 10:00:00 GMT</pubDate></item>"
    items = item.format(text * 9) + item.format("人口")
    feed = f'<?xml version="1.0" encoding="{declared}"?><rss version="2.0"><channel>{items}'
    cut = feed.encode(encoding).replace("人口".encode(encoding), "人口".encode(encoding)[:-1]) + b"</channel></rss>"
    first, second = feeds.parse_feed(cut, "", Layout(), served)
    assert (first.text, first.date, second.text[0]) == (text * 9, "2024-03-09", "人")


def test_html_is_parsed_and_labels_are_not(tmp_path):
    assert (
        clean("<figure><figcaption>圖</figcaption></figure>文<!-- x -->字" + "<!--" * 20_000)
        == "圖\n文字" + "<!--" * 20_000
    )
    (tmp_path / "a.jsonl").write_text(json.dumps({"label": "<b>&\"x'", "text": "甲"}))
    assert read(tmp_path) == [("<b>&\"x'", "甲")]


def test_labels_that_are_long_numbers_stay_apart(tmp_path):
    labels = [11010501.0, 11010502.0, 2.5, float("nan")]
    pq.write_table(pa.table({"text": list("甲乙丙丁"), "label": labels}), tmp_path / "codes.parquet")
    assert [each.label for each in read_documents([tmp_path])] == ["11010501", "11010502", "2.5", None]


def test_a_changed_label_is_taken_and_other_columns_are_kept(tmp_path):
    source, row = tmp_path / "in" / "a.csv", "球队赢得联赛冠军,{},2024/3/9,=晚报\n"
    (tmp_path / "in" / "甲").mkdir(parents=True)
    (tmp_path / "in" / "甲" / "1.txt").write_text("银行下调存款利率", "utf-8")
    source.write_text("text,label,date,outlet\n" + row.format("old"), "utf-8")
    ingest(tmp_path / "out", tmp_path / "in")
    source.write_text("text,label,date,outlet\n" + row.format("newer"), "utf-8")
    (tmp_path / "in" / "甲").rename(tmp_path / "in" / "乙")
    assert ingest(tmp_path / "out", tmp_path / "in").relabelled == 2
    trained(tmp_path)
    wenyuan("corpus", "export", tmp_path / "out", "--model", tmp_path / "m", "--out", tmp_path / "all.csv")
    table = pd.read_csv(tmp_path / "all.csv")
    assert table.label.tolist() == ["newer", "乙"]
    assert table.loc[0, ["date", "outlet", "predicted"]].tolist() == ["2024-03-09", "'=晚报", "sports"]


def test_a_very_long_text_is_taken_in_pieces(monkeypatch):
    text = "".join(text for _, text in PAIRS)
    whole, signature = count_terms([text], terms.Analyzer(form=False)), duplicates.signatures([text])
    monkeypatch.setattr(terms, "_PIECE", 500)
    monkeypatch.setattr(duplicates, "_PIECE", 500)
    pieces = count_terms([text], terms.Analyzer(form=False)).over(whole.terms)
    assert abs(pieces - whole.counts).sum() < 0.02 * whole.counts.sum()
    assert (duplicates.signatures([text]) == signature).mean() > 0.9


def test_explanations_old_forms_and_texts_unlike_the_training_ones(tmp_path):
    known, strange = trained(tmp_path).predict(
        ["銀行下調存款利率，" + PAIRS[12][1], "子曰學而時習之不亦說乎" * 4], explain=True
    )
    assert (known.is_unlike, strange.is_unlike) == (False, True)
    (verdict,) = trained(tmp_path).predict(["銀行下調存款利率"], explain=True)
    assert (verdict.label, verdict.weights["銀行"] > 0) == ("finance", True)
    assert verdict.runner_up != "finance" and verdict.runner_up_confidence < verdict.confidence


def test_long_works_teach_by_their_passages_and_no_class_wins_by_its_size(tmp_path):
    texts = {label: "".join(text for own, text in PAIRS if own == label) for label in ("sports", "finance")}
    works = [Document(0, texts["sports"] * 20, "sports", "")]
    works += [Document(n, texts["finance"][40 * n : 40 * n + 120] * 60, "finance", "") for n in range(1, 7)]
    assert [each.label for each in trained(tmp_path, documents=works).predict(list(UNSEEN)[:2])] == [
        "sports",
        "finance",
    ]


def test_the_number_of_clusters_is_suggested():
    assert 3 <= len(cluster(read_documents([SAMPLE_CORPUS]), None, terms.Analyzer()).clusters) <= 6


def test_the_report(tmp_path, served):
    rows = [row | {"label": f"<{row['label']}>", "date": f"2024-{1 + number % 9}-2"} for number, row in enumerate(NEWS)]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    wenyuan("corpus", "report", tmp_path / "a.jsonl", "--out", tmp_path / "r.html", "--clusters", 4, env=served)
    page = html.parse(str(tmp_path / "r.html")).getroot()
    assert len(page.findall(".//svg")) == 4
    assert all(text in page.text_content() for text in ("<sports>", "2024-09", "entropy", "导弹"))
