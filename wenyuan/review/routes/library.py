"""The routes of the library: adding books, following their runs, and taking their exports."""

from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from wenyuan.edition.record import change_record
from wenyuan.io.web import is_address
from wenyuan.records.errors import InputError
from wenyuan.review import shelf, uploads
from wenyuan.review.jobs import Job
from wenyuan.review.requests import ForbiddenError
from wenyuan.review.routes.common import Bench, Body, Lead, Who
from wenyuan.search.hits import Answer

# IIIF needs the address at which it will be served, so it is exported by the command alone.
Format = Literal["txt", "mandoku", "html", "docx", "tei", "parquet", "xlsx", "page", "alto", "hocr", "pdf", "mets"]
Title = Annotated[str, Query(min_length=1, max_length=200)]
router = APIRouter()


class _Address(BaseModel):
    address: str = Field(max_length=4000)


class _Record(BaseModel):
    book: str
    fields: dict[str, Annotated[str, Field(max_length=2000)]]


@router.get("/api/library")
def library(bench: Bench) -> Answer:
    index = bench.index
    with index.current():
        jobs = [bench.jobs.shown(job) for job in bench.jobs.listed() if _is_seen(bench, job)]
        removed = [] if index.is_limited else shelf.removed_books(index)
        return {"books": shelf.shelf(index), "removed": removed, "jobs": jobs}


def _is_seen(bench: Bench, job: Job) -> bool:
    return not bench.index.is_limited or (job.kind == "export" and job.book in bench.index.books)


@router.get("/api/book")
def book_details(bench: Bench, book: str) -> Answer:
    with bench.index.current():
        jobs = [bench.jobs.shown(job) for job in bench.jobs.listed() if job.book == book]
        return shelf.book_details(bench.index, book) | {"jobs": jobs}


@router.post("/api/record")
def edit_record(bench: Bench, body: Body) -> Answer:
    asked = _Record.model_validate_json(body)
    with bench.editing():
        change_record(bench.index.store.path, bench.index.chosen(asked.book or "/")[0], asked.fields)
    return {}


@router.post("/api/uploads")
def begin_upload(bench: Bench, lead: Lead, title: Title) -> Answer:
    return {"id": bench.jobs.add(Job("digitize", title, lead, state="uploading")).id}


@router.put("/api/uploads/{job_id}")
async def upload(
    bench: Bench, _: Lead, request: Request, job_id: str, path: str, content_length: Annotated[int, Header(ge=0)]
) -> Answer:
    job = bench.jobs.find(job_id)
    if job.state != "uploading":
        raise InputError("the upload has ended")
    place = uploads.place_of(uploads.batch_folder(bench.index.store.path, job.id), path, job.title)
    await uploads.receive(place, content_length, request.stream())
    return {}


@router.post("/api/address")
def add_address(bench: Bench, lead: Lead, body: Body) -> Answer:
    address = _Address.model_validate_json(body).address.strip()
    if not is_address(address):
        raise InputError("a IIIF address begins with http:// or https://")
    return {"id": bench.jobs.add(Job("digitize", address, lead, [address])).id}


@router.post("/api/reread")
def read_again(bench: Bench, lead: Lead, book: str) -> Answer:
    return {"id": bench.jobs.add(Job("reprocess", book, lead, [f"--book={book}", "--from-scans"], book=book)).id}


@router.post("/api/remove")
def remove(bench: Bench, lead: Lead, book: str) -> Answer:
    return {"id": bench.jobs.add(Job("remove", book, lead, [f"--book={book}"], book=book)).id}


@router.post("/api/restore")
def restore(bench: Bench, lead: Lead, step: int) -> Answer:
    for removal in shelf.removed_books(bench.index):
        if removal["step"] == step:
            return {"id": bench.jobs.add(Job("restore", removal["book"], lead, [f"--step={step}"])).id}
    raise InputError("that removal has already been undone")


@router.post("/api/export")
def export(bench: Bench, who: Who, book: str, format: Format) -> Answer:
    with bench.index.current():
        bench.index.chosen(book or "/")
    job = Job("export", f"{book} {format}", who.name, [f"--book={book}", f"--format={format}"], book=book)
    for earlier in bench.jobs.listed():
        if earlier.arguments == job.arguments and earlier.state == "waiting":
            return {"id": earlier.id}
        if earlier.arguments == job.arguments and earlier.state != "running":
            bench.jobs.dismiss(earlier.id)
    return {"id": bench.jobs.add(job).id}


@router.get("/api/download/{job_id}")
def download(bench: Bench, job_id: str) -> Response:
    if not _is_seen(bench, bench.jobs.find(job_id)):
        raise InputError("there is no such job")
    file = bench.jobs.download(job_id)
    return FileResponse(file, filename=file.name, media_type="application/octet-stream")


@router.post("/api/jobs/{job_id}/{action}")
def control(bench: Bench, request: Request, job_id: str, action: Literal["start", "cancel", "dismiss"]) -> Answer:
    job = bench.jobs.find(job_id)
    archive = bench.index.store.path
    if job.kind != "export" and not request.state.user.is_lead:
        raise ForbiddenError("only a lead may add, read again or remove books")
    if action == "dismiss":
        bench.jobs.dismiss(job.id)
    elif action == "cancel":
        bench.jobs.change(job.id, "cancelled", ("waiting", "running"))
    else:
        sources = uploads.sources_in(uploads.batch_folder(archive, job.id))
        arguments = job.arguments or [each.relative_to(archive).as_posix() for each in sources]
        if not arguments:
            raise InputError("no scan has arrived")
        bench.jobs.change(job.id, "waiting", ("uploading", "failed", "with failures", "cancelled"), arguments=arguments)
    return {}
