"""Reading one page again, turned as a proofreader says."""

import multiprocessing
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

from wenyuan.archive.page_row import Key
from wenyuan.archive.store import Store
from wenyuan.pipeline.desk import Desk, carry_out_here
from wenyuan.pipeline.model_choice import ModelChoice
from wenyuan.pipeline.plan import Plan
from wenyuan.pipeline.recorded import Recorded
from wenyuan.records.errors import InputError


def read_turned(archive: Path, key: Key, quarter_turns: int) -> None:
    """In a process of its own, which takes the models' memory with it. Later runs keep the turn."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            pool.submit(_read, archive, key, quarter_turns).result()
        except BrokenExecutor:
            raise InputError("reading the page crashed or hung, so it stays as it was") from None


def _read(archive: Path, key: Key, quarter_turns: int) -> None:
    store, plan = Store(archive), Plan()
    with store.writing("scans") as writer:
        models = ModelChoice(store)
        row = next(row for row in Recorded(store).pages_of(key[0]) if row.key == key)
        plan.redo(replace(row, forced_turns=quarter_turns), "draft", models.id_for_book(row.book))
        for scan, cause in carry_out_here(plan, Desk(store, writer), models).failures:
            raise InputError(f"{scan}: {cause}")
