"""What the commands on texts share."""

from pathlib import Path
from typing import Annotated

import typer

from wenyuan.cli.console import tell
from wenyuan.corpus.documents import DateOrder
from wenyuan.io.web import is_address
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

SOURCE_HELP = "A folder for each class, text, HTML or Word files, JSONL, CSV, Excel, Parquet, a feed, or an archive."
Source = Annotated[str, typer.Argument(help=SOURCE_HELP)]
TextColumn = Annotated[
    str | None, typer.Option(help="Its name, or its number in a table with no header. Default: text.")
]
LabelColumn = Annotated[str | None, typer.Option(help="Default: label.")]
IdColumn = Annotated[str | None, typer.Option(help="Default: id.")]
Encoding = Annotated[str | None, typer.Option(help="Default: detected.")]
DateColumn = Annotated[str | None, typer.Option(help="Default: date.")]
OrderOfDates = Annotated[
    DateOrder | None, typer.Option(help="Of a date such as 9/3/2024. Default: as its column shows.")
]


def absolute(source: str) -> str:
    if is_address(source):
        return source
    if not Path(source).exists():
        raise InputError(f"{source} does not exist")
    return str(Path(source).resolve())


def warn_if_unlike(unlike: int, documents: int) -> None:
    """A few of any texts are unusual."""
    if unlike > documents / 4:
        share = f"{unlike:,} of {counted(documents, 'document')}"
        tell(f"warning: {share} are unlike the training texts, in length or in terms. Their labels may be far off.")
