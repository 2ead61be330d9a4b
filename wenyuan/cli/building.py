"""The commands that build models from fonts, texts and transcribed books."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from wenyuan.cli.launch import run_flow
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

app = typer.Typer()
_BOOK_HELP = "Scans with Tesseract .box files, or Parquet with the columns `image` and `lines`."
_TEXTS_HELP = "Or scans with only NAME.gt.txt, or Parquet with `image` and `text`."
_PROSE_HELP = "A folder of modern running text, in either script."
Sources = Annotated[Path, typer.Option(exists=True, help="The folder that scripts/fetch-sources filled.")]
Out = Annotated[Path, typer.Option(help="The folder for the model's files.")]
Texts = Annotated[Path, typer.Option(help="Classical texts, a folder for each division.")]
Work = Annotated[Path, typer.Option(help="The folder for drawn fonts and checkpoints.")]


@app.command()
def cut(
    book: Annotated[Path, typer.Argument(exists=True, help=f"{_BOOK_HELP} {_TEXTS_HELP}")],
    out: Annotated[Path, typer.Option(metavar="FILE.parquet", dir_okay=False, help="The glyph table to write.")],
    detector: Annotated[Path | None, typer.Option(exists=True, help="Default: the shipped one.")] = None,
) -> None:
    """Cut and label the glyphs of a transcribed book, as a Prefect flow."""
    count = run_flow("training:cut_glyphs", **_resolved(book=book, out=out, detector=detector))
    print(f"Wrote {counted(count, 'glyph')} to {out}.")


@app.command()
def build(
    name: Literal["classical", "modern", "modern-print"],
    sources: Sources,
    out: Out,
    texts: Texts = Path("texts"),
    work: Work = Path("build/training"),
    part: Annotated[list[str] | None, typer.Option(help="Only language, context, mqdf or network.")] = None,
    samples: Annotated[int | None, typer.Option(min=0, help="How many glyphs the network is shown.")] = None,
    punctuated: Annotated[Path | None, typer.Option(exists=True, help="More classical texts, in any forms.")] = None,
    glyphs: Annotated[
        list[Path] | None, typer.Option(exists=True, metavar="SET", help="One book's real glyphs. May be repeated.")
    ] = None,
    start: Annotated[
        Path | None, typer.Option(exists=True, help="A model whose network training goes on from.")
    ] = None,
    prose: Annotated[Path | None, typer.Option(exists=True, help=_PROSE_HELP)] = None,
) -> None:
    """Build a model from open fonts, texts and real glyphs, as a Prefect flow. Needs the `train` extra."""
    known = ["language", "context", "mqdf", "network"]
    if not set(part or ()) <= set(known):
        raise InputError(f"a part is one of {', '.join(known)}")
    paths = _resolved(sources=sources, texts=texts, work=work, out=out, punctuated=punctuated, start=start, prose=prose)
    tables = [str(table.resolve()) for table in glyphs or ()]
    run_flow("training:build_model", name=name, **paths, parts=part or known, samples=samples, glyphs=tables)
    print(f"Wrote {name} to {out}.")


@app.command()
def build_detector(
    sources: Sources,
    out: Out,
    texts: Texts = Path("texts"),
    work: Work = Path("build/training"),
    book: Annotated[list[Path] | None, typer.Option(exists=True, help=f"{_BOOK_HELP} May be repeated.")] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="How many steps it takes, with 8 new views each.")] = None,
) -> None:
    """Build the detector from drawn and real pages, as a Prefect flow. Needs the `train` extra."""
    paths = _resolved(sources=sources, texts=texts, work=work, out=out)
    run_flow("training:build_detector", **paths, books=[str(each.resolve()) for each in book or ()], steps=steps)
    print(f"Wrote the detector to {out}.")


@app.command()
def build_punctuator(
    texts: Annotated[Path, typer.Argument(exists=True, help="A folder of punctuated texts, a paragraph a line.")],
    out: Out,
    work: Work = Path("build/training"),
    passes: Annotated[float | None, typer.Option(min=0, help="How many times it goes through the texts.")] = None,
) -> None:
    """Build the punctuator, as a Prefect flow. Needs the `train` extra."""
    run_flow("training:build_punctuator", **_resolved(texts=texts, work=work, out=out), passes=passes)
    print(f"Wrote the punctuator to {out}.")


@app.command()
def build_line_reader(
    prose: Annotated[Path, typer.Argument(exists=True, help=_PROSE_HELP)],
    sources: Sources,
    out: Out,
    work: Work = Path("build/training"),
    steps: Annotated[int | None, typer.Option(min=1, help="How many steps it takes, with 12 new lines each.")] = None,
) -> None:
    """Build the reader of digits, letters and marks, as a Prefect flow. Needs the `train` extra."""
    run_flow("training:build_line_reader", **_resolved(prose=prose, sources=sources, work=work, out=out), steps=steps)
    print(f"Wrote the line reader to {out}.")


def _resolved(**paths: Path | None) -> dict[str, str]:
    return {name: str(path.resolve()) for name, path in paths.items() if path}
