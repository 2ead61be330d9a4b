import csv
import json
import time

import numpy as np
import pandas as pd
import pytest
from conftest import SAMPLE_CORPUS, shared, wenyuan
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree
from scipy.sparse import csr_array
from sklearn.metrics import normalized_mutual_info_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from wenyuan.archive.store import Store
from wenyuan.corpus import feeds, fitting, matrix
from wenyuan.corpus.cleaning import clean
from wenyuan.corpus.clustering import cluster
from wenyuan.corpus.counting import Lexicon, count_terms
from wenyuan.corpus.documents import Document, Layout
from wenyuan.corpus.duplicates import DuplicateFinder
from wenyuan.corpus.estimators import TermCounter, TermWeighting
from wenyuan.corpus.examples import Examples, for_training
from wenyuan.corpus.language import learn_language
from wenyuan.corpus.model import TextModel
from wenyuan.corpus.sources import read_documents
from wenyuan.corpus.terms import Analyzer
from wenyuan.corpus.weighting import entropy_factors
from wenyuan.io import web
from wenyuan.models.reading import load_model
from wenyuan.pipeline import ingesting

NEWS = [json.loads(line) for line in SAMPLE_CORPUS.read_text("utf-8").splitlines()]
UNSEEN = {
    "球队赢得联赛冠军": "sports",
    "银行下调存款利率": "finance",
    "海军举行导弹演习": "military",
    "博物馆展出书画": "culture",
}
LOG = np.log(3 / 2)


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [
        ("binary", [1, 1, 0]),
        ("count", [3, 1, 0]),
        ("tf", [3 / 4, 1 / 4, 0]),
        ("tfidf", [3 / 4 * 3 / 2, 1 / 4 * 3 / 4, 0]),
        ("tfidf-log", [3 / 4 * LOG, 0, 0]),
        ("sublinear", [(1 + np.log(3)) * LOG, 0, 0]),
    ],
)
def test_weightings_on_a_worked_example(weighting, expected):
    # Three documents. The first term is in one of them, the second in all, the third in two.
    weights = TermWeighting(weighting).fit_transform([[3, 1, 0], [0, 2, 1], [0, 1, 4]])
    assert np.allclose(weights.toarray()[0], expected)


def test_entropy_weighs_a_term_by_how_unevenly_the_classes_use_it():
    # Two classes of two documents. The first term is in one class, the second in both alike, the third in the other.
    vectors = csr_array(np.array([[1, 1, 0], [1, 0, 0], [0, 1, 1], [0, 0, 1]], float))
    factors = entropy_factors(vectors, np.array([0, 0, 1, 1]), np.array([2, 2, 2]), 4)
    uneven = np.sqrt(1 + 5 / 6 * np.log2(5 / 6) + 1 / 6 * np.log2(1 / 6))
    assert np.allclose(factors * np.log(4 / 3), [uneven, 0, uneven], atol=1e-6)


def test_entropy_learns_nothing_from_the_documents_held_out(tmp_path):
    rng = np.random.default_rng(0)
    noise = ["".join(map(chr, rng.integers(0x4E00, 0x5200, 40))) for _ in range(300)]
    fitted = fitted_to(tmp_path, "blend", [Document(n, text, "甲乙"[n % 2], "") for n, text in enumerate(noise)])
    assert np.mean(np.array(fitted.truths) == fitted.held_out) < 0.62


def counted(text, **settings):
    terms, counts = count_terms(["别的", text], Analyzer(form=False, **settings))
    return {term: count for term, count in zip(terms.to_pylist(), counts.toarray()[1], strict=True) if count}


def test_words_ngrams_and_a_user_dictionary():
    assert counted("我们喜欢ＮＢＡ nba", ngrams=0) == {"w:我们": 1, "w:喜欢": 1, "w:nba": 2}
    assert counted("之𤣥之", words=False).items() >= {"c:之": 2, "c:𤣥": 1, "c:之𤣥": 1, "c:𤣥之": 1}.items()
    assert "w:扫描识别器" not in counted("使用扫描识别器", ngrams=0)
    assert "w:扫描识别器" in counted("使用扫描识别器", ngrams=0, user_words=(("扫描识别器", None),))


@given(st.lists(st.text(max_size=30), min_size=1, max_size=4))
def test_a_text_has_the_same_terms_in_any_batch(texts):
    texts = [clean(text) for text in texts]
    analyzer = Analyzer(ngrams=3)
    together = count_terms(texts, analyzer)
    alone = count_terms(texts[-1:], analyzer)
    assert np.array_equal(together.over(alone.terms).toarray()[-1], alone.counts.toarray()[0])
    known, totals = Lexicon(alone.terms).count(texts, analyzer)
    assert np.array_equal(known.toarray(), together.over(alone.terms).toarray())
    assert np.array_equal(totals, together.totals())


def test_the_transformers_make_a_pipeline():
    pipeline = make_pipeline(TermCounter(), TermWeighting("binary"), LinearSVC())
    pipeline.fit([row["text"] for row in NEWS], [row["label"] for row in NEWS])
    assert pipeline.predict(list(UNSEEN)).tolist() == list(UNSEEN.values())


def fitted_to(folder, classifier, documents, encoder=None):
    examples, analyzer = Examples(matrix.Roster(), keeps_texts=True), for_training(Analyzer())
    shards = enumerate(map(examples.split, examples.roster.shards(documents or read_documents([SAMPLE_CORPUS]))))
    paths = [matrix.count_shard(folder / str(number), texts, analyzer) for number, texts in shards]
    vectorizer = matrix.fit_vectorizer(paths, len(examples.owners), analyzer, "entropy")
    fitted = fitting.fit(matrix.assemble(paths, vectorizer), examples, vectorizer, classifier, encoder)
    fitted.model.familiar = examples.familiar(paths, vectorizer)
    return fitted


def trained(folder, classifier="blend", documents=None):
    fitted_to(folder, classifier, documents).model.save(folder / "m")
    return TextModel.load(folder / "m")


@pytest.mark.parametrize("classifier", ["blend", "svm", "nb", "logistic", "knn"])
def test_each_classifier_labels_explains_and_doubts(tmp_path, classifier):
    *known, unknown = trained(tmp_path, classifier).predict([*UNSEEN, "xyz"], explain=True)
    assert [each.label for each in known] == list(UNSEEN.values())
    assert "利率" in known[1].words
    assert unknown.confidence < min(each.confidence for each in known)


def test_two_classes_of_one_document_each(tmp_path):
    model = trained(tmp_path, "nb", [Document(0, "银行利率", "甲", ""), Document(1, "球队比赛", "乙", "")])
    assert model.labels == ["乙", "甲"]


def test_clusters_follow_subjects():
    found = cluster(read_documents([SAMPLE_CORPUS]), 4, Analyzer())
    assert normalized_mutual_info_score([row["label"] for row in NEWS], found.assignments) > 0.7
    assert any("导弹" in each.words for each in found.clusters)


def test_cleaning_removes_markup_and_keeps_text():
    assert (
        clean("<p>甲&nbsp&nbsp;乙\0\0</p><script>x()</script><b>爲</b>&lt;丙&gt; <论语> 1<2")
        == "甲  乙\n爲<丙> <论语> 1<2"
    )


def test_exact_and_near_duplicates():
    long, finder = "".join(row["text"] for row in NEWS[:12]), DuplicateFinder()
    assert finder.add_texts([long, NEWS[20]["text"], long]) == [None, None, (0, "exact")]
    assert finder.add_texts(["转载：" + long[:-9], long[:150] + NEWS[30]["text"] * 3]) == [(0, "near"), None]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_tables_as_spreadsheets_save_them(tmp_path, encoding, delimiter):
    rows = [[row["label"], row["text"] + f'\n"又"{delimiter}及'] for row in NEWS]
    with (tmp_path / "a.csv").open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows([["新闻导出"], [], [" Label", "正文"], *rows, ["", ""]])
    assert [[each.label, each.text] for each in read_documents([tmp_path / "a.csv"])] == rows


def test_folders_pages_parquet_and_bad_files(tmp_path):
    (tmp_path / "體育").mkdir()
    (tmp_path / "體育" / "1.txt").write_bytes("主隊在下半場連進兩球，逆轉對手。".encode("big5") + bytes(300))
    (tmp_path / "體育" / "2.HTML").write_text("<html><nav>首页</nav><h1>标题</h1><p>正文</p></html>", "gbk")
    (tmp_path / "體育" / "3.txt").write_bytes(b"\xff\x81\xff\x30\xff")
    (tmp_path / ".DS_Store").write_bytes(b"\0\1")
    pd.DataFrame({"内容": ["甲"], "类别": [3]}).to_parquet(tmp_path / "a.parquet")
    (tmp_path / "b.jsonl").write_text('{"text": "乙", "id": "x"}\n{"text": \n{"words": "丙"}\n', "utf-8")
    found = list(read_documents([tmp_path]))
    expected = [("甲", "3"), ("乙", None), ("主隊在下半場連進兩球，逆轉對手。", "體育"), ("标题\n正文", "體育")]
    assert [(each.text, each.label) for each in found if not each.error] == expected
    causes = [each.error for each in found if each.error]
    assert ["line 2" in causes[0], "--text-column" in causes[1], "--encoding" in causes[2]] == [True] * 3


def test_sogou_as_found():
    documents = list(read_documents([shared("text/sogou-as-found")]))
    assert sum(not each.error for each in documents) >= 290
    assert not any(mark in each.text for each in documents for mark in ("\0", "&nbsp", "\ufffd" * 3))


def ingest(archive, *sources, model=None, executor=None, **layout):
    with Store.create(archive).writing("corpus") as writer:
        return ingesting.ingest(
            writer, list(map(str, sources)), Layout(**layout, needs_dates=True), model, executor, 0.3
        )


def test_a_second_ingestion_takes_only_what_is_new(tmp_path):
    source, lines = tmp_path / "a.jsonl", SAMPLE_CORPUS.read_text("utf-8").splitlines(keepends=True)
    source.write_text("".join(lines[:30]), "utf-8")
    assert ingest(tmp_path / "out", source).new == 30
    assert ingest(tmp_path / "out", source).unchanged_sources == 1
    source.write_text("".join(lines[30:] + lines[:30] + lines[:1]), "utf-8")
    assert ingest(tmp_path / "out", source).new == 11
    table = pd.read_parquet(tmp_path / "out" / "documents")
    assert table.dropna(subset="duplicate")[["number", "duplicate", "duplicate_of"]].values.tolist() == [
        [40, "exact", 0]
    ]
    assert trained(tmp_path, documents=read_documents([tmp_path / "out"])).vectorizer.documents == 40


def rss(texts):
    items = "".join(
        f"<item><guid>{text}</guid><description>&lt;p&gt;{text}&lt;/p&gt;</description></item>" for text in texts
    )
    return f'<?xml version="1.0" encoding="gb2312"?><rss version="2.0"><channel>{items}</channel></rss>'.encode(
        "gb2312"
    )


def test_feeds_are_retried_asked_conditionally_and_classified_on_arrival(tmp_path, website, monkeypatch):
    monkeypatch.setattr(web.time, "sleep", lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.45)))
    texts = list(UNSEEN)[:2]

    def feed(request):
        if len(website.requests) == 1:
            return 503, {}, b""
        tag = str(len(texts))
        return (304, {}, b"") if request.headers["If-None-Match"] == tag else (200, {"ETag": tag}, rss(texts))

    website.routes["/feed"] = feed
    trained(tmp_path)
    assert ingest(tmp_path / "out", f"{website.url}/feed", model=tmp_path / "m").predicted == {
        "sports": 1,
        "finance": 1,
    }
    assert ingest(tmp_path / "out", f"{website.url}/feed").unchanged_sources == 1
    texts += list(UNSEEN)[2:]
    assert ingest(tmp_path / "out", f"{website.url}/feed").new == 2
    assert pd.read_parquet(tmp_path / "out" / "documents").text.tolist() == texts

    monkeypatch.setattr(feeds, "MAX_FEED_BYTES", 1 << 20)
    website.routes["/slow"] = lambda _: (time.sleep(0.45), (200, {}, rss(texts)))[1]
    website.routes["/huge"] = lambda _: (200, {}, bytes(2 << 20))
    website.routes["/page"] = lambda _: (200, {}, b"<html>hello</html>")
    failures = ingest(
        tmp_path / "out", *(f"{website.url}/{name}" for name in ("slow", "huge", "page", "gone"))
    ).failures
    for (_, cause), expected in zip(failures, ("timed out", "limit of 1 MB", "not an RSS", "404"), strict=True):
        assert expected in cause


def test_a_digitized_book_is_a_corpus_and_teaches_a_language_model(sample_archive):
    (book,) = read_documents([sample_archive])
    assert book.id == "鈔書"
    assert "而後能讀" in book.text
    base = load_model("classical")
    assert learn_language([book], base)[0].language.cost("鈔書小記") < base.language.cost("鈔書小記") - 5


def test_the_commands_from_ingestion_to_evaluation(tmp_path, served, prefect):
    out, model = tmp_path / "out", tmp_path / "model"
    assert "40 new documents" in wenyuan("corpus", "ingest", SAMPLE_CORPUS, "--archive", out, env=served).stdout
    wenyuan("corpus", "train", out, "--out", model, env=served)
    vocabulary, features = (pd.read_parquet(f"{model}.tables/{name}.parquet") for name in ("vocabulary", "features"))
    assert vocabulary.set_index("term").documents["w:导弹"] == 3
    assert "w:球迷" in set(vocabulary.term[features.terms[0]])
    (tmp_path / "new.tsv").write_text("".join(f"{text}\t{label}\n" for text, label in UNSEEN.items()), "utf-8")
    wenyuan(
        "corpus", "classify", tmp_path / "new.tsv", "--text-column", 1, "--model", model, "--out", tmp_path / "o.jsonl"
    )
    assert pd.read_json(tmp_path / "o.jsonl", lines=True)[["id", "label"]].values.tolist() == [
        list(each) for each in enumerate(UNSEEN.values())
    ]
    compared = wenyuan("corpus", "evaluate", out, "--compare", "--json", "--plot", tmp_path / "c.svg", env=served)
    assert len(json.loads(compared.stdout)["weightings"]) == 7
    assert "sports" in etree.parse(tmp_path / "c.svg").xpath("//text()")
    assert {"weightings", "confusion", "ingested"} <= {artifact["key"] for artifact in prefect("/artifacts/filter")}
