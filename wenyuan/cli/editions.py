"""Commands that make an edition of what was read."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from wenyuan.cli import options
from wenyuan.cli.console import fail_if_any, tell
from wenyuan.io.web import is_address
from wenyuan.records.errors import InputError
from wenyuan.records.naming import counted

app = typer.Typer()
Format = Literal[
    "txt", "mandoku", "html", "docx", "tei", "parquet", "xlsx", "page", "alto", "hocr", "pdf", "iiif", "mets"
]


@app.command()
def export(
    archive: options.ArchivePath,
    out: Annotated[str, typer.Option(help="The folder to write, or an address such as s3://bucket/folder.")],
    format: Annotated[Format, typer.Option(help="The kind of file to write.")] = "txt",
    books: options.Books = None,
    notes: Annotated[
        Literal["inline", "marked"], typer.Option(help="In txt, marked notes are (right/left).")
    ] = "inline",
    text: Annotated[Literal["both", "main", "notes"], typer.Option(help="The main text, the notes or both.")] = "both",
    punctuation: Annotated[
        bool | None,
        typer.Option(help="Add automatic punctuation, or leave out even an editor's. Default: added in html and docx."),
    ] = None,
    images: Annotated[bool, typer.Option("--images", help="Put each page's image beside page, alto or hocr.")] = False,
    by_page: Annotated[bool, typer.Option("--by-page", help="Write hocr as a file for each page.")] = False,
    base_url: Annotated[str | None, typer.Option(help="For iiif: the address at which OUT will be served.")] = None,
) -> None:
    """Write an archive's books as text, an edition to read, XML or searchable PDF."""
    from wenyuan.archive.reader import Archive
    from wenyuan.export import formats
    from wenyuan.export.delivery import Options

    opened = Archive(archive)
    if Path(out).is_file():
        raise InputError(f"{out} is a file: --out names a folder")
    if not opened.books:
        raise InputError(f"{archive} holds no page that was read")
    if base_url and not is_address(base_url):
        raise InputError("--base-url begins with http:// or https://")
    chosen = Options(notes == "marked", text, punctuation, images, by_page, base_url or Options.base_url)
    written, failures = formats.export(opened, format, out, books, chosen)
    print(f"Wrote {counted(written, 'page')} to {out}.")
    if format == "iiif" and not base_url:
        tell(f"Its addresses begin with {chosen.base_url}: give --base-url for the place where it will be served.")
    fail_if_any(failures, "page")


@app.command()
def punctuate(
    file: Annotated[Path, typer.Argument(help="Classical Chinese, a paragraph a line.")],
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="The file to write. Default: print.")] = None,
    encoding: Annotated[str | None, typer.Option(help="Default: detected.")] = None,
) -> None:
    """Add punctuation to classical Chinese, and change nothing else."""
    from wenyuan.edition.punctuation import punctuate
    from wenyuan.io.files import read_text
    from wenyuan.io.outputs import output_file

    if not file.exists() or file.is_dir():
        raise InputError(f"{file} is not a file")
    punctuated = punctuate(read_text(file, encoding))
    if out is None:
        print(punctuated, end="")
        return
    with output_file(out, [file]) as partial:
        partial.write_bytes(punctuated.encode())


@app.command()
def collate(
    archive: options.ArchivePath,
    transcript: Annotated[Path, typer.Option(help=options.TRANSCRIPT_HELP)],
    out: Annotated[Path, typer.Option(file_okay=False, help="The folder for the table and the web page.")],
    books: options.Books = None,
) -> None:
    """List the differences from an e-text, and take its labels of the leaves."""
    from wenyuan.archive.reader import Archive
    from wenyuan.edition import collation
    from wenyuan.edition.transcripts import read_transcript
    from wenyuan.export import differences
    from wenyuan.io.outputs import OutputFolder
    from wenyuan.models.reading import load_model

    opened = Archive(archive)
    text = read_transcript(transcript)
    collated = collation.collate(opened, text, books, load_model("classical"))
    if not collated.aligned:
        raise InputError(f"no page aligns with {transcript}: it seems to be another text")
    with OutputFolder(out, [transcript]).staging("collation") as folder:
        differences.write_table(folder / "collation.csv", collated.findings, opened)
        failures = differences.write_page(folder, collated.findings, opened)
    print(f"Aligned {collated.aligned:,} of {counted(collated.pages, 'page')}; {collated.labelled:,} took its labels.")
    verdicts = Counter(each.verdict for each in collated.findings).most_common()
    print(f"{out / 'index.html'} shows {counted(len(collated.findings), 'difference')}.")
    print("".join(f"  {count:,} {verdict}\n" for verdict, count in verdicts), end="")
    print("Accept or refuse them under E-text in `wenyuan review`.")
    if collated.punctuated:
        print(f"Its punctuation is offered for {counted(collated.punctuated, 'page')}, under Edition.")
    fail_if_any(failures, "scan")
