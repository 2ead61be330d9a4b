"""The tasks of digitization and reprocessing. Those that workers run open nothing of the archive's but a model."""

import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import distributed
import pyarrow as pa

from wenyuan.archive.page_row import Key
from wenyuan.edition import record
from wenyuan.io.files import replacing
from wenyuan.models.reading import Model, load_model
from wenyuan.pipeline import drafting, finishing, planning, reprocessing
from wenyuan.pipeline.drafting import Drafted
from wenyuan.pipeline.finishing import Dossier, Finished
from wenyuan.pipeline.guards import run_stage
from wenyuan.pipeline.jobs import PageJob, span
from wenyuan.pipeline.plan import Plan
from wenyuan.reading.stages import STAGES
from wenyuan.reading.survey import Survey
from wenyuan.reading.warm_up import warm_up
from wenyuan.runtime.threads import use_one_thread
from wenyuan.scans import iiif
from wenyuan.scans.parcels import Parcel
from wenyuan.tasks.common import RETRIED, as_task, in_place, log

_STAGE_TASKS = {stage: in_place(run_stage, stage.__name__) for stage in STAGES}


class Unopened(NamedTuple):
    """What a worker elsewhere gives if it cannot open the scans, and was not sent their bytes."""


class ModelDelivery(distributed.WorkerPlugin):
    """Gives a model to each worker of a cluster once, those that join or restart later too."""

    def __init__(self, folder: Path) -> None:
        self.identity = folder.name
        self.files = {part.name: part.read_bytes() for part in folder.glob("part-*.npz")}

    def setup(self, worker: distributed.Worker) -> None:
        folder = Path(worker.local_directory) / self.identity
        for name in (each for each in self.files if not (folder / each).exists()):
            with replacing(folder / name, flush=False) as partial:
                partial.write_bytes(self.files[name])


def _model(identity: str, folder: str | None) -> Model:
    use_one_thread()
    return load_model(Path(folder or distributed.get_worker().local_directory) / identity)


def survey_book(
    sample: list[PageJob], models: str | None, timeout: float, parcels: Mapping[Key, Parcel]
) -> Survey | Unopened | None:
    """Find a book's glyph size, turn and model. `models` is the folder that holds them, on a worker that can see it."""
    if models is None and not parcels and not drafting.can_open(sample):
        return Unopened()
    return drafting.survey_sample(sample, _warm_model(sample, models), timeout, parcels)


def draft_shard(
    pages: list[PageJob], models: str | None, timeout: float, parcels: Mapping[Key, Parcel], survey: Survey | None
) -> list[Drafted] | Unopened:
    """Cut a shard of pages into glyphs. Each stage is a task, and takes the whole shard."""
    if models is None and not parcels and not drafting.can_open(pages):
        return Unopened()
    model = _warm_model(pages, models)
    started = time.monotonic()
    drafts = drafting.draft_shard(pages, model, survey, timeout, parcels, _run_as_task)
    log(f"Cut {span(pages)} in {time.monotonic() - started:.1f} s; {sum(bool(each.error) for each in drafts)} failed.")
    return drafts


def _warm_model(pages: list[PageJob], folder: str | None) -> Model:
    model = _model(pages[0].model, folder)
    warm_up(model)
    return model


def _run_as_task(stage: Callable, records: list, timeout: float) -> list:
    return _STAGE_TASKS[stage](stage, records, timeout)


def read_together(dossier: Dossier, models: str | None) -> Finished:
    """Decide the characters of a section's pages, and make its new files."""
    # What the stages freed lies in pieces, which a section's large arrays cannot use.
    pa.system_memory_pool().release_unused()
    finished = finishing.finish_section(dossier, lambda identity: _model(identity, models))
    log(f"Read {finished.outcome.characters:,} characters of {span(dossier.job.pages)}.")
    return finished


def _keep_records(archive: Path, plan: Plan) -> list[tuple[str, str]]:
    """Store the catalogue record of each book that was met. Returns the `book.toml` files that are wrong."""
    return record.keep_records(archive, plan.origins)


keep_records = in_place(_keep_records, "records")
download = in_place(iiif.download_sources, "download")
plan_digitization = in_place(planning.plan_digitization, "plan", **RETRIED)
plan_reprocessing = in_place(reprocessing.plan_reprocessing, "plan", **RETRIED)
survey_task = as_task(survey_book, "survey", **RETRIED)
draft_task = as_task(draft_shard, "shard", **RETRIED)
read_task = as_task(read_together, "read together", **RETRIED)
