"""The tasks of digitization and reprocessing."""

from pathlib import Path

from wenyuan.archive import drafting, finishing, planning, reprocessing
from wenyuan.archive.jobs import Context, Outcome, PageJob, SectionJob
from wenyuan.reading.stages import PLAIN, Stages
from wenyuan.scans import iiif
from wenyuan.tasks.common import in_place
from wenyuan.tasks.workers import Remote
from wenyuan.threads import use_one_thread

STAGES = Stages(*(in_place(stage, name) for name, stage in PLAIN._asdict().items()))


def _draft_shard(context: Context, pages: list[PageJob], staged: bool) -> None:
    """Cut a shard of pages into glyphs. If it is `staged`, each stage of its first batch is a task."""
    use_one_thread()
    drafting.draft_shard(context, pages, STAGES if staged else PLAIN)


def _finish_section(context: Context, job: SectionJob, staging: Path) -> Outcome:
    """Cut those of a section's pages that no shard has cut, and read them all together."""
    _draft_shard(context, job.drafts(), staged=False)
    return finishing.finish_section(context, job, staging)


download = in_place(iiif.download_sources, "download")
plan_digitization = in_place(planning.plan_digitization, "plan")
plan_reprocessing = in_place(reprocessing.plan_reprocessing, "plan")
draft_shard = Remote(_draft_shard, "shard")
finish_section = Remote(_finish_section, "read together")
