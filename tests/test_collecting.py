"""A document is known by its id or its content, and a changed one replaces the old."""

import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from conftest import wenyuan
from test_corpus import NEWS, ingest, trained

from wenyuan.archive.reader import Archive
from wenyuan.corpus.model import TextModel


def write(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")


def stored(archive, *columns):
    return pd.read_parquet(archive / "documents")[list(columns or ("label", "text"))].values.tolist()


def pairs(rows):
    return [[row["label"], row["text"]] for row in rows]


@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize("is_moved", [False, True])
def test_a_fixed_row_replaces_the_old_even_as_rows_are_added_and_the_folder_is_moved(tmp_path, has_ids, is_moved):
    rows = [
        {"label": row["label"], "text": row["text"]} | ({"id": f"n{n}"} if has_ids else {})
        for n, row in enumerate(NEWS)
    ]
    write(tmp_path / "in/a.jsonl", rows[1:])
    ingest(tmp_path / "out", tmp_path / "in")
    rows[5] |= {"label": "fixed", "text": "改" + rows[5]["text"][1:]}
    write(tmp_path / "in/a.jsonl", rows)
    folder = (tmp_path / "in").rename(tmp_path / "moved") if is_moved else tmp_path / "in"
    intake = ingest(tmp_path / "out", folder)
    assert (intake.new, intake.replaced, intake.relabelled) == (1, 1, 1)
    assert stored(tmp_path / "out") == pairs([*rows[1:], rows[0]])
    assert {source for (source,) in stored(tmp_path / "out", "source")} == {str(folder / "a.jsonl")}


def test_other_rows_or_another_text_under_a_known_name_replace_nothing(tmp_path):
    for rows in (NEWS[:5], NEWS[5:10]):
        write(tmp_path / "in/today.jsonl", [{"text": row["text"]} for row in rows])
        (tmp_path / "in/note.txt").write_text(rows[0]["text"][::-1], "utf-8")
        assert ingest(tmp_path / "out", tmp_path / "in").new == 6
    (tmp_path / "in/note.txt").write_text(NEWS[5]["text"][::-1] + "补", "utf-8")
    assert ingest(tmp_path / "out", tmp_path / "in").replaced == 1


def test_another_option_reads_the_same_rows_again_and_duplicates_are_marked_anew(tmp_path):
    write(tmp_path / "a.jsonl", [{"text": "同一个标题", "story": row["text"]} for row in NEWS[:3]])
    assert ingest(tmp_path / "out", tmp_path / "a.jsonl").duplicates == 2
    assert ingest(tmp_path / "out", tmp_path / "a.jsonl", text_column="story").replaced == 3
    table = pd.read_parquet(tmp_path / "out/documents")
    assert table.text.tolist() == [row["text"] for row in NEWS[:3]] and table.duplicate.isna().all()


def test_dates_that_cannot_be_read_are_told(tmp_path):
    write(tmp_path / "a.jsonl", [{"text": "甲", "date": "昨天"}, {"text": "乙", "date": "2024"}, {"text": "丙"}])
    (warning,) = ingest(tmp_path / "out", tmp_path / "a.jsonl").warnings()
    assert warning.startswith("1 of the dates")


@pytest.mark.parametrize("name", ["documents/000001.parquet", "sources/sources.parquet"])
def test_a_damaged_table_is_named_and_mended(tmp_path, name):
    write(tmp_path / "a.jsonl", [{"label": row["label"], "story": row["text"]} for row in NEWS[:20]])
    write(tmp_path / "b.jsonl", NEWS[20:])
    ingest(tmp_path / "out", tmp_path / "a.jsonl", text_column="story")
    ingest(tmp_path / "out", tmp_path / "b.jsonl")
    (tmp_path / "out" / name).write_bytes(b"junk")
    assert Archive(tmp_path / "out").status()["damaged_files"] == [name]
    assert ingest(tmp_path / "out", tmp_path / "b.jsonl").mended == [name]
    assert sorted(stored(tmp_path / "out")) == sorted(pairs(NEWS))
    wenyuan("verify", tmp_path / "out")


def test_the_doubtful_sheet_is_filled_in_and_labels_its_documents(tmp_path):
    write(
        tmp_path / "a.jsonl",
        [{"text": text} for text in ("球队赢得联赛冠军", "=今天下雨", "银行下调存款利率", "明天放晴")],
    )
    trained(tmp_path)
    ingest(tmp_path / "out", tmp_path / "a.jsonl", model=tmp_path / "m")
    wenyuan("corpus", "export", tmp_path / "out", "--doubtful", 2, "--out", tmp_path / "sheet.csv")
    sheet = pd.read_csv(tmp_path / "sheet.csv")
    assert set(sheet.text) == {"'=今天下雨", "明天放晴"}
    sheet.assign(label=np.where(sheet.text.str.contains("雨"), "weather", "")).to_csv(
        tmp_path / "sheet.csv", index=False, encoding="gb18030"
    )
    assert ingest(tmp_path / "out", tmp_path / "sheet.csv").new == 0
    assert pd.read_parquet(tmp_path / "out/documents").label.fillna("").tolist() == ["", "weather", "", ""]


def mixed(count, seed, labels=None):
    """Documents made of two halves of texts of one class."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(count):
        label = NEWS[rng.integers(len(NEWS))]["label"]
        own = "".join(row["text"] for row in NEWS if row["label"] == label)
        text = "".join(own[start : start + 6] for start in rng.integers(len(own), size=6))
        rows.append({"label": (labels or {}).get(label, label), "text": text})
    return rows


def test_many_shards_are_prepared_by_workers(tmp_path, served, prefect):
    rows = mixed(22_000, 0)
    write(tmp_path / "a.jsonl", rows)
    trained(tmp_path)
    options = "--archive", tmp_path / "out", "--model", tmp_path / "m", "--workers", 1
    assert "22,000 new" in wenyuan("corpus", "ingest", tmp_path / "a.jsonl", *options, env=served).stdout
    assert stored(tmp_path / "out") == [[row["label"], row["text"].strip()] for row in rows]
    assert np.mean([label == predicted for label, predicted in stored(tmp_path / "out", "label", "predicted")]) > 0.95
    assert "prepare shard 2" in {run["name"] for run in prefect("/task_runs/filter", sort="EXPECTED_START_TIME_DESC")}


def test_a_retrained_model_is_adopted_only_if_it_is_better(tmp_path, served):
    write(tmp_path / "a.jsonl", mixed(200, 1, {"culture": "arts"}))
    ingest(tmp_path / "out", tmp_path / "a.jsonl")
    trained(tmp_path)
    call = f"retrain_corpus({str(tmp_path / 'out')!r}, {str(tmp_path / 'm')!r}, return_state=True)"
    script = f"from wenyuan.flows.corpus import *; print({call}.name, {call}.name)"
    env = os.environ | served | {"PREFECT_API_URL": f"http://127.0.0.1:{served['WENYUAN_PORT']}/api"}
    states = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True).stdout
    assert states.split() == ["Adopted", "Kept"]
    assert (
        "arts" in TextModel.load(tmp_path / "m").labels and "culture" in TextModel.load(tmp_path / "m.previous").labels
    )
