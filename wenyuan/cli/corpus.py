"""Commands on collections of texts."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from wenyuan.cli import options
from wenyuan.cli.console import fail_if_any, print_table, tell
from wenyuan.cli.corpus_options import (
    SOURCE_HELP,
    DateColumn,
    Encoding,
    IdColumn,
    LabelColumn,
    OrderOfDates,
    Source,
    TextColumn,
    absolute,
    warn_if_unlike,
)
from wenyuan.cli.launch import run_flow
from wenyuan.corpus.documents import Document, Layout
from wenyuan.io.credentials import without_secrets
from wenyuan.io.files import read_text
from wenyuan.io.outputs import check_output, output_file
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

if TYPE_CHECKING:
    from wenyuan.corpus.model import Verdict
    from wenyuan.corpus.terms import Analyzer

app = typer.Typer(help="Collect, classify and cluster texts.", no_args_is_help=True)

Terms = Annotated[Literal["both", "words", "characters"], typer.Option(help="Classical Chinese needs characters.")]
Ngrams = Annotated[int, typer.Option(min=1, max=3, help="The longest character n-gram.")]
Clusters = Annotated[int | None, typer.Option(min=2, max=1000, help="Default: the number that divides them best.")]
Dictionary = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Your own words, one a line.")]
Classifier = Annotated[
    Literal["blend", "svm", "nb", "logistic", "knn", "encoder"],
    typer.Option(help="blend is svm and nb together; encoder is --encoder alone."),
]


def _analyzer(terms: str, ngrams: int, dictionary: Path | None) -> "Analyzer":
    from wenyuan.corpus.terms import Analyzer

    entries = [line.split() for line in read_text(dictionary).splitlines() if line.strip()] if dictionary else []
    words = tuple((word, int(rest[0]) if rest and rest[0].isdecimal() else None) for word, *rest in entries)
    return Analyzer(terms != "characters", 0 if terms == "words" else ngrams, terms == "both", words)


def _write_lines(out: Path, results: Iterable[Mapping[str, Any]]) -> None:
    with output_file(out) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace") as lines:
        lines.writelines(json.dumps(result, ensure_ascii=False) + "\n" for result in results)


@app.command()
def train(
    source: Source,
    out: options.ModelOut,
    weighting: Annotated[
        Literal["binary", "count", "tf", "tfidf", "tfidf-log", "sublinear", "entropy"],
        typer.Option(help="How a term's count becomes its weight."),
    ] = "entropy",
    classifier: Classifier = "blend",
    terms: Terms = "both",
    ngrams: Ngrams = 2,
    dictionary: Dictionary = None,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
    workers: options.Workers = None,
    encoder: Annotated[
        str | None, typer.Option(help="Add a pretrained encoder: a folder, or a model of the hub, which is downloaded.")
    ] = None,
    encoder_passes: Annotated[
        int, typer.Option(min=0, help="Tune the encoder to the labels, in so many passes over the documents.")
    ] = 0,
) -> None:
    """Train a classifier on labelled documents, as a Prefect flow."""
    if (classifier == "encoder" or encoder_passes) and not encoder:
        raise InputError("name an encoder too, as in --encoder google-bert/bert-base-chinese")
    result = run_flow(
        "corpus:train_corpus",
        source=absolute(source),
        out=str(out.resolve()),
        layout=Layout(text_column, label_column, id_column, encoding),
        analyzer=_analyzer(terms, ngrams, dictionary),
        weighting=weighting,
        classifier=classifier,
        workers=workers,
        encoder=absolute(encoder) if encoder and Path(encoder).is_dir() else encoder,
        encoder_passes=encoder_passes,
    )
    print_table([result.counts | {"cross-validated accuracy": result.confusion.totals()["accuracy"]}])
    print(f"Wrote {out}, with its vocabulary and features in {out}.tables.")
    fail_if_any(result.failures, "input")


@app.command()
def classify(
    source: Source,
    model: Annotated[Path, typer.Option(help="A model from `corpus train`.")],
    out: options.LinesOut,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the deciding terms, their weights and the runner-up.")
    ] = False,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
) -> None:
    """Write a JSON line with the id, label and confidence of each document."""
    from wenyuan.corpus.documents import in_shards
    from wenyuan.corpus.model import TextModel
    from wenyuan.corpus.sources import read_documents

    check_output(out, [source, model])
    classifier = TextModel.load(model)
    failures = []
    unlike = Counter[bool]()

    def results() -> Iterable[dict[str, Any]]:
        shard = None
        for shard in in_shards(read_documents([source], Layout(text_column, None, id_column, encoding))):
            for document, each in zip(shard, classifier.predict([each.text for each in shard], explain), strict=True):
                if document.error:
                    failures.append((document.place, document.error))
                    yield {"id": document.id, "label": None, "confidence": 0.0, "error": document.error}
                else:
                    unlike[each.is_unlike] += 1
                    result = {"id": document.id, "label": each.label, "confidence": each.confidence}
                    yield result | (_explained(each) if explain else {})
        if shard is None:
            raise InputError(f"{source} holds no document")

    _write_lines(out, results())
    warn_if_unlike(unlike[True], unlike.total())
    fail_if_any(failures, "input")


def _explained(verdict: "Verdict") -> dict[str, Any]:
    runner_up = {"label": verdict.runner_up, "confidence": verdict.runner_up_confidence}
    return {
        "words": list(verdict.weights or ()),
        "weights": verdict.weights,
        "runner_up": runner_up,
        "unlike": verdict.is_unlike,
    }


@app.command()
def evaluate(
    source: Source,
    model: Annotated[Path | None, typer.Option(help="The model to measure.")] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Train with each weighting, and compare them.")] = False,
    train: Annotated[str | None, typer.Option(help="What --compare trains on. Default: cross-validate SOURCE.")] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.svg", help="Also draw the confusions, and any comparison.")
    ] = None,
    classifier: Classifier = "blend",
    terms: Terms = "both",
    ngrams: Ngrams = 2,
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    encoding: Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Measure a classifier against labels, as a Prefect flow: each class's figures and the confusion matrix."""
    from wenyuan.corpus import charts

    if compare == (model is not None):
        raise InputError("give either --model or --compare")
    if classifier == "encoder":
        raise InputError("the weightings play no part in --classifier encoder")
    if plot and plot.suffix.lower() != ".svg":
        raise InputError("--plot writes SVG: give a name that ends in .svg")
    if plot:
        check_output(plot)
    common = {"source": absolute(source), "layout": Layout(text_column, label_column, None, encoding)}
    if model:
        result = run_flow("corpus:evaluate_corpus", **common, model=str(model.resolve()))
    else:
        recipe = {"analyzer": _analyzer(terms, ngrams, None), "classifier": classifier}
        result = run_flow("corpus:compare_weightings", **common, **recipe, train=train and absolute(train))
    confusion = result.confusion
    if plot:
        with output_file(plot) as partial:
            picture = confusion.svg()
            partial.write_text(
                charts.stacked(charts.comparison(result.weightings), picture) if compare else picture, "utf-8"
            )
    if as_json:
        details = {
            "classes": confusion.classes(),
            "confusion": confusion.counts.tolist(),
            "weightings": result.weightings,
        }
        print(json.dumps(confusion.totals() | details, ensure_ascii=False))
    else:
        print_table(result.weightings or [confusion.totals()])
        print_table(confusion.classes(), "With the best weighting" if compare else None)
        print_table(confusion.rows())
    fail_if_any(result.failures, "input")


@app.command()
def cluster(
    source: Source,
    out: options.LinesOut,
    clusters: Clusters = None,
    terms: Terms = "both",
    ngrams: Ngrams = 2,
    dictionary: Dictionary = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
    encoding: Encoding = None,
) -> None:
    """Group documents by subject. Writes each one's cluster, and prints each cluster's words and typical documents."""
    from wenyuan.corpus import clustering
    from wenyuan.corpus.sources import read_documents

    check_output(out, [source])
    documents = read_documents([source], Layout(text_column, None, id_column, encoding))
    found = clustering.cluster(documents, clusters, _analyzer(terms, ngrams, dictionary))
    if clusters is None:
        tell(f"{len(found.clusters)} clusters divide these documents most clearly. --clusters asks for another number.")
    rows = zip(found.roster.ids, found.assignments.tolist(), found.closeness.tolist(), strict=True)
    _write_lines(
        out, ({"id": id, "cluster": n, "label": n, "confidence": round(max(0, near), 4)} for id, n, near in rows)
    )
    print_table(
        {
            "cluster": n,
            "documents": size,
            "top_words": " ".join(words),
            "typical_documents": "\n".join(map(str, typical)),
        }
        for n, (size, words, typical) in enumerate(found.clusters)
    )
    fail_if_any(found.roster.failures, "input")


@app.command()
def report(
    source: Source,
    out: Annotated[Path, typer.Option(metavar="FILE.html", dir_okay=False, help="The web page to write.")],
    clusters: Clusters = None,
    terms: Terms = "both",
    text_column: TextColumn = None,
    label_column: LabelColumn = None,
    date_column: DateColumn = None,
    date_order: OrderOfDates = None,
    encoding: Encoding = None,
) -> None:
    """Write one web page with the labels over time, the weightings compared, the confusions and the clusters."""
    from wenyuan.corpus import clustering
    from wenyuan.corpus.fitting import MAX_CLASSES
    from wenyuan.corpus.report import Listing, report_page
    from wenyuan.corpus.sources import read_documents

    check_output(out, [source])
    layout = Layout(text_column, label_column, None, encoding, None, date_column, date_order, needs_dates=True)
    analyzer = _analyzer(terms, 2, None)
    listings: list[Listing] = []

    def documents() -> Iterable[Document]:
        for document in read_documents([source], layout):
            if not document.error:
                listings.append(Listing.of(document))
            yield document

    found = clustering.cluster(documents(), clusters, analyzer)
    weightings = []
    confusion = None
    if 2 <= len(set(filter(None, found.roster.labels))) <= MAX_CLASSES:
        compared = run_flow(
            "corpus:compare_weightings", source=absolute(source), train=None, layout=layout, analyzer=analyzer
        )
        weightings = compared.weightings
        confusion = compared.confusion
    with output_file(out) as partial:
        partial.write_text(
            "".join(report_page(Path(without_secrets(source)).name, listings, found, weightings, confusion)), "utf-8"
        )
    print(f"Wrote {out}.")
    fail_if_any(found.roster.failures, "input")


@app.command()
def language(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help=SOURCE_HELP)],
    out: options.ModelOut,
    model: Annotated[str, typer.Option(help=f"Whose recognizer to keep: {options.MODEL_HELP}")] = "classical",
    text_column: TextColumn = None,
    encoding: Encoding = None,
) -> None:
    """Build a model that reads pages with the language of these texts."""
    from wenyuan.corpus.language import SMALL_CORPUS, learn_language
    from wenyuan.corpus.matrix import Roster
    from wenyuan.corpus.sources import read_documents
    from wenyuan.models.reading import load_model
    from wenyuan.runtime.modelfile import check_model_output

    check_model_output(out, [model])
    roster = Roster()
    documents = roster.readable(read_documents(sources, Layout(text_column, encoding=encoding)), need_labels=False)
    learned, characters = learn_language(documents, load_model(model))
    learned.save(out)
    print(f"Wrote {out}, with the language of {counted(characters, 'character')}. Read with --model {out}.")
    if characters < SMALL_CORPUS:
        tell("warning: a corpus this small may read worse than the shipped language. Compare with `wenyuan evaluate`.")
    fail_if_any(roster.failures, "input")
