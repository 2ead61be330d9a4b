"""Classifying and clustering texts, beside jieba, TfidfVectorizer and LinearSVC."""

import gc
import json
import time
import timeit
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import jieba
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from benchmarks.common import SHARED, WENYUAN, Rows, main, measure
from wenyuan.cli.server import prefect_server
from wenyuan.corpus import fitting, matrix
from wenyuan.corpus.cleaning import clean
from wenyuan.corpus.clustering import cluster
from wenyuan.corpus.documents import Document
from wenyuan.corpus.encoder import Encoder
from wenyuan.corpus.examples import Examples, for_training
from wenyuan.corpus.model import TextModel
from wenyuan.corpus.sources import MAX_TEXT_BYTES, read_documents
from wenyuan.corpus.terms import Analyzer
from wenyuan.runtime.threads import use_one_thread

TEXT = SHARED / "text"
BERT = "google-bert/bert-base-chinese"


def _fit(
    documents: Sequence[Document],
    analyzer: Analyzer,
    work: Path,
    classifier: Any = "blend",
    weighting: Any = "entropy",
    encoder: Encoder | None = None,
) -> fitting.Fitted:
    examples = Examples(matrix.Roster(), keeps_texts=bool(encoder))
    analyzer = for_training(analyzer)
    shards = enumerate(map(examples.split, examples.roster.shards(documents)))
    paths = [matrix.count_shard(work / str(number), texts, analyzer) for number, texts in shards]
    vectorizer = matrix.fit_vectorizer(paths, len(examples.owners), analyzer, weighting)
    fitted = fitting.fit(matrix.assemble(paths, vectorizer), examples, vectorizer, classifier, encoder)
    fitted.model.familiar = examples.familiar(paths, vectorizer)
    return fitted


def _right(model: TextModel, documents: Sequence[Document]) -> np.ndarray:
    predictions = model.predict([each.text for each in documents])
    return np.array([each.label == document.label for each, document in zip(predictions, documents, strict=True)])


def _labels(model: Any, texts: list[str]) -> Sequence[str]:
    if isinstance(model, TextModel):
        return [each.label for each in model.predict(list(map(clean, texts)))]
    return model.predict(texts)


def _baseline(characters: bool) -> Any:
    words = TfidfVectorizer(tokenizer=jieba.lcut, token_pattern=None, sublinear_tf=True)
    ngrams = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(make_union(words, ngrams) if characters else words, LinearSVC())


def accuracy(work: Path) -> Rows:
    """test accuracy, and CPU time from raw text to label: the quicker of two warm rounds"""
    use_one_thread()
    rows = []
    for name in ("sogou", "thucnews-titles"):
        train = list(read_documents([TEXT / name / "train.jsonl"]))
        test = [json.loads(line) for line in (TEXT / name / "test.jsonl").read_text("utf-8").split("\n") if line]
        recipes: dict[str, Any] = {
            "default": _fit(train, Analyzer(), work).model,
            "words": _fit(train, Analyzer(ngrams=0, form=False), work, "svm", "sublinear").model,
            "peer: words": _baseline(False),
            "peer: words and characters": _baseline(True),
        }
        for recipe, model in recipes.items():
            if not isinstance(model, TextModel):
                model.fit([each.text for each in train], [each.label for each in train])
            labelling = partial(_labels, model, [row["text"] for row in test])
            labels = labelling()
            seconds = min(timeit.repeat(labelling, timer=time.process_time, setup=gc.enable, number=1, repeat=2))
            right = np.mean(np.array(labels) == [row["label"] for row in test])
            rows.append({"set": name, "recipe": recipe, "accuracy": right, "cpu_s": seconds})
    return rows


def others(work: Path) -> Rows:
    """clustering, files as found, and start-up"""
    use_one_thread()
    figures: dict[str, Any] = {}
    for part in ("test", "train"):
        found = cluster(read_documents([TEXT / "sogou" / f"{part}.jsonl"]), 10, Analyzer())
        figures[f"NMI on sogou {part}"] = normalized_mutual_info_score(found.roster.labels, found.assignments)
    figures["sogou-as-found: files read"] = sum(not each.error for each in read_documents([TEXT / "sogou-as-found"]))
    _fit(list(read_documents([TEXT / "thucnews-titles/train.jsonl"])), Analyzer(), work).model.save(work / "model")
    (work / "one.txt").write_text("球队赢得联赛冠军", "utf-8")
    command = (*WENYUAN, "corpus", "classify", work / "one.txt", "--model", work / "model", "--out", work / "out")
    figures["classify one document, s"] = min(measure(*command).seconds for _ in range(3))
    return [{"figure": name, "value": value} for name, value in figures.items()]


def unlike(work: Path) -> Rows:
    """headlines by a model of articles; the four divisions by unseen works, whole and in pieces of 1,000 characters"""
    use_one_thread()
    model = _fit(list(read_documents([TEXT / "sogou/train.jsonl"])), Analyzer(), work).model
    sports = [each.text for each in read_documents([TEXT / "thucnews-titles/test.jsonl"]) if each.label == "sports"]
    verdicts = model.predict(sports[:300])
    articles = [each.text for each in read_documents([TEXT / "sogou/test.jsonl"])]
    figures: dict[str, Any] = {
        f"of 300 sports headlines, {label}": sum(each.label == label for each in verdicts)
        for label in ("sports", "travel")
    }
    figures["headlines called unlike"] = np.mean([each.is_unlike for each in verdicts])
    figures["articles called unlike"] = np.mean([each.is_unlike for each in model.predict(articles)])
    works = list(read_documents([TEXT / "classical"]))
    whole = []
    pieces = []
    for fold in range(5):
        held = works[fold::5]
        learned = [each for number, each in enumerate(works) if number % 5 != fold]
        model = _fit(learned, Analyzer(words=False, form=False), work).model
        whole += _right(model, held).tolist()
        starts = ((each, len(each.text) * tenth // 10) for each in held for tenth in range(1, 9))
        pieces += _right(
            model, [each._replace(text=each.text[start : start + 1000]) for each, start in starts]
        ).tolist()
    figures |= {"divisions, whole works": np.mean(whole), "divisions, a few pages": np.mean(pieces)}
    return [{"figure": name, "value": value} for name, value in figures.items()]


def encoder(work: Path) -> Rows:
    """with bert-base-chinese, which is downloaded; needs the `encoder` extra"""
    use_one_thread()
    rows = []
    for name in ("thucnews-titles", "sogou"):
        train, test = (list(read_documents([TEXT / name / f"{part}.jsonl"])) for part in ("train", "test"))
        few = [
            each
            for label in {each.label for each in train}
            for each in [own for own in train if own.label == label][:100]
        ]
        for labels, documents in {"all": train, "100 a class": few}.items():
            for network in (None, Encoder(BERT)):
                model = _fit(documents, Analyzer(), work, encoder=network).model
                started = time.process_time()
                row = {"set": name, "labels": labels, "encoder": bool(network), "accuracy": _right(model, test).mean()}
                rows.append(row | {"cpu_ms_a_text": 1000 * (time.process_time() - started) / len(test)})
    return rows


def tuned_encoder(work: Path) -> Rows:
    """with bert-base-chinese, tuned to the labels; takes one or two hours"""
    use_one_thread()
    rows = []
    for name, passes in (("thucnews-titles", 2), ("sogou", 1)):
        train, test = (list(read_documents([TEXT / name / f"{part}.jsonl"])) for part in ("train", "test"))
        started = time.process_time()
        model = _fit(train, Analyzer(), work, encoder=Encoder(BERT, passes)).model
        trained = time.process_time()
        row = {"set": name, "passes": passes, "accuracy": _right(model, test).mean(), "train_cpu_s": trained - started}
        rows.append(row | {"cpu_ms_a_text": 1000 * (time.process_time() - trained) / len(test)})
    return rows


def ceiling(work: Path) -> Rows:
    """what a second core gives here: one `corpus classify`, then two at once that share nothing"""
    _fit(list(read_documents([TEXT / "thucnews-titles/train.jsonl"])), Analyzer(), work).model.save(work / "model")
    (work / "texts.jsonl").write_bytes((TEXT / "thucnews-titles/test.jsonl").read_bytes() * 30)

    def seconds(number: int) -> float:
        options = "--model", work / "model", "--out", work / f"{number}.jsonl"
        return measure(*WENYUAN, "corpus", "classify", work / "texts.jsonl", *options).seconds

    alone = seconds(0)
    with ThreadPoolExecutor(2) as threads:
        together = max(threads.map(seconds, (1, 2)))
    return [{"one_s": alone, "two_at_once_s": together, "times_as_fast": 2 * alone / together}]


def scale(work: Path) -> Rows:
    """documents of four headlines (about 80 characters), ingested and classified; then one at the size limit"""
    titles: dict[Any, list[str]] = {}
    for document in read_documents([TEXT / "thucnews-titles"]):
        titles.setdefault(document.label, []).append(document.text)
    rng = np.random.default_rng(0)
    labels = list(titles)
    rows = []
    _fit(list(read_documents([TEXT / "thucnews-titles/train.jsonl"])), Analyzer(), work).model.save(work / "model")
    with prefect_server():
        for count, workers in ((50_000, 2), (500_000, 2), (500_000, 1)):
            with (work / "texts.jsonl").open("w", encoding="utf-8") as lines:
                for number, picks in enumerate(rng.integers(0, 1900, (count, 4)).tolist()):
                    label = labels[number % len(labels)]
                    text = "。".join(titles[label][pick] for pick in picks)
                    print(json.dumps({"label": label, "text": text}, ensure_ascii=False), file=lines)
            options = "--archive", work / f"{count}-{workers}", "--model", work / "model", "--workers", workers
            cost = measure(*WENYUAN, "corpus", "ingest", work / "texts.jsonl", *options)
            rows.append(
                {"documents": count, "workers": workers, "s": cost.seconds, "all_processes_mb": int(cost.total_mb)}
            )
        prose = "\n".join(each for own in titles.values() for each in own).encode()
        (work / "long.txt").write_bytes(prose * (MAX_TEXT_BYTES // len(prose)))
        cost = measure(*WENYUAN, "corpus", "ingest", work / "long.txt", "--archive", work / "long")
    return [*rows, {"documents": 1, "workers": 1, "s": cost.seconds, "all_processes_mb": int(cost.total_mb)}]


if __name__ == "__main__":
    main({part.__name__: part for part in (accuracy, others, unlike, encoder, tuned_encoder, scale, ceiling)})
