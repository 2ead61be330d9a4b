"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from wenyuan.records.page import Direction

MODEL_HELP = "auto, classical, classical-mqdf, modern, or a model file."
TRANSCRIPT_HELP = "An e-text: one file, page texts, PAGE or ALTO, or an eScriptorium export."
ArchivePath = Annotated[Path, typer.Argument(metavar="ARCHIVE", help="The archive's folder.")]
ArchiveOption = Annotated[Path, typer.Option("--archive", help="The archive's folder. It is made if it is new.")]
Model = Annotated[str, typer.Option(help=MODEL_HELP)]
ArchiveModel = Annotated[str | None, typer.Option(help=f"{MODEL_HELP} Default: the archive's last, or auto.")]
SecondReader = Annotated[
    str | None,
    typer.Option(metavar="ppocr|FOLDER|none", help="A second recognizer, for fewer errors. ppocr is downloaded once."),
]
ModelOut = Annotated[Path, typer.Option("--out", help="The model file to write.", dir_okay=False)]
LinesOut = Annotated[Path, typer.Option("--out", help="The JSON Lines file to write.", dir_okay=False)]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes to use. Default: one for each core.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to use, not local workers.")]
ForcedDirection = Annotated[Direction | None, typer.Option("--direction", help="Default: detected on each page.")]
PageTimeout = Annotated[float, typer.Option(min=1, help="Seconds after which a page is taken to hang.")]
Books = Annotated[list[str] | None, typer.Option("--book", help="Only this book. May be repeated.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def second_reader_path(name: str | None) -> str | None:
    """`none`, or a folder that does not depend on the working one. `ppocr` is fetched first, if it has not been."""
    if name is None or name == "none":
        return name
    from wenyuan.cli.console import progress_bar
    from wenyuan.models.second_reader import second_reader_folder

    with progress_bar():
        return str(second_reader_folder(name))


def model_path(model: str | None) -> str | None:
    """A shipped model's name, or a path that does not depend on the working folder."""
    from wenyuan.models.reading import SHIPPED, model_files

    if model is None or model in SHIPPED:
        return model
    model_files(model)
    return str(Path(model).resolve())
